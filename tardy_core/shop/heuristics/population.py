"""A population of unlike schedules, whose children take machines or time from each parent."""

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Ints
from tardy_core.shop.heuristics.construction import followed
from tardy_core.shop.problem import Problem, Schedule

_TIME_CUT_SHARE = 0.3
"""The share of children that are cut by time, where there are several machines to cut by."""


class Population:
    """Up to `size` members."""

    def __init__(self, problem: Problem, size: int, rng: Generator) -> None:
        self._problem, self._size, self._rng = problem, size, rng
        self._members: list[Schedule] = []

    @property
    def full(self) -> bool:
        """Whether it has all its members."""
        return len(self._members) == self._size

    def add(self, schedule: Schedule, alike: float) -> None:
        """Replace the nearest member if that is `alike`, or else the worst, unless it is better.

        Two schedules are as far apart as the share of jobs that have another successor.
        """
        if not self.full:
            self._members.append(schedule)
            return
        own, values = _successors(schedule), [each.value(self._problem) for each in self._members]
        moved = [
            np.count_nonzero((own >= 0) & (own != _successors(each))) for each in self._members
        ]
        rival = np.argmin(moved if min(moved) <= alike * np.count_nonzero(own >= 0) else values)
        if schedule.value(self._problem) >= values[rival]:
            self._members[rival] = schedule

    def child(self) -> Schedule:
        """Some of one parent's jobs, and as many of another's as fit around them."""
        rng, count = self._rng, len(self._problem.machines.each)
        one, other = (self._members[each] for each in rng.choice(self._size, 2, replace=False))
        machine = _matched(one, other, count)[other.machine]
        if count == 1 or rng.random() < _TIME_CUT_SHARE:
            time = rng.choice(one.start[one.window >= 0])
            first, second = one.start <= time, other.start > time
        else:
            taken = rng.permutation(count) <= rng.integers(count // 2)
            first, second = taken[one.machine], ~taken[machine]
        first, second = first & (one.window >= 0), second & (other.window >= 0)
        start = np.where(first, one.start, np.where(second, other.start, -1))
        child = followed(self._problem, start, np.where(first, one.machine, machine))
        return child if child.has_required(self._problem) else one


def _successors(schedule: Schedule) -> Ints:
    jobs = np.flatnonzero(schedule.window >= 0)
    jobs = jobs[np.lexsort((schedule.start[jobs], schedule.machine[jobs]))]
    successor = np.full(len(schedule.window), -1)
    successor[jobs[:-1]] = jobs[1:]
    return successor


def _matched(one: Schedule, other: Schedule, count: int) -> Ints:
    """For each machine of `other`, one of `one`; those that share most windows are paired first."""
    both = (one.window >= 0) & (one.window == other.window)
    shared = np.bincount(other.machine[both] * count + one.machine[both], minlength=count**2)
    shared = 2 * shared.reshape(count, count) + np.eye(count, dtype=np.int64)
    match = np.empty(count, np.int64)
    for _ in range(count):
        row, column = divmod(int(shared.argmax()), count)
        match[row], shared[row], shared[:, column] = column, -1, -1
    return match
