"""How a problem is searched: in parts where it falls apart, and each part by several activities."""

from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.search.activity import Activity
from tardy_core.search.branches import Branch
from tardy_core.search.crew import Crew, finished
from tardy_core.search.meter import ENDLESS, Meter, out_of_time
from tardy_core.search.nodes import root_node
from tardy_core.search.opening import Opening, opening
from tardy_core.search.problem import Problem, boundaries, restricted, within
from tardy_core.search.root import Root
from tardy_core.search.slices import Slices
from tardy_core.search.tree import Tree

_WORK_BEFORE_EXTRAS = 10_000_000
_LEAST_WORK_A_WINDOW = 5000


def search_for(problem: Problem, start: Opening, seed: int, crew: Crew | None) -> Activity:
    """The search that goes on from an opening."""
    cuts = boundaries(problem)
    if len(cuts) > 2:
        return Parts(problem, start.best, cuts, seed, crew)
    return Portfolio(problem, start, seed, crew)


class Portfolio(Activity):
    """In a round each activity works alone from the same best sequence.

    Their findings are taken in a fixed order, up to the first proof.
    """

    def __init__(self, problem: Problem, start: Opening, seed: int, crew: Crew | None) -> None:
        super().__init__(problem, start.best, start.bound)
        self._prices, self._seed, self._crew = start.prices, seed, crew
        self._root: Root | None = None
        self._tree: Tree | None = None
        self._extras: list[Activity] = []

    def run(self, work: int, meter: Meter) -> None:
        """One round: the first activity gets `work`, and the others share as much again."""
        work = max(work, _LEAST_WORK_A_WINDOW * len(self.problem.job))
        activities = [each for each in self._activities(work, meter) if not each.done]
        if self.done:
            return
        for activity in activities:
            activity.offer(self.best)
        first, *others = activities
        tasks = [(first, work), *((other, work // len(others)) for other in others)]
        with closing(finished(tasks, meter, self._crew)) as results:
            for activity in results:
                self.offer(activity.best)
                self.limit(activity.bound)
                if self.done:
                    break

    def _activities(self, work: int, meter: Meter) -> list[Activity]:
        """The root comes first and the rest later; the tree regrows once its root has halved."""
        if self._root is None:
            node = root_node(self.problem, self._prices, self.value, meter)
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

    def run(self, work: int, meter: Meter) -> None:
        """Give each open part a round, opening those that are new."""
        for index, (first, stop) in enumerate(self._spans):
            if out_of_time(meter) or (self._crew and self._crew.deadline.passed()):
                break
            if index == len(self._parts):
                part = restricted(self.problem, np.arange(first, stop), 0, ENDLESS)
                start = opening(part, within(part, self._pieces[index]), meter)
                self._parts.append(Portfolio(part, start, self._seed, self._crew))
            if not (search := self._parts[index]).done:
                search.run(work, meter)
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

    def run(self, work: int, meter: Meter) -> None:
        """Search the rest for a round."""
        self._core.run(work, meter)
        self.limit(self._free + self._core.bound * self._core.problem.unit)
