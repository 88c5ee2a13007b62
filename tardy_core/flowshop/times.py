"""A caller's table of durations, checked."""

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Ints, integers
from tardy_core.errors import InputError

MAX_OPERATIONS = 10_000_000
MAX_TOTAL = 2**60


def checked(values: ArrayLike) -> Ints:
    """`times[job][machine]` as a table of integers."""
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
