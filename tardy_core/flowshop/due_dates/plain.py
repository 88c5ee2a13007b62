"""Uses the plain flow shop's solver where the dates bind no job, or only a few."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.auto import Solver
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.due_dates.annealing import Annealing
from tardy_core.flowshop.due_dates.problem import Cost, Problem, cost_of
from tardy_core.flowshop.iterated_greedy.restarts import RestartSearch
from tardy_core.flowshop.model import NEVER
from tardy_core.flowshop.parameters import parameters_for
from tardy_core.flowshop.schedule import ends
from tardy_core.flowshop.shop import shop_of
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Budget, Deadline, nanoseconds

_MOST_URGENT_SHARE, PLAIN_SHARE = 0.2, 0.6
"""If no more than this share of the jobs is due before the line can be done, the plain flow shop's
search gets that share of the last thread's work."""


def only_makespan(problem: Problem) -> bool:
    """Whether the dates leave all orders alike, so that the plain flow shop's solver will do."""
    return not len(problem.by_due) and not np.ptp(problem.release)


def mostly_makespan(problem: Problem) -> bool:
    """Whether the dates bind so few jobs that the plain flow shop's orders need little repair."""
    urgent = problem.due < problem.release[0] + simple_bound(problem.times)
    return not np.ptp(problem.release) and bool(urgent.mean() <= _MOST_URGENT_SHARE)


class Repaired:
    """The plain flow shop's search. Its orders are offered without the jobs that they make late."""

    def __init__(self, problem: Problem, options: Options) -> None:
        shop, parameters = shop_of(problem.times), parameters_for(*problem.times.shape)
        self._problem, self._search = problem, RestartSearch(shop, parameters, [options.seed])
        self._expected_work = nanoseconds(PLAIN_SHARE * options.time_limit)
        self._goal, self._offered = simple_bound(shop.times), NEVER

    def run(self, annealing: Annealing, work: int, budget: Budget) -> None:
        """Go on for about this much `work`, and offer any shorter order to the `annealing`."""
        problem, search = self._problem, self._search
        if self._offered == NEVER:
            search.construct(self._expected_work, self._goal, budget)
        elif search.makespan > self._goal:
            search.run(work, self._goal, budget)
        if search.makespan < self._offered:
            self._offered, order = search.makespan, search.best
            on_time = ends(problem.times, order, problem.release)[:, -1] <= problem.due
            annealing.offer(order[on_time[order]], budget)


class PlainSolver:
    """The plain flow shop's solver, in the terms of the solver for dates."""

    def __init__(self, problem: Problem, options: Options, deadline: Deadline) -> None:
        self._problem, shop = problem, shop_of(problem.times)
        self._solver = Solver(shop, parameters_for(*shop.times.shape), options, deadline)
        self._unit, self.finish = shop.unit, self._solver.finish
        if options.initial is not None:
            self._solver.offer(options.initial)

    @property
    def best(self) -> Ints:
        """The best order so far."""
        return self._solver.leader.best

    @property
    def cost(self) -> Cost:
        """That of the best order."""
        return cost_of(self._problem, self.best)

    @property
    def bound(self) -> Cost:
        """No order costs less."""
        return Cost(0, int(self._problem.release[0]) + self._solver.bound * self._unit)
