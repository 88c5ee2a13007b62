"""Which jobs are impossible in any schedule, as opposed to crowded out of this one."""

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.planning.jobs import Jobs


def has_room(jobs: Jobs) -> Flags:
    """Which windows could hold their job if there were only the downtime and the pinned jobs."""
    instance = jobs.instance
    fixed = jobs.fixed & (instance.duration > 0)
    start, end = np.sort(instance.release[fixed]), np.sort(instance.due[fixed])
    _, release, duration, due = instance.windows
    fits: Flags = release + duration <= due
    ahead = np.searchsorted(end, release, side="right")
    waiting = np.flatnonzero(fits & (duration > 0) & (ahead < len(start)))
    waiting = waiting[release[waiting] + duration[waiting] > start[ahead[waiting]]]
    gaps = np.r_[start[1:] - end[:-1], np.iinfo(np.int64).max]
    gap = _first_at_least(gaps, ahead[waiting], duration[waiting])
    fits[waiting] = end[gap] + duration[waiting] <= due[waiting]
    return fits


def _first_at_least(values: Ints, first: Ints, needed: Ints) -> Ints:
    """For each need, the next position from `first` whose value meets it; the last meets all."""
    widest = [values]  # At level k, the largest of the 2^k values from each position on.
    while (step := 2 ** (len(widest) - 1)) < len(values):
        widest.append(np.maximum(widest[-1], np.r_[widest[-1][step:], values[-1:].repeat(step)]))
    for level in reversed(range(len(widest))):
        first = first + 2**level * (widest[level][first] < needed)
    return first
