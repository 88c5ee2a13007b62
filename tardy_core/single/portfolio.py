"""How a problem is searched: in parts where it falls apart, and each part by several activities."""

from collections.abc import Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import ENDLESS, Budget, Deadline, cancel, out_of_time
from tardy_core.single.exact.branch_and_bound import Tree
from tardy_core.single.exact.nodes import root_node
from tardy_core.single.exact.root import Root
from tardy_core.single.heuristics.lns import Slices
from tardy_core.single.initial_solution import InitialSolution, initial_solution
from tardy_core.single.problem import Problem, boundaries, restricted, value_of, within
from tardy_core.single.search import Activity, Branch

_WORTH_A_THREAD = 4_000_000


class Crew(NamedTuple):
    """Threads, and the deadline that their budgets come from."""

    pool: Executor
    deadline: Deadline


def finished(
    tasks: list[tuple[Activity, int]], budget: Budget, crew: Crew | None
) -> Generator[Activity, None, None]:
    """Yield each activity, in order, once it has done its work. Closing this stops the rest."""
    if crew is None or len(tasks) == 1 or tasks[0][1] < _WORTH_A_THREAD:
        for activity, work in tasks:
            activity.run(work, budget)
            yield activity
        return
    budgets = [crew.deadline.budget() for _ in tasks]
    runs = [
        crew.pool.submit(activity.run, work, own)
        for (activity, work), own in zip(tasks, budgets, strict=True)
    ]
    try:
        for (activity, _), run in zip(tasks, runs, strict=True):
            run.result()
            yield activity
    finally:
        for own in budgets:
            cancel(own)


FIRST_WORK, MOST_WORK = 1_000_000, 100_000_000_000


class Solver:
    """Holds the best sequence and bound so far, which another thread may read at any time."""

    def __init__(self, problem: Problem, start: InitialSolution, deadline: Deadline) -> None:
        self.problem, self.deadline = problem, deadline
        self.best, self.bound, self._prices = start
        self.value = value_of(problem, self.best)

    def finish(self, seed: int = 0, threads: int = 1) -> None:
        """Search until the bound is met or the deadline passes."""
        if self.value >= self.bound or self.deadline.passed():
            return
        with ThreadPoolExecutor(threads) as pool:
            crew = Crew(pool, self.deadline) if threads > 1 else None
            start = InitialSolution(self.best, self.bound, self._prices)
            search, work = search_for(self.problem, start, seed, crew), FIRST_WORK
            while self.value < self.bound and not self.deadline.passed():
                search.run(work, self.deadline.budget())
                self.best, self.value = search.best, search.value
                self.bound, work = min(self.bound, search.bound), min(work * 3 // 2, MOST_WORK)


_WORK_BEFORE_EXTRAS = 10_000_000
_LEAST_WORK_A_WINDOW = 5000


def search_for(problem: Problem, start: InitialSolution, seed: int, crew: Crew | None) -> Activity:
    """The search that goes on from an opening."""
    cuts = boundaries(problem)
    if len(cuts) > 2:
        return Parts(problem, start.best, cuts, seed, crew)
    return Portfolio(problem, start, seed, crew)


class Portfolio(Activity):
    """In a round each activity works alone from the same best sequence.

    Their findings are taken in a fixed order, up to the first proof.
    """

    def __init__(
        self, problem: Problem, start: InitialSolution, seed: int, crew: Crew | None
    ) -> None:
        super().__init__(problem, start.best, start.bound)
        self._prices, self._seed, self._crew = start.prices, seed, crew
        self._root: Root | None = None
        self._tree: Tree | None = None
        self._extras: list[Activity] = []

    def run(self, work: int, budget: Budget) -> None:
        """One round: the first activity gets `work`, and the others share as much again."""
        work = max(work, _LEAST_WORK_A_WINDOW * len(self.problem.job))
        activities = [each for each in self._activities(work, budget) if not each.done]
        if self.done:
            return
        for activity in activities:
            activity.offer(self.best)
        first, *others = activities
        tasks = [(first, work), *((other, work // len(others)) for other in others)]
        with closing(finished(tasks, budget, self._crew)) as results:
            for activity in results:
                self.offer(activity.best)
                self.limit(activity.bound)
                if self.done:
                    break

    def _activities(self, work: int, budget: Budget) -> list[Activity]:
        """The root comes first and the rest later; the tree regrows once its root has halved."""
        if self._root is None:
            node = root_node(self.problem, self._prices, self.value, budget)
            self.limit(node.bound)
            if len(node.occurrences):
                self._root = Root(
                    self.problem, self.best, Branch.of(node._replace(bound=self.bound))
                )
        elif (
            self._tree is None or 2 * len(self._root.branch.node.occurrences) < self._tree.root_size
        ):
            self._tree = Tree(self.problem, self.best, self._root.branch)
        if not self._extras and (work >= _WORK_BEFORE_EXTRAS or self._root is None):
            self._extras = [Slices(self.problem, self.best, self._seed), *self._overloads()]
        return [each for each in (self._root, self._tree, *self._extras) if each]

    def _overloads(self) -> Iterator[Activity]:
        """Take the jobs that can avoid priced time as free: just the loosest, and then all."""
        problem, unpriced = self.problem, self._prices.cost == 0
        width = problem.due - problem.release
        for free in (unpriced & (width > 4 * np.quantile(width, 0.9)), unpriced):
            rest = ~np.isin(problem.job, problem.job[free])
            core = restricted(problem, np.flatnonzero(rest), 0, ENDLESS)
            if len(cuts := boundaries(core)) > 2:
                kept = within(core, self.best[rest[self.best]])
                yield Overloads(problem, self.best, Parts(core, kept, cuts, self._seed, None))


class Parts(Activity):
    """Searches each run of windows between two cuts as a problem of its own."""

    def __init__(
        self, problem: Problem, best: Ints, cuts: list[int], seed: int, crew: Crew | None
    ) -> None:
        super().__init__(problem, best)
        self._spans, self._seed, self._crew = list(pairwise(cuts)), seed, crew
        self._pieces = np.split(best, np.searchsorted(np.maximum.accumulate(best), cuts[1:-1]))
        self._parts: list[Activity] = []

    def run(self, work: int, budget: Budget) -> None:
        """Give each open part a round, opening those that are new."""
        for index, (first, stop) in enumerate(self._spans):
            if out_of_time(budget) or (self._crew and self._crew.deadline.passed()):
                break
            if index == len(self._parts):
                part = restricted(self.problem, np.arange(first, stop), 0, ENDLESS)
                start = initial_solution(part, within(part, self._pieces[index]), budget)
                self._parts.append(Portfolio(part, start, self._seed, self._crew))
            if not (search := self._parts[index]).done:
                search.run(work, budget)
            self._pieces[index] = search.problem.source[search.best]
        self.offer(np.concatenate(self._pieces))
        if len(self._parts) == len(self._spans):
            self.limit(sum(part.bound * part.problem.unit for part in self._parts))


class Overloads(Activity):
    """A bound from taking some jobs as on time for free, so that the rest fall into parts."""

    def __init__(self, problem: Problem, best: Ints, core: Activity) -> None:
        super().__init__(problem, best)
        self._core = core
        self._free = self.bound - int(core.problem.weight.sum()) * core.problem.unit

    @property
    def done(self) -> bool:
        """Whether it can prove no more."""
        return self._core.done

    def run(self, work: int, budget: Budget) -> None:
        """Search the rest for a round."""
        self._core.run(work, budget)
        self.limit(self._free + self._core.bound * self._core.problem.unit)
