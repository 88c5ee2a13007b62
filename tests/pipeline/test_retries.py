import errno
import io
import logging
import sys

import duckdb
import httpx
import pytest
from prefect.states import Failed

from flows import progress, stages
from tardy_core.pipeline.datasets import ValidationError


def answered(status):
    request = httpx.Request("GET", "http://127.0.0.1")
    return httpx.HTTPStatusError("", request=request, response=httpx.Response(status))


@pytest.mark.parametrize(
    ("error", "retried"),
    [
        (OSError(errno.EIO, "Input/output error"), True),
        (ConnectionResetError(), True),
        (OSError(errno.ENOSPC, "No space left on device"), False),
        (ValidationError("a label is wrong"), False),
        (httpx.ReadTimeout(""), True),
        (httpx.ConnectError(""), True),
        (answered(503), True),
        (answered(429), True),
        (answered(401), False),
        (duckdb.IOException("IO Error: Could not read from file: Stale file handle"), True),
        (duckdb.IOException("IO Error: Could not write file: No space left on device"), False),
        (duckdb.BinderException("no such column"), False),
    ],
)
def test_only_what_can_pass_is_retried(error, retried):
    assert stages.label.retry_condition_fn(stages.label, None, Failed(data=error)) == retried


def test_a_report_that_fails_is_dropped_and_the_server_is_not_asked_again(monkeypatch, caplog):
    asked = []

    def unreachable(*_, description):
        asked.append(description)
        raise answered(503)

    class HungUp(io.StringIO):
        def write(self, _):
            raise BrokenPipeError

    monkeypatch.setattr(progress, "create_progress_artifact", unreachable)
    monkeypatch.setattr(progress, "get_run_logger", logging.getLogger)
    monkeypatch.setattr(sys, "stderr", HungUp())
    caplog.set_level(logging.INFO)
    report = progress.Reporter()
    report("train", 0, 2)
    report("train", 2, 2)
    assert asked == ["train"]
    assert "2 of 2" in caplog.text
