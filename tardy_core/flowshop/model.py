"""Defines a flow shop's data: its durations and dates, a method's `Answer` and the `Result`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Flags, Ints, integers
from tardy_core.errors import InputError
from tardy_core.model.instance import MAX_TOTAL_WEIGHT
from tardy_core.model.result import Outcome, Status

MAX_OPERATIONS = 10_000_000
"""The most jobs times machines."""
MAX_TOTAL = 2**60
"""The largest sum of all durations, so that no time overflows 64 bits."""
NEVER = 2**62
"""The due date of a job that has none."""
Dues = ArrayLike | Sequence[int | None]


def checked(values: ArrayLike) -> Ints:
    """`times[job][machine]` as a table of integers; raises `InputError` if it is not a shop."""
    times = integers(values, "times")
    if times.shape == (0,):
        return times.reshape(0, 0)
    if times.ndim != 2:
        raise InputError("times must be a table, with a row a job and a column a machine")
    if times.size > MAX_OPERATIONS:
        raise InputError(f"there are {times.size:,} operations; the limit is {MAX_OPERATIONS:,}")
    for job, machine in np.argwhere(times < 0)[:1]:
        raise InputError(
            f"times[{job}][{machine}] is {times[job, machine]}; a duration cannot be negative"
        )
    if times.sum(dtype=np.float64) > MAX_TOTAL:
        raise InputError("the durations add up to more than 2^60; use a coarser unit of time")
    return times


class Line(NamedTuple):
    """A flow shop with each job's release, due date and weight."""

    times: Ints
    release: Ints
    due: Ints
    weight: Ints

    @property
    def has_due_dates(self) -> bool:
        """Whether any job has one."""
        return bool((self.due < NEVER).any())

    @property
    def is_plain(self) -> bool:
        """Whether there are neither due dates nor releases, so that only the durations count."""
        return not (self.has_due_dates or self.release.any())


def checked_line(
    times: ArrayLike, release: ArrayLike | None, due: Dues | None, weight: ArrayLike | None
) -> Line:
    """The arguments of `solve` as integers; raises `InputError` if they are not a line."""
    table = checked(times)
    if weight is not None and due is None:
        raise InputError("weight counts only for late jobs; give due too, or leave weight out")
    releases = _for_each_job(release, "release", len(table), 0, 0)
    weights = _for_each_job(weight, "weight", len(table), 1, 0)
    if int(releases.max(initial=0)) + int(table.sum()) > MAX_TOTAL and releases.any():
        raise InputError("the last job could end after 2^60; use a coarser unit of time")
    if weights.sum(dtype=np.float64) > MAX_TOTAL_WEIGHT:
        raise InputError("the weights add up to more than 2^53; use smaller ones")
    if due is not None and np.asarray(due, object).ndim == 1:
        due = [NEVER if each is None else each for each in np.asarray(due, object)]
    dues = _for_each_job(due, "due", len(table), NEVER, -MAX_TOTAL)
    return Line(table, releases, np.minimum(dues, NEVER), weights)


def _for_each_job(values: Any, name: str, jobs: int, default: int, least: int) -> Ints:
    if values is None:
        return np.full(jobs, default, np.int64)
    numbers = integers(values, name)
    if numbers.shape != (jobs,):
        raise InputError(f"{name} needs {jobs} numbers, one a job")
    for job in np.flatnonzero(numbers < least)[:1]:
        raise InputError(f"{name}[{job}] is {numbers[job]}; it cannot be under {least}")
    return numbers


class Answer(NamedTuple):
    """What a method returns; `solve` times the operations."""

    order: Ints
    backend: str = "tardy"
    lower_bound: int | None = None
    """A proven bound on the makespan. With None, `solve` reports the simple bound."""
    timed_out: bool = False
    late_weight_bound: int = 0


@dataclass(frozen=True, eq=False)
class Result(Outcome):
    """An order of the jobs; the objective is its late weight, or with no due dates its makespan."""

    order: Ints
    """The jobs, counted from 0, as every machine takes them."""
    start: Ints
    """`start[job][machine]`, with the jobs in input order."""
    tardy: Flags
    makespan: int
    """When the last job ends."""
    makespan_bound: int
    """Proven: no order with as little late weight has a shorter makespan."""

    @property
    def status(self) -> Status:
        """`optimal` only where both the objective and the makespan meet their bounds."""
        return super().status if self.makespan == self.makespan_bound else "feasible"
