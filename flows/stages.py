"""The stages as Prefect tasks. They are few and coarse; the warehouse, not Prefect, caches them."""

import errno
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import duckdb
import httpx
from prefect import Task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

import tardy_core.pipeline.evaluate
import tardy_core.pipeline.generate
import tardy_core.pipeline.label
import tardy_core.pipeline.resample
import tardy_core.pipeline.train
from dashboards import reports
from tardy_core.pipeline.runs import Run
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.workspace import NO_ROOM

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_LASTING = (*NO_ROOM, errno.ENOENT, errno.EACCES, errno.EROFS)
_BUSY = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)

_CHECKS = """
SELECT suite, name, passed, checked, failed, array_to_string(failing_rows[:5], ' ') AS failing_rows
FROM quality_checks WHERE run_id = ? AND labelling = ?
QUALIFY checked_at = max(checked_at) OVER ()
"""


def _is_transient(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    """A lost connection or a flaky disk may pass; a failed check or a full disk will not."""
    match error := state.data:
        case OSError():
            return error.errno not in _LASTING
        case duckdb.IOException():  # It gives the system's error in words alone.
            return not any(os.strerror(number) in str(error) for number in _LASTING)
        case httpx.HTTPStatusError():
            return error.response.is_server_error or error.response.status_code in _BUSY
    return isinstance(error, httpx.TransportError)


def stage(function: Callable[Arguments, Returned]) -> Task[Arguments, Returned]:
    """A stage as a task. A retry resumes from the shards that were done."""
    return Task(
        function,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=2,
        retry_delay_seconds=[2, 20],
        retry_condition_fn=_is_transient,
    )


generate = stage(tardy_core.pipeline.generate.generate)
ingest = stage(tardy_core.pipeline.generate.ingest)
label = stage(tardy_core.pipeline.label.label)
resample = stage(tardy_core.pipeline.resample.resample)
train = stage(tardy_core.pipeline.train.train)
evaluate = stage(tardy_core.pipeline.evaluate.evaluate)


@stage
def validate(run: Run, labelling: str) -> str:
    """Check a labelling; the checks become an artifact, whether or not they pass."""
    import validation.validate  # Great Expectations takes seconds.

    try:
        return validation.validate.validate(run, labelling)
    finally:
        rows = query(run.workspace, _CHECKS, [run.run_id, labelling]).to_pylist()
        create_table_artifact(rows, key="checks", description=labelling)


@stage
def publish(run: Run, evaluations: Sequence[str]) -> list[Path]:
    """Draw the headline charts, and make the table of results an artifact."""
    run.report("publish", 0, 1)
    rows = reports.results(run.workspace, evaluations).to_pylist()
    create_table_artifact(rows, key="results", description=run.run_id)
    charts = reports.write_charts(run.workspace, evaluations, run.run_id)
    run.report("publish", 1, 1)
    return charts
