"""What no order can beat, known without any search."""

import numpy as np

from tardy_core.arrays import Ints


def least_heads(times: Ints) -> Ints:
    """For each machine, the soonest that any job can reach it."""
    return np.asarray((times.cumsum(axis=1) - times).min(axis=0))


def least_tails(times: Ints) -> Ints:
    """For each machine, the soonest that any job can be done after leaving it."""
    return least_heads(times[:, ::-1])[::-1]


def simple_bound(times: Ints) -> int:
    """The larger of two bounds.

    A machine waits for its first job, does all its work, and is followed by its last job's tail.
    A job passes all machines, and every other job holds the first before it or the last after it.
    """
    if not times.size:
        return 0
    machines = least_heads(times) + times.sum(axis=0) + least_tails(times)
    held = np.minimum(times[:, 0], times[:, -1])
    jobs = times.sum(axis=1) + held.sum() - held
    return int(max(machines.max(), jobs.max()))
