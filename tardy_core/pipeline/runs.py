"""A run: its name, its record, and how it is resumed."""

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
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.runs import RUN_EVENTS
from tardy_core.warehouse.workspace import NO_ROOM

Work = Callable[[], pa.Table]
"""A shard's work. It carries all that it needs, so that it can run on another machine."""

Spread = Callable[[Iterable[tuple[int, Work]]], Iterator[tuple[int, pa.Table]]]
"""Does numbered work, in any order, drawing on the iterable no faster than it has to."""

Report = Callable[[str, int, int], None]
"""Hears a stage's name, how much of it is done, and how much there is."""


def in_turn(shards: Iterable[tuple[int, Work]]) -> Iterator[tuple[int, pa.Table]]:
    """Do the work in this process."""
    return ((number, work()) for number, work in shards)


def quietly(stage: str, done: int, total: int) -> None:
    """Report nothing."""


@dataclass(frozen=True)
class Run:
    workspace: Workspace
    run_id: str
    spread: Spread = in_turn
    report: Report = quietly


@contextmanager
def start_run(
    workspace: Workspace,
    flow: str,
    settings: object,
    spread: Spread = in_turn,
    report: Report = quietly,
) -> Iterator[Run]:
    """Record a run's start and end. One of the same settings that did not finish is resumed."""

    def record(event: str, message: str | None = None) -> None:
        row = {"run_id": run_id, "flow": flow, "event": event, "message": message}
        context = {"settings": as_json(settings), "code_version": code_version()}
        workspace.append(RUN_EVENTS, [{**row, **context, "happened_at": now()}])

    with _explaining_a_full_disk(workspace), _claimed(workspace, flow, settings) as run_id:
        workspace.sweep()
        record("started")
        try:
            with _explaining_a_full_disk(workspace):
                yield Run(workspace, run_id, spread, report)
        except Exception as error:
            with suppress(OSError):
                record("failed", str(error) or repr(error))
            raise
        record("finished")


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
        try:  # The short wait outlasts a look by `is_running`.
            held = workspace.lock(run_id).acquire(timeout=0.2)
        except Timeout:
            continue
        with held:
            if run_id not in _finished(workspace):  # It may have finished since the first look.
                yield run_id
                return


def _finished(workspace: Workspace) -> set[str]:
    events = workspace.read(RUN_EVENTS, workspace.names(RUN_EVENTS.name)).to_pylist()
    return {event["run_id"] for event in events if event["event"] == "finished"}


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
    return json.dumps(settings, default=vars, sort_keys=True)


def key(*inputs: object) -> str:
    """A short hash of settings and parts' names."""
    return hashlib.sha256(as_json(inputs).encode()).hexdigest()[:12]


def now() -> datetime:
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
