"""Keeps nights from overlapping, piling up or overrunning their time budget."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from filelock import Timeout

from tardy_core.errors import TardyError
from tardy_core.nightly.data import NIGHTLY
from tardy_core.nightly.health import last_night
from tardy_core.nightly.settings import Night
from tardy_core.pipeline.runs import Run
from tardy_core.warehouse import Workspace


@contextmanager
def night_lock(workspace: Workspace, due: datetime) -> Iterator[str | None]:
    """Hold the lock on nights. Yields None, or else the reason to skip the night that was `due`."""
    try:
        held = workspace.lock(NIGHTLY).acquire(blocking=False)
    except Timeout:
        yield "another night is running in this workspace"
        return
    with held:
        last = last_night(workspace)
        overtaken = last and last["attempted_at"] > due
        yield "a night has run since this one was due" if overtaken else None


def with_deadline(run: Run, night: Night) -> Run:
    """The run, failing at its first report of progress after the budget is spent."""
    deadline = time.monotonic() + 60 * night.budget_minutes

    def report(stage: str, done: int, total: int) -> None:
        run.report(stage, done, total)
        if done < total and time.monotonic() > deadline:
            raise TardyError(
                f"the night's budget of {night.budget_minutes:g} minutes ran out in the stage "
                f"{stage}; the next night goes on from there, or raise budget_minutes"
            )

    return replace(run, report=report)
