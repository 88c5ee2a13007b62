"""Bounds a line by easier problems that other solvers take: one machine, and no dates."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.due_dates.problem import Problem
from tardy_core.flowshop.exact.prover import Prover
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.shop import shop_of
from tardy_core.model.instance import Instance
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.single import problem as single
from tardy_core.single.initial_solution import initial_solution
from tardy_core.single.portfolio import Portfolio

_MOST_BOTTLENECKS = 10
"""Only so many machines, the busiest, are solved by themselves."""


class Bottlenecks:
    """Bounds the late weight by single machines, for which the others take any number of jobs.

    A job reaches the machine no sooner than its release and its earlier operations allow, and must
    leave in time for its later ones. So the jobs that are on time on the line fit on that machine.
    """

    def __init__(self, problem: Problem, seed: int) -> None:
        self.bound = 0
        self._problem, self._seed, self._credit = problem, seed, 0
        load = problem.times[problem.by_due].sum(axis=0)
        self._untried = np.argsort(load, kind="stable")[-_MOST_BOTTLENECKS:].tolist()
        self._searches: list[Portfolio] = []

    def run(self, work: int, budget: Budget) -> None:
        """Take up the next machines, or search the one that may still raise the bound most."""
        self._credit += work
        while self._credit > 0 and self._untried and not out_of_time(budget):
            began = budget[WORK]
            self._searches.append(self._search_of(self._untried.pop(), budget))
            self._credit -= int(budget[WORK] - began)
        self._take_bounds()
        if self._credit > 0 and self._searches:
            began, search = budget[WORK], max(self._searches, key=_late_weight)
            search.run(self._credit, budget)
            self._credit = min(self._credit - int(budget[WORK] - began), 0)
            self._take_bounds()

    def _take_bounds(self) -> None:
        """A machine that has a schedule with no more late weight than the bound cannot raise it."""
        bounds = (single.tardy_weight(each.problem, each.bound) for each in self._searches)
        self.bound = max([self.bound, *bounds])
        self._searches = [each for each in self._searches if _late_weight(each) > self.bound]

    def _search_of(self, machine: int, budget: Budget) -> Portfolio:
        line, jobs = self._problem, self._problem.by_due
        times = line.times[jobs]
        release = line.release[jobs] + times[:, :machine].sum(axis=1)
        due = line.due[jobs] - times[:, machine + 1 :].sum(axis=1)
        problem = single.problem_of(Instance(release, times[:, machine], due, line.weight[jobs]))
        start = initial_solution(problem, np.empty(0, np.int64), budget)
        return Portfolio(problem, start, self._seed, None)


def _late_weight(search: Portfolio) -> int:
    return single.tardy_weight(search.problem, search.value)


class Undated:
    """Bounds the makespan by the plain flow shop, in which all jobs are there from the first."""

    def __init__(self, problem: Problem, expected_work: int) -> None:
        self._shop, self._start = shop_of(problem.times), int(problem.release.min())
        self._prover = Prover(self._shop.line, simple_bound(self._shop.times), 1, expected_work)
        self._shortest = makespan(self._shop.times, self._shop.order)
        self._released = _release_bound(problem)

    @property
    def bound(self) -> int:
        """No order has a shorter makespan."""
        return max(self._start + self._prover.bound * self._shop.unit, self._released)

    def run(self, order: Ints, work: int, budget: Budget) -> None:
        """Search for about this much `work`, unless the bound could not rise to that of `order`."""
        times, unit = self._shop.times, self._shop.unit
        self._shortest = min(self._shortest, makespan(times, order))
        if self._start + self._shortest * unit > self.bound:
            self._prover.plan_round(self._shortest)
            self._prover.run(0, work, budget)
            found = (makespan(times, each) for each in self._prover.end_round())
            self._shortest = min([self._shortest, *found])


def _release_bound(problem: Problem) -> int:
    """The jobs that reach a machine from some moment on all run there, and the last has a tail."""
    done = problem.times.cumsum(axis=1)
    head, tail = problem.release[:, None] + done - problem.times, done[:, -1:] - done
    latest_first = np.argsort(-head, axis=0)
    head, work, tail = (np.take_along_axis(a, latest_first, 0) for a in (head, problem.times, tail))
    on_one_machine = head + work.cumsum(axis=0) + np.minimum.accumulate(tail, axis=0)
    return int(max(on_one_machine.max(), (problem.release + done[:, -1]).max()))
