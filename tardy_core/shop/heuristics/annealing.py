"""Runs ruin and recreate in ever longer cycles, the last of which lasts until the deadline.

A cycle cools one schedule: whole, or in slices if it is long. Where a cycle is long enough to cool
many, it breeds a population instead.
"""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from math import ceil, inf, isqrt

import numpy as np

from tardy_core.runtime.budget import ENDLESS, Budget, Deadline, out_of_time
from tardy_core.runtime.random import seeded
from tardy_core.shop.heuristics.parameters import Parameters
from tardy_core.shop.heuristics.population import Population
from tardy_core.shop.heuristics.ruin_and_recreate import anneal
from tardy_core.shop.heuristics.slices import Slice, slice_size, slices_of
from tardy_core.shop.problem import Problem, Schedule, empty_schedule
from tardy_core.shop.search import Search

_FIRST_WORK_A_JOB, _GROWTH = 3000, 4
"""The work of the first cycle, and how many times longer each next one is."""

_FULL_HEAT_WORK_A_JOB = 300_000
"""A cycle with less work starts cooler, since it could not mend what the heat undoes."""

_CHILD_WORK, _FEWEST_CHILDREN, _USUAL_CHILDREN = 400, 24, 80
"""Cooling a child takes at least this work times the square of the jobs that run. A cycle breeds
if it can afford the fewest; past the usual number, children grow both longer and more."""

_FOUNDER_HOT, _CHILD_HOT, _CHILD_COLD = 2.3, 0.86, 2
"""In multiples of a cycle's temperatures: the first of a schedule that starts from nothing, the
first of a child, and the last of either."""

_ALIKE = 0.7
"""At first, members must differ by this much; by the end of the cycle, not at all."""


class Annealing(Search):
    """One thread's search for better schedules. Slices are shared out by `spread`."""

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
        self._slice_size = slice_size(problem)
        self._rng = np.random.default_rng(seed)
        self._spent, self._granted, self._seconds = 0, 0, 0.0
        self._course = self._cycles()

    def run(self, work: int, budget: Budget) -> None:
        """Go on with the cycles."""
        self._granted, self._budget = self._spent + work, budget
        while self._spent < self._granted and not self.done:
            if self._deadline.passed() or out_of_time(budget):
                break
            began = self._deadline.clock()
            next(self._course, None)
            self._seconds += self._deadline.clock() - began

    def _cycles(self) -> Iterator[None]:
        """Yields after each piece of work."""
        length = _FIRST_WORK_A_JOB * len(self.problem.weight)
        while not self._deadline.passed():
            reach = self._deadline.left() * self._spent / self._seconds if self._spent else inf
            if last := reach < _GROWTH * length:
                length = int(reach) + 1
            running = int(np.count_nonzero(self.best.window >= 0))
            children = length // (_CHILD_WORK * max(running, 20) ** 2)
            if children >= _FEWEST_CHILDREN and running and not self._slice_size:
                yield from self._breed(
                    length, min(children, isqrt(children * _USUAL_CHILDREN)), last
                )
            else:
                heat = min(length / len(self.problem.weight) / _FULL_HEAT_WORK_A_JOB, 1) ** 0.5
                hot, cold = heat * self._parameters.hot, heat * self._parameters.cold
                yield from self._cool(self.best, self._parameters, (hot, cold), length, last)
            length *= _GROWTH

    def _progress(self, length: int, last: bool) -> Callable[[], float]:
        """Tells what share is done of so much work from now on, or of the time left if `last`."""
        spent, left = self._spent, self._deadline.left()
        if last:
            return lambda: 1 - self._deadline.left() / left if left else 1
        return lambda: (self._spent - spent) / length

    def _breed(self, length: int, children: int, last: bool) -> Iterator[None]:
        population = Population(self.problem, isqrt(children), self._rng)
        progress = self._progress(length, last)
        population.add(self.best, 0)
        start = self.best if self.problem.required.any() else empty_schedule(len(self.best.window))
        while (done := progress()) < 1:
            parameters = self._parameters.varied(self._rng)
            hot = parameters.hot * (_CHILD_HOT if population.full else _FOUNDER_HOT)
            child = population.child() if population.full else start
            temperatures = hot, parameters.cold * _CHILD_COLD
            found = yield from self._cool(child, parameters, temperatures, length // children + 1)
            population.add(found, _ALIKE * (1 - done))

    def _cool(
        self,
        current: Schedule,
        parameters: Parameters,
        temperatures: tuple[float, float],
        length: int,
        last: bool = False,
    ) -> Generator[None, None, Schedule]:
        """Cool a schedule over so much work, or to the deadline if `last`; return the best met."""
        (hot, cold), progress, best = temperatures, self._progress(length, last), current
        while (done := progress()) < 1:
            work = min(self._granted - self._spent, ceil((1 - done) * length))
            stretch = hot * (cold / hot) ** done, hot * (cold / hot) ** (done + work / length)
            found, current = self._anneal(current, parameters, stretch, work)
            best = max(found, best, key=lambda each: each.value(self.problem))
            self.offer(best)
            self._spent += work
            yield
        return best

    def _anneal(
        self,
        current: Schedule,
        parameters: Parameters,
        temperatures: tuple[float, float],
        work: int,
    ) -> tuple[Schedule, Schedule]:
        """The best schedule met, and the last."""
        if not self._slice_size:
            random = seeded(int(self._rng.integers(ENDLESS)))
            course = parameters, temperatures, work, self.bound
            return anneal(self.problem, current, *course, random, self._budget)
        whole, slices = slices_of(self.problem, current, self._slice_size, self._rng)
        seeds = self._rng.integers(ENDLESS, size=len(slices)).tolist()
        improve = partial(self._improve, temperatures, work / len(self.problem.weight))
        for each, found in zip(slices, self._spread(improve, slices, seeds), strict=True):
            each.put_back(found, self.problem, whole)
        return whole, whole

    def _improve(
        self, temperatures: tuple[float, float], work_a_job: float, own: Slice, seed: int
    ) -> Schedule:
        if self._deadline.passed() or not len(own.jobs):
            return own.schedule
        course = self._parameters, temperatures, int(work_a_job * len(own.jobs)), ENDLESS
        return anneal(own.problem, own.schedule, *course, seeded(seed), self._deadline.budget())[1]
