import os
import subprocess
import sys

import pytest

_ON_ONE_CORE = """
import os
from tardy_core.model.options import Options

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(Options().workers, Options(threads=3).workers)
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Linux only")
def test_the_default_threads_are_the_cores_that_the_process_may_use():
    assert subprocess.check_output([sys.executable, "-c", _ON_ONE_CORE]).split() == [b"1", b"3"]
