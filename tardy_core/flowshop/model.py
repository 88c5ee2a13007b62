"""Defines a flow shop's data: the table of durations, a method's `Answer` and the `Result`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Ints, integers
from tardy_core.errors import InputError
from tardy_core.model.result import Outcome

MAX_OPERATIONS = 10_000_000
"""The most jobs times machines."""
MAX_TOTAL = 2**60
"""The largest sum of all durations, so that no time overflows 64 bits."""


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


class Answer(NamedTuple):
    """What a method returns; `solve` times the operations."""

    order: Ints
    backend: str = "tardy"
    lower_bound: int | None = None
    """A proven bound. With None, `solve` reports the simple bound."""
    timed_out: bool = False


@dataclass(frozen=True, eq=False)
class Result(Outcome):
    """An order of the jobs; the objective is its makespan."""

    order: Ints
    """The jobs, counted from 0, as every machine takes them."""
    start: Ints
    """`start[job][machine]`, with the jobs in input order."""
