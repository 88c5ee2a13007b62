"""Runs ruin and recreate in cycles of cooling: whole on each thread, or in slices if it is long."""

from collections.abc import Callable, Iterator
from functools import partial
from math import inf

import numpy as np

from tardy_core.runtime.budget import ENDLESS, Budget, Deadline
from tardy_core.runtime.random import seeded
from tardy_core.shop.heuristics.parameters import Parameters
from tardy_core.shop.heuristics.ruin_and_recreate import anneal
from tardy_core.shop.heuristics.slices import Slice, slices_of
from tardy_core.shop.problem import Problem, Schedule
from tardy_core.shop.search import Search

SLICE_JOBS, SLICE_JOBS_A_MACHINE = 250, 25
"""A slice has the larger of these numbers of jobs; up to twice as many are searched whole."""

_FIRST_WORK_A_JOB, _GROWTH = 10_000, 4
"""The work of the first cycle, and how many times longer each next one is."""

_FULL_HEAT_WORK_A_JOB = 1_000_000
"""A cycle with less work starts cooler, since it could not mend what the heat undoes."""


class Cooling:
    """The temperatures, in cycles that grow by counted work; the last lasts to the deadline."""

    def __init__(self, jobs: int, parameters: Parameters, deadline: Deadline) -> None:
        self._jobs, self._parameters, self._deadline = jobs, parameters, deadline
        self._length, self._done, self._last = _FIRST_WORK_A_JOB * jobs, 0.0, False
        self._spent, self._limit = 0, deadline.left()

    def advance(self, work: int) -> tuple[tuple[float, float], bool]:
        """The temperatures before and after so much more work, and whether a new cycle begins."""
        left = self._deadline.left()
        reach = left * self._spent / (self._limit - left) if self._spent else inf
        if begins := self._done >= 1:
            self._length, self._done = self._length * _GROWTH, 0.0
            if reach < _GROWTH * self._length:
                self._length, self._last = int(reach) + 1, True
        before, self._spent = self._done, self._spent + work
        self._done += (1 - before) * work / (reach + 1) if self._last else work / self._length
        heat = min(self._length / self._jobs / _FULL_HEAT_WORK_A_JOB, 1) ** 0.5
        hot, cold = self._parameters.hot * heat, self._parameters.cold * heat
        first, second = (hot * (cold / hot) ** min(done, 1) for done in (before, self._done))
        return (first, second), begins


class Annealing(Search):
    """One chain of schedules, which returns to the best known as each cycle begins."""

    def __init__(
        self,
        problem: Problem,
        best: Schedule,
        parameters: Parameters,
        seed: tuple[int, int],
        deadline: Deadline,
        spread: Callable[..., Iterator[Schedule]] = map,
    ) -> None:
        super().__init__(problem, best)
        self._parameters, self._deadline, self._spread = parameters, deadline, spread
        self._cooling = Cooling(len(problem.weight), parameters, deadline)
        self._current, self._rng = best, np.random.default_rng(seed)

    def run(self, work: int, budget: Budget) -> None:
        """Go on cooling."""
        temperatures, begins = self._cooling.advance(work)
        current = self.best if begins else self._current
        if size := slice_size(self.problem):
            self._current = self._in_slices(current, size, temperatures, work)
            self.offer(self._current)
        else:
            random = seeded(int(self._rng.integers(ENDLESS)))
            found, self._current = anneal(
                self.problem,
                current,
                self._parameters,
                temperatures,
                work,
                self.bound,
                random,
                budget,
            )
            self.offer(found)

    def _in_slices(
        self, current: Schedule, size: int, temperatures: tuple[float, float], work: int
    ) -> Schedule:
        whole, slices = slices_of(self.problem, current, size, self._rng)
        seeds = self._rng.integers(ENDLESS, size=len(slices)).tolist()
        improve = partial(self._improve, temperatures, work / len(self.problem.weight))
        for each, found in zip(slices, self._spread(improve, slices, seeds), strict=True):
            each.put_back(found, self.problem, whole)
        return whole

    def _improve(
        self, temperatures: tuple[float, float], work: float, own: Slice, seed: int
    ) -> Schedule:
        if self._deadline.passed():
            return own.schedule
        course = self._parameters, temperatures, int(work * len(own.jobs)), ENDLESS
        return anneal(own.problem, own.schedule, *course, seeded(seed), self._deadline.budget())[1]


def slice_size(problem: Problem) -> int:
    """How many jobs a slice has; 0 if the problem is searched whole."""
    size = max(SLICE_JOBS, SLICE_JOBS_A_MACHINE * len(problem.machines.each))
    return size if np.count_nonzero(np.diff(problem.first)) > 2 * size else 0
