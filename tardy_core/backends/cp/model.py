"""The constraint model: intervals on resources, of which each job takes at most one."""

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


class Interval(NamedTuple):
    """A way to run a job, which is on time if it ends by `due`."""

    release: int
    duration: int
    due: int
    latest_end: int
    """`due`, unless to run the job late might help another."""
    pauses: tuple[tuple[int, int], ...] = ()
    """Its machine's, as (time, length): what a precedence must add to its times."""


class Job(NamedTuple):
    """A job is on time in one of its `intervals`, or loses its weight, unless it is required."""

    intervals: list[int]
    weight: int
    required: bool
    predecessors: tuple[int, ...] = ()
    """The positions of the jobs that must have ended if it is taken; -1 is one that cannot run."""


class Resource(NamedTuple):
    """A machine, or `capacity` interchangeable ones, and the `intervals` that hold one of them."""

    intervals: list[int]
    capacity: int
    downtime: list[tuple[int, int]]
    """Starts and ends of periods that do not overlap."""
    setups: list[list[int]] | None = None
    """From each of its intervals to each, with a last row from its initial state at `free`."""
    free: int = 0


class IntervalModel(NamedTuple):
    """Minimise the weight lost. Times count from 0, and all values are Python's own integers."""

    intervals: list[Interval]
    """One of no duration is on no resource, and so may lie inside another."""
    jobs: list[Job]
    resources: list[Resource]
    most: int | None = None
    """Only solutions that lose no more weight than this are wanted."""
    with_cuts: bool = False
    """Whether CP-SAT is to put the resources into its LP too."""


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
    """Solve for one machine and these windows, all long enough. A job with none is not counted."""
    check_size(len(windows.job), MAX_INTERVALS, "windows")
    origin = int(windows.release.min()) if len(windows.job) else 0
    release = windows.release - origin
    due = np.minimum(windows.due - origin, release.max(initial=0) + windows.duration.sum())
    check_span(due.max(initial=0))
    intervals = [Interval(*each) for each in np.c_[release, windows.duration, due, due].tolist()]
    machine = Resource(np.flatnonzero(windows.duration).tolist(), 1, [])
    model = IntervalModel(intervals, jobs_of(windows.job.tolist(), weight, required), [machine])
    backend, placement = run_first(SOLVERS, model, deadline, options)
    if placement.start is not None:
        starts = {row: start + origin for row, start in placement.start.items()}
        placement = placement._replace(start=starts)
    return backend, placement


def jobs_of(owners: list[int], weight: Ints, required: Flags) -> list[Job]:
    """The jobs that have an interval, given the job of each interval."""
    jobs: dict[int, Job] = {}
    for row, job in enumerate(owners):
        jobs.setdefault(job, Job([], int(weight[job]), bool(required[job]))).intervals.append(row)
    return list(jobs.values())


def check_size(count: int, most: int, things: str) -> None:
    """Refuse a model with more than `most` of these things."""
    if count > most:
        raise InputError(
            f"the constraint model takes up to {most:,} {things}, and this instance has "
            f"{count:,}; use the method auto"
        )


def check_span(span: int) -> None:
    """Refuse a model whose times the solvers could not hold."""
    if span > MAX_SPAN:
        raise InputError(
            f"the constraint model spans up to 2^46 units of time, and this instance spans "
            f"{span:,}; use a coarser unit, or the method auto"
        )
