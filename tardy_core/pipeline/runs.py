"""Starts a run, records how it ends, and resumes one that did not finish."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path

import pyarrow as pa
from filelock import Timeout

import tardy_core
from tardy_core.errors import TardyError
from tardy_core.system.forms import stated_fields
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.runs import RUN_EVENTS
from tardy_core.warehouse.workspace import NO_ROOM

Work = Callable[[], pa.Table]
"""A shard's work. It carries all that it needs, so that it can run on another machine."""

Executor = Callable[[Iterable[tuple[int, Work]]], Iterator[tuple[int, pa.Table]]]
"""Does numbered work, in any order, drawing on the iterable no faster than it has to."""

Report = Callable[[str, int, int], None]
"""A progress callback: takes a stage's name, how much of it is done, and how much there is."""

_CLAIM_SECONDS = 0.2
"""The wait for a run's lock, which outlasts a look by `is_running`."""


def run_serially(shards: Iterable[tuple[int, Work]]) -> Iterator[tuple[int, pa.Table]]:
    """The default executor: do the work in this process, in order."""
    return ((number, work()) for number, work in shards)


def no_report(stage: str, done: int, total: int) -> None:
    """Report nothing."""


@dataclass(frozen=True)
class Run:
    """What every stage is given: where to store, who does its shards, and whom to report to."""

    workspace: Workspace
    run_id: str
    executor: Executor = run_serially
    report: Report = no_report


@contextmanager
def start_run(
    workspace: Workspace,
    flow: str,
    settings: object,
    executor: Executor = run_serially,
    report: Report = no_report,
) -> Iterator[Run]:
    """Record a run's start and end. One of the same settings that did not finish is resumed.

    Args:
        workspace: Where the run and all that it makes are stored.
        flow: What is being run, as the view `runs` shows it; the run's id begins so.
        settings: Plain values or dataclasses that tell this run from others of the flow.
        executor: Does the stages' shards; by default this process, one by one.
        report: Called with a stage's name, the amount done and the total.

    Raises:
        TardyError: The disk is full. The same call resumes the run.
    """

    def record(event: str, message: str | None = None) -> None:
        record_event(workspace, run_id, flow, event, message, as_json(settings))

    with _explaining_a_full_disk(workspace), _claimed(workspace, flow, settings) as run_id:
        workspace.sweep()
        record("started")
        try:
            with _explaining_a_full_disk(workspace):
                yield Run(workspace, run_id, executor, report)
        except Exception as error:
            with suppress(OSError):
                record("failed", str(error) or repr(error))
            raise
        record("finished")


def record_event(
    workspace: Workspace,
    run_id: str,
    flow: str,
    event: str,
    message: str | None = None,
    settings: str | None = None,
) -> None:
    """Append a row to `run_events`."""
    row = {"run_id": run_id, "flow": flow, "event": event, "message": message}
    context = {"settings": settings, "code_version": code_version(), "happened_at": now()}
    workspace.append(RUN_EVENTS, [row | context])


def is_running(workspace: Workspace, run_id: str) -> bool:
    """Whether a live process is at this run; if not, an unfinished run was killed."""
    try:
        with workspace.lock(run_id).acquire(blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def _claimed(workspace: Workspace, flow: str, settings: object) -> Iterator[str]:
    """The first id for these settings that has not finished and that no other process is at."""
    stem, finished = f"{flow}-{key(settings)[:6]}", _finished(workspace)
    for run_id in (f"{stem}-{number}" for number in count(1)):
        if run_id in finished:
            continue
        try:
            held = workspace.lock(run_id).acquire(timeout=_CLAIM_SECONDS)
        except Timeout:
            continue
        with held:
            if run_id not in _finished(workspace):  # It may have finished since the first look.
                yield run_id
                return


def _finished(workspace: Workspace) -> set[str]:
    events = workspace.read(RUN_EVENTS, workspace.names(RUN_EVENTS.name)).to_pylist()
    return {event["run_id"] for event in events if event["event"] in ("finished", "removed")}


@contextmanager
def _explaining_a_full_disk(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise TardyError(
            f"there is no room to write in {workspace.root}; nothing is lost: free some space "
            "and run the same command, which will resume"
        ) from error


def as_json(settings: object) -> str:
    """Plain values or dataclasses as JSON, the same text for equal settings."""
    return json.dumps(settings, default=stated_fields, sort_keys=True)


def key(*inputs: object) -> str:
    """A short hash of settings and parts' names."""
    return hashlib.sha256(as_json(inputs).encode()).hexdigest()[:12]


def now() -> datetime:
    """The time in UTC, as the warehouse stores it."""
    return datetime.now(UTC)


@cache
def code_version() -> str:
    """The release, and a hash of the library's source that tells edited copies apart."""
    sources = sorted(Path(tardy_core.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]
    try:
        return f"{version('tardy')}+{digest}"
    except PackageNotFoundError:  # A source tree, as on a bare GPU machine.
        return f"source+{digest}"
