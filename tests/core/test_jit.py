"""A kernel's cache follows what the kernel's module imports, however that is written."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from tardy_core.runtime.jit import leaf
{statement}

@leaf
def answer():
    return {value}
"""


@pytest.mark.parametrize(
    ("statement", "value"),
    [
        ("from .constants import VALUE", "VALUE"),
        ("from . import constants", "constants.VALUE"),
        ("import library.constants as constants", "constants.VALUE"),
        ("if True:\n    from library.inner import (\n        VALUE,\n    )", "VALUE"),
    ],
)
def test_a_kernel_is_compiled_again_when_what_it_imports_changes(tmp_path, statement, value):
    (tmp_path / "library/inner").mkdir(parents=True)
    (tmp_path / "library/__init__.py").touch()
    (tmp_path / "library/inner/__init__.py").write_text("from ..constants import VALUE")
    (tmp_path / "library/kernels.py").write_text(KERNEL.format(statement=statement, value=value))

    def answer_with(constant):
        (tmp_path / "library/constants.py").write_text(f"VALUE = {constant}")
        program = "from library.kernels import answer; print(answer())"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", program]
        return int(subprocess.check_output(command, cwd=tmp_path, env=environment))

    assert [answer_with(1), answer_with(2)] == [1, 2]
    assert len(list((tmp_path / "cache").rglob("*.nbi"))) == 2
