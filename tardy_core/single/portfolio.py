"""Runs several searches side by side in growing rounds, on each independent component.

From the top down: `Solver` runs the rounds, `ComponentSearch` divides a problem that decomposes,
and `Portfolio` shares a round among the searches.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import ENDLESS, Budget, Deadline, out_of_time
from tardy_core.runtime.threads import Threads
from tardy_core.single.exact.branch_and_bound import BranchAndBound
from tardy_core.single.exact.nodes import root_node
from tardy_core.single.exact.root import RootSearch
from tardy_core.single.heuristics.lns import LargeNeighbourhoodSearch
from tardy_core.single.initial_solution import InitialSolution, initial_solution
from tardy_core.single.problem import Problem, boundaries, restricted, value_of, within
from tardy_core.single.search import Branch, Search

FIRST_WORK, MOST_WORK, GROWTH_PERCENT = 1_000_000, 100_000_000_000, 150
"""The work of the first round, the most in any, and each round's as a percentage of the last."""
_LEAST_WORK_A_WINDOW = 5000
"""A round has at least this much work for each window, so that large problems advance."""
_WORK_BEFORE_EXTRAS = 10_000_000
"""Large neighbourhood search and the overload bounds join in rounds of this much work."""
_LOOSE_FACTOR, _LOOSE_QUANTILE = 4, 0.9
"""A window is loose if it is wider than this many times this quantile of the widths."""


class Solver:
    """Holds the best sequence and bound so far, which another thread may read at any time."""

    def __init__(self, problem: Problem, start: InitialSolution, deadline: Deadline) -> None:
        self.problem, self._start, self.deadline = problem, start, deadline
        self.best, self.value, self.bound = start.best, value_of(problem, start.best), start.bound

    def finish(self, seed: int = 0, workers: int = 1) -> None:
        """Search on this many `workers` until the bound is met or the deadline passes."""
        if self.value >= self.bound or self.deadline.passed():
            return
        with ThreadPoolExecutor(workers) as pool:
            threads, work = Threads(pool, self.deadline) if workers > 1 else None, FIRST_WORK
            if len(cuts := boundaries(self.problem)) > 2:
                search: Search = ComponentSearch(self.problem, self.best, cuts, seed, threads)
            else:
                search = Portfolio(self.problem, self._start, seed, threads)
            while self.value < self.bound and not self.deadline.passed():
                search.run(work, self.deadline.budget())
                self.best, self.value = search.best, search.value
                self.bound = min(self.bound, search.bound)
                work = min(work * GROWTH_PERCENT // 100, MOST_WORK)


class ComponentSearch(Search):
    """Searches each component, the windows between two `cuts`, as a problem of its own."""

    def __init__(
        self, problem: Problem, best: Ints, cuts: list[int], seed: int, threads: Threads | None
    ) -> None:
        super().__init__(problem, best)
        self._spans, self._seed, self._threads = list(pairwise(cuts)), seed, threads
        self._sequences = np.split(best, np.searchsorted(np.maximum.accumulate(best), cuts[1:-1]))
        self._components: list[Search] = []

    def run(self, work: int, budget: Budget) -> None:
        """Give each unsolved component a round, after its initial solution if it is new."""
        for index, (first, stop) in enumerate(self._spans):
            if out_of_time(budget) or (self._threads and self._threads.deadline.passed()):
                break
            if index == len(self._components):
                component = restricted(self.problem, np.arange(first, stop), 0, ENDLESS)
                kept = within(component, self._sequences[index])
                start = initial_solution(component, kept, budget)
                self._components.append(Portfolio(component, start, self._seed, self._threads))
            if not (search := self._components[index]).done:
                search.run(work, budget)
            self._sequences[index] = search.problem.source[search.best]
        self.offer(np.concatenate(self._sequences))
        if len(self._components) == len(self._spans):
            self.offer_bound(sum(each.bound * each.problem.unit for each in self._components))


class Portfolio(Search):
    """Several searches of one problem. In a round each works alone from the same best sequence.

    Their findings are taken in a fixed order, up to the first proof.
    """

    def __init__(
        self, problem: Problem, start: InitialSolution, seed: int, threads: Threads | None
    ) -> None:
        super().__init__(problem, start.best, start.bound)
        self._prices, self._seed, self._threads = start.prices, seed, threads
        self._root: RootSearch | None = None
        self._tree: BranchAndBound | None = None
        self._extras: list[Search] = []

    def run(self, work: int, budget: Budget) -> None:
        """One round: the first search gets `work`, and the others share as much again."""
        work = max(work, _LEAST_WORK_A_WINDOW * len(self.problem.job))
        searches = [each for each in self._searches(work, budget) if not each.done]
        if self.done:
            return
        for search in searches:
            search.offer(self.best)
        first, *others = searches
        tasks = [(first, work), *((other, work // len(others)) for other in others)]
        self.run_round(tasks, budget, self._threads)

    def _searches(self, work: int, budget: Budget) -> list[Search]:
        """The root search starts alone. Branch and bound restarts whenever the root has halved."""
        problem, best, root = self.problem, self.best, self._root
        if root is None:
            node = root_node(problem, self._prices, self.value, budget)
            self.offer_bound(node.bound)
            if len(node.occurrences):
                self._root = RootSearch(problem, best, Branch.of(node._replace(bound=self.bound)))
        elif self._tree is None or 2 * len(root.branch.node.occurrences) < self._tree.root_size:
            self._tree = BranchAndBound(problem, best, root.branch)
        if not self._extras and (work >= _WORK_BEFORE_EXTRAS or self._root is None):
            self._extras = [LargeNeighbourhoodSearch(problem, best, self._seed), *self._overloads()]
        return [each for each in (self._root, self._tree, *self._extras) if each]

    def _overloads(self) -> Iterator[Search]:
        """Take the jobs that can avoid priced time as free: just the loose ones, and then all."""
        problem, unpriced = self.problem, self._prices.cost == 0
        width = problem.due - problem.release
        loose = width > _LOOSE_FACTOR * np.quantile(width, _LOOSE_QUANTILE)
        for free in (unpriced & loose, unpriced):
            others = ~np.isin(problem.job, problem.job[free])
            core = restricted(problem, np.flatnonzero(others), 0, ENDLESS)
            if len(cuts := boundaries(core)) > 2:
                kept = within(core, self.best[others[self.best]])
                components = ComponentSearch(core, kept, cuts, self._seed, None)
                yield OverloadBound(problem, self.best, components)


class OverloadBound(Search):
    """A relaxation: some jobs are on time for free, so that the others, the `core`, decompose."""

    def __init__(self, problem: Problem, best: Ints, core: Search) -> None:
        super().__init__(problem, best)
        self._core = core
        self._free = self.bound - int(core.problem.weight.sum()) * core.problem.unit

    @property
    def done(self) -> bool:
        """Whether it can prove no more."""
        return self._core.done

    def run(self, work: int, budget: Budget) -> None:
        """Search the core for a round."""
        self._core.run(work, budget)
        self.offer_bound(self._free + self._core.bound * self._core.problem.unit)
