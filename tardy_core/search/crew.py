"""Runs a round's activities side by side, without letting the threads change the result."""

from collections.abc import Generator
from concurrent.futures import Executor
from typing import NamedTuple

from tardy_core.search.activity import Activity
from tardy_core.search.meter import DEADLINE, Deadline, Meter

_WORTH_A_THREAD = 4_000_000


class Crew(NamedTuple):
    """Threads, and the deadline that their meters come from."""

    pool: Executor
    deadline: Deadline


def finished(
    tasks: list[tuple[Activity, int]], meter: Meter, crew: Crew | None
) -> Generator[Activity, None, None]:
    """Yield each activity, in order, once it has done its work. Closing this stops the rest."""
    if crew is None or len(tasks) == 1 or tasks[0][1] < _WORTH_A_THREAD:
        for activity, work in tasks:
            activity.run(work, meter)
            yield activity
        return
    meters = [crew.deadline.meter() for _ in tasks]
    runs = [
        crew.pool.submit(activity.run, work, own)
        for (activity, work), own in zip(tasks, meters, strict=True)
    ]
    try:
        for (activity, _), run in zip(tasks, runs, strict=True):
            run.result()
            yield activity
    finally:
        for own in meters:
            own[DEADLINE] = 0
