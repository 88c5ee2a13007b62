"""The method `auto` for a line with releases or due dates.

It works in growing rounds, in which every thread anneals, and the first proves as well. Where
few due dates bind, the last also runs the plain flow shop's search, and repairs its orders.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.auto import deadline_of
from tardy_core.flowshop.bounds import johnson_order
from tardy_core.flowshop.due_dates.annealing import Annealing
from tardy_core.flowshop.due_dates.arranging import arranged
from tardy_core.flowshop.due_dates.branch_and_bound import MAX_JOBS, BranchAndBound
from tardy_core.flowshop.due_dates.plain import (
    PLAIN_SHARE,
    PlainSolver,
    Repaired,
    mostly_makespan,
    only_makespan,
)
from tardy_core.flowshop.due_dates.problem import Cost, Problem, cost_of, problem_of
from tardy_core.flowshop.due_dates.relaxations import Bottlenecks, Undated
from tardy_core.flowshop.model import NEVER, Answer, Line
from tardy_core.model.options import Options, Progress
from tardy_core.runtime.budget import WORK, Budget, Deadline, nanoseconds
from tardy_core.runtime.interrupts import search_until_interrupted
from tardy_core.runtime.random import seeded

_FIRST_WORK, _MOST_WORK, _GROWTH = 1_000_000, 40_000_000, 1.3
"""A thread's least and most work in a round, and the factor from one round to the next."""
_TREE_SHARE, _RELAXATION_SHARE = 0.5, 0.1
"""Of the first thread's work: for branch and bound, and for each relaxation."""
_ARRANGING_SHARE, _MOST_ARRANGING_WORK, _ARRANGING_WORK = 0.05, 500_000_000, 5_000
"""Arranging gets this share of the time limit, but at most so much work, in all and for each pair
of an operation and a job."""


def auto_with_dates(line: Line, options: Options) -> Answer:
    """Search until both measures are proven, the time limit passes, or Ctrl-C; then arrange."""
    began, problem = perf_counter(), problem_of(line)
    arranging = _arranging_work(line, options.time_limit)
    end = deadline_of(line.times, options)
    searching = replace(options, time_limit=options.time_limit - arranging / nanoseconds(1))
    deadline = deadline_of(line.times, searching)
    solver = (PlainSolver if only_makespan(problem) else Solver)(problem, searching, deadline)

    def progress() -> Progress:
        cost, bound = solver.cost, solver.bound
        late = cost.late_weight + problem.lost, bound.late_weight + problem.lost
        found = late if line.has_due_dates else (cost.makespan, bound.makespan)
        return Progress(perf_counter() - began, *found)

    search_until_interrupted(solver.finish, deadline, progress, options.progress)
    order = arranged(line, solver.best, arranging, seeded(options.seed), end.budget())
    return Answer(
        order,
        lower_bound=solver.bound.makespan,
        timed_out=cost_of(problem, order) != solver.bound,
        late_weight_bound=solver.bound.late_weight + problem.lost,
    )


def _arranging_work(line: Line, time_limit: float) -> int:
    needed = _ARRANGING_WORK * line.times.size * len(line.times) * line.has_due_dates
    return min(nanoseconds(_ARRANGING_SHARE * time_limit), _MOST_ARRANGING_WORK, needed)


class Solver:
    """Holds the best order and the `bound`, which another thread may read at any time.

    No order has less late weight than the bound, and none with as little as the best order has a
    shorter makespan. Threads meet after each round, and decide by work done, so a search repeats.
    """

    def __init__(self, problem: Problem, options: Options, deadline: Deadline) -> None:
        self._problem, self._deadline, self._initial = problem, deadline, options.initial
        self._searches = [Annealing(problem, options.seed, each) for each in range(options.workers)]
        self._bottlenecks = Bottlenecks(problem, options.seed)
        self._undated = Undated(problem, nanoseconds(_RELAXATION_SHARE * options.time_limit))
        self._repaired = Repaired(problem, options) if mostly_makespan(problem) else None
        self.bound = Cost(0, self._undated.bound)
        self._tree: BranchAndBound | None = None
        self._tree_is_complete = False

    @property
    def best(self) -> Ints:
        """The best order so far."""
        return min(self._searches, key=lambda search: search.cost).best

    @property
    def cost(self) -> Cost:
        """That of the best order."""
        return min(search.cost for search in self._searches)

    def finish(self) -> None:
        """Search until the bound is met or the deadline passes."""
        first, budget = self._searches[0], self._deadline.budget()
        by_due = np.argsort(self._problem.due, kind="stable")
        for order in (self._initial, johnson_order(self._problem.times), by_due):
            if order is not None:
                first.offer(order, budget)
        self._relax(first, 1, budget)
        work, workers = _FIRST_WORK, range(len(self._searches))
        with ThreadPoolExecutor(len(workers)) as pool:
            list(pool.map(lambda each: each.construct(self._deadline.budget()), self._searches))
            while self.cost != self.bound and not self._deadline.passed():
                best = self.best
                for search in self._searches:
                    search.offer(best, budget)
                    search.late_weight_bound = self.bound.late_weight
                list(pool.map(partial(self._round, work), workers))
                work = min(int(work * _GROWTH), _MOST_WORK)

    def _round(self, work: int, worker: int) -> None:
        search, budget = self._searches[worker], self._deadline.budget()
        if not worker:
            self._relax(search, int(work * _RELAXATION_SHARE), budget)
            self._branch(search, int(work * _TREE_SHARE), budget)
        if self._repaired and search is self._searches[-1] and search.cost != self.bound:
            self._repaired.run(search, int(work * PLAIN_SHARE), budget)
        search.run(max(work - int(budget[WORK]), 0), budget)

    def _relax(self, search: Annealing, work: int, budget: Budget) -> None:
        if search.cost.late_weight > self.bound.late_weight:
            self._bottlenecks.run(work, budget)
        if search.cost.makespan > self.bound.makespan:
            self._undated.run(search.best, work, budget)
        relaxed = self._bottlenecks.bound, self._undated.bound
        self.bound = Cost(*map(max, self.bound, relaxed))

    def _branch(self, search: Annealing, work: int, budget: Budget) -> None:
        """Prove the late weight, and then the makespan at that late weight."""
        until = budget[WORK] + work
        while len(self._problem.times) <= MAX_JOBS and search.cost != self.bound:
            late_weight, makespan = search.cost
            complete = late_weight == self.bound.late_weight
            most = Cost(late_weight, makespan - 1) if complete else Cost(late_weight - 1, NEVER)
            if self._tree is None or complete != self._tree_is_complete:
                self._tree = BranchAndBound(self._problem, most, complete)
                self._tree_is_complete = complete
            self._tree.tighten(most)
            found = self._tree.run(int(until - budget[WORK]), budget)
            if found is not None:
                search.offer(found, budget)
            elif self._tree.exhausted:
                self.bound = Cost(late_weight, makespan if complete else self.bound.makespan)
            else:
                return
