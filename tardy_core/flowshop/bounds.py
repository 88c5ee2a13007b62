"""Computes lower bounds on the makespan that need no search, and Johnson's order."""

import numpy as np

from tardy_core.arrays import Ints


def least_heads(times: Ints) -> Ints:
    """For each machine, the soonest that any job can reach it."""
    return np.asarray((times.cumsum(axis=1) - times).min(axis=0))


def least_tails(times: Ints) -> Ints:
    """For each machine, the soonest that any job can be done after leaving it."""
    return least_heads(times[:, ::-1])[::-1]


def johnson_order(times: Ints) -> Ints:
    """The best order if only the first and last machines were ever busy (Johnson; Mitten)."""
    length = times.sum(axis=1)
    to_last, from_first = length - times[:, -1], length - times[:, 0]
    late = to_last > from_first
    return np.lexsort((np.where(late, -from_first, to_last), late))


def simple_bound(times: Ints) -> int:
    """The larger of two bounds, which is the optimum on one or two machines.

    A machine waits for its first job, does all its work, and is followed by its last job's tail.
    And no order beats Johnson's in a shop whose inner machines take any number of jobs at once.
    """
    if not times.size:
        return 0
    one = least_heads(times) + times.sum(axis=0) + least_tails(times)
    ordered = times[johnson_order(times)]
    first, last = ordered[:, 0], ordered[:, -1]
    two = first.cumsum() - first + ordered.sum(axis=1) + last.sum() - last.cumsum()
    return int(max(one.max(), two.max()))
