"""Puts jobs in an order that has each after its predecessors, or finds a cycle."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.errors import InputError


class CircularError(InputError):
    """Each of the `jobs` must end before the next starts, and the last before the first."""

    def __init__(self, jobs: list[int]) -> None:
        self.jobs = jobs
        super().__init__(f"after has a cycle: {' before '.join(map(str, [*jobs, jobs[0]]))}")


def topological_order(count: int, after: Ints) -> Ints:
    """So many jobs, each after its predecessors; `after` has rows (job, predecessor).

    Raises:
        CircularError: There is no such order.
    """
    if (after[:, 1] < after[:, 0]).all():
        return np.arange(count)
    before = defaultdict(list)
    for job, predecessor in after.tolist():
        before[job].append(predecessor)
    try:
        linked = np.fromiter(TopologicalSorter(before).static_order(), np.int64)
    except CycleError as error:
        raise CircularError(error.args[1][:-1]) from None
    return np.concatenate([np.delete(np.arange(count), linked), linked])
