import errno

import pytest
from prefect.states import Failed

from flows import stages
from tardy_core.pipeline.datasets import ValidationError


@pytest.mark.parametrize(
    ("error", "retried"),
    [
        (OSError(errno.EIO, "Input/output error"), True),
        (ConnectionResetError(), True),
        (OSError(errno.ENOSPC, "No space left on device"), False),
        (ValidationError("a label is wrong"), False),
    ],
)
def test_only_what_can_pass_is_retried(error, retried):
    assert stages.label.retry_condition_fn(stages.label, None, Failed(data=error)) == retried
