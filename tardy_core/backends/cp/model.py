"""The constraint model: intervals that may not overlap, of which each job takes at most one."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.backends.choice import run_first
from tardy_core.errors import InputError
from tardy_core.model.instance import Windows
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline

SOLVERS = {
    "cpoptimizer": "tardy_core.backends.cp.cpoptimizer:run",
    "cpsat": "tardy_core.backends.cp.cpsat:run",
}
MAX_INTERVALS, MAX_SPAN = 10_000, 2**46
"""A model with more intervals, or more units of time, is refused."""


class Job(NamedTuple):
    """A job takes one of its `intervals`, or loses its weight; a required job must take one."""

    intervals: list[int]
    weight: int
    required: bool


class IntervalModel(NamedTuple):
    """Minimise the weight lost. Times count from 0, and all values are Python's own integers."""

    intervals: list[tuple[int, int, int]]
    """Release, duration and deadline. One of no duration may lie inside another."""
    jobs: list[Job]


class Placement(NamedTuple):
    """What a solver found."""

    start: dict[int, int] | None
    """The start of each interval taken, or None if no solution was found."""
    lower_bound: int
    finished: bool
    """Whether the solution is proven best, or it is proven that there is none."""


def place(
    windows: Windows, weight: Ints, required: Flags, deadline: Deadline, options: Options
) -> tuple[str, Placement]:
    """Solve the model over these windows, all long enough. A job with none is not counted."""
    origin = int(windows.release.min()) if len(windows.job) else 0
    model = _formulate(windows, weight, required, origin)
    backend, placement = run_first(SOLVERS, model, deadline, options)
    if placement.start is not None:
        starts = {row: start + origin for row, start in placement.start.items()}
        placement = placement._replace(start=starts)
    return backend, placement


def _formulate(windows: Windows, weight: Ints, required: Flags, origin: int) -> IntervalModel:
    if len(windows.job) > MAX_INTERVALS:
        raise InputError(
            f"the constraint model takes up to {MAX_INTERVALS:,} windows, and this instance has "
            f"{len(windows.job):,}; use the method auto"
        )
    release = windows.release - origin
    due = np.minimum(windows.due - origin, release.max(initial=0) + windows.duration.sum())
    if due.max(initial=0) > MAX_SPAN:
        raise InputError(
            f"the constraint model spans up to 2^46 units of time, and this instance spans "
            f"{due.max():,}; use a coarser unit, or the method auto"
        )
    jobs: dict[int, Job] = {}
    for row, job in enumerate(windows.job.tolist()):
        jobs.setdefault(job, Job([], int(weight[job]), bool(required[job]))).intervals.append(row)
    intervals = zip(release.tolist(), windows.duration.tolist(), due.tolist(), strict=True)
    return IntervalModel(list(intervals), list(jobs.values()))
