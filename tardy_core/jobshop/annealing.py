"""Runs the local search in cycles of cooling: on the whole schedule, or on slices of a long one."""

from collections.abc import Callable, Iterator
from functools import partial
from math import inf

import numpy as np

from tardy_core.arranging.inheritance import inherited
from tardy_core.arranging.problem import Placement, Problem
from tardy_core.jobshop.graph import Value, graph_of, retime, store
from tardy_core.jobshop.local_search import anneal
from tardy_core.jobshop.parameters import Parameters
from tardy_core.jobshop.slices import Slice, groups_of, slices_of
from tardy_core.jobshop.targets import Targets, targets_of
from tardy_core.runtime.budget import ENDLESS, Budget, Deadline, nanoseconds
from tardy_core.runtime.random import Random, seeded
from tardy_core.shop.machines import FOREVER

_FIRST_WORK_A_JOB, _GROWTH, _MOST_WORK_A_JOB = 10_000, 2, 3_000_000
"""A short schedule is cooled again and again, for ever longer up to this."""
_PASSES, _LEAST_WORK_A_JOB = 40, 2_000
"""A long one is cooled once, in about so many passes over its slices."""
_FULL_HEAT_WORK_A_JOB = 100_000
"""A pass with less work is cooler, since it could not mend what the heat undoes."""
_MOST_JOBS = 400
PARAMETERS = Parameters()


def is_long(problem: Problem) -> bool:
    """Whether the problem is searched in slices."""
    return len(problem.first) > _MOST_JOBS


def improved(problem: Problem, start: Placement, seconds: float) -> Placement:
    """The best found from any schedule of any problem, in about so long on one thread."""
    windows = problem.windows.copy()
    windows["due"] = np.where(windows["deadline"] < FOREVER, windows["deadline"], windows["due"])
    problem = problem._replace(windows=windows)
    targets = targets_of(problem)
    on_time = (start.end <= windows["due"][start.window]) & (targets.worth > 0) & ~start.dropped
    start = start._replace(dropped=inherited(problem, on_time.astype(float)) == 0)
    search, deadline = Annealing(problem, targets, start, (0, 0)), Deadline(seconds)
    if is_long(problem):
        list(search.passes(deadline, 1, map))
    else:
        work = min(nanoseconds(seconds), _MOST_WORK_A_JOB * len(start.end))
        search.cool(Deadline(inf).budget(), work)
    return search.best


class Annealing:
    """One search, with its `best` schedule and that one's `value`."""

    def __init__(
        self,
        problem: Problem,
        targets: Targets,
        start: Placement,
        seed: tuple[int, int],
        parameters: Parameters = PARAMETERS,
    ) -> None:
        self.problem, self.targets, self._parameters = problem, targets, parameters
        self._rng, self._work = np.random.default_rng(seed), _FIRST_WORK_A_JOB * len(start.end)
        self.best, self.value = start, Value(-1, 0.0, 0)
        self._current = start.copy()
        self.offer(self._current)

    def offer(self, placement: Placement, latest: bool = False) -> Value:
        """Time a schedule in place, to its earliest or `latest` ends; keep it if it is the best."""
        graph = graph_of(self.problem, placement)
        value = retime(self.problem, graph)
        if value.weight >= 0 and value[:2] > self.value[:2]:
            store(graph, best := placement.copy(), False)
            self.best, self.value = best, value
        bounded = (
            graph.nodes["latest"][: len(placement.end)][~placement.dropped] < FOREVER // 2
        ).all()
        store(graph, placement, bool(latest and bounded and value.weight >= 0))
        return value

    def follow(self, placement: Placement) -> None:
        """Offer a schedule, and go on from the best."""
        self.offer(placement)
        self._current = self.best.copy()

    def cool(self, budget: Budget, work: int | None = None) -> None:
        """One cycle on the whole schedule: of this much work, or else of the next length."""
        own, best = self._parameters, self._current.copy()
        course = own, (own.hot, own.cold), work or self._work, self._random(), budget
        anneal(self.problem, self.targets, self._current, best, *course)
        self._work = min(self._work * _GROWTH, _MOST_WORK_A_JOB * len(best.end))
        self.offer(best)

    def passes(
        self, deadline: Deadline, threads: int, spread: Callable[..., Iterator[Slice]]
    ) -> Iterator[None]:
        """Cool a long schedule until the deadline; yields after each pass.

        Every other pass starts from the latest ends, so that idle time moves both ways.
        """
        own, groups, seconds = self._parameters, groups_of(self.problem), deadline.left()
        work = max(nanoseconds(seconds) * threads / _PASSES / len(groups), _LEAST_WORK_A_JOB)
        work = min(work, _FULL_HEAT_WORK_A_JOB)
        heat, latest, size = work / _FULL_HEAT_WORK_A_JOB, False, int(own.slice_jobs)
        while left := deadline.left():
            whole = self._current
            temperature = heat * own.cold * (own.hot / own.cold) ** (left / seconds)
            slices = list(slices_of(self.problem, self.targets, whole, groups, size, self._rng))
            improve = partial(self._improve, temperature, work, deadline)
            for each in spread(improve, slices, [self._random() for _ in slices]):
                each.put_back(whole)
            latest = not (latest or self.problem.windows["uninterrupted"].any())
            value = self.offer(whole, latest)
            if value.weight < 0 or value.kept < self.value.kept:
                self._current = self.best.copy()
            yield

    def _improve(
        self, temperature: float, work: float, deadline: Deadline, own: Slice, random: Random
    ) -> Slice:
        if not deadline.passed():
            usual = self._parameters  # Easy gains are many here, so none is worth a deep search.
            quick = usual._replace(ruining=usual.slice_ruining, deep=1.0)
            course = quick, (temperature, temperature), int(work * len(own.jobs)), random
            targets, best = targets_of(own.problem), own.placement.copy()
            anneal(own.problem, targets, own.placement, best, *course, deadline.budget())
        return own

    def _random(self) -> Random:
        return seeded(int(self._rng.integers(ENDLESS)))
