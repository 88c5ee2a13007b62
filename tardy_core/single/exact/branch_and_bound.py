"""Branch and bound, which wins on wide windows, where choosing the jobs is like a knapsack."""

import heapq
from itertools import count

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.single.bounds.lagrangian import RESOLUTION
from tardy_core.single.exact.nodes import split, tighten
from tardy_core.single.problem import Problem
from tardy_core.single.search import Branch, Effort, Search, effort_scale, explore, round_branch

MAX_BYTES = 300_000_000
"""The memory that open branches may take."""
_WIDTH = 32
"""The states that the dynamic program keeps at a node, in the early rounds."""
_PAUSE_FACTOR, _PAUSE_STEP, _LONGEST_PAUSE = 1.1, 0.2, 32
"""A failure multiplies a backoff's pause by the first and adds the second, up to the third."""
_WORK_IN_PYTHON = 40_000
"""What a node costs outside the kernels."""


class Backoff:
    """Takes a costly step less often while it fails, and more often when it succeeds."""

    def __init__(self) -> None:
        self._pause = self._left = 0.0

    def due(self) -> bool:
        """Whether to take the step this time."""
        self._left -= 1
        return self._left < 0

    def record(self, succeeded: bool) -> None:
        """Note how the step went."""
        longer = min(self._pause * _PAUSE_FACTOR + _PAUSE_STEP, _LONGEST_PAUSE)
        self._left = self._pause = self._pause / 2 if succeeded else longer


class BranchAndBound(Search):
    """Dives from the open branch of highest bound, or depth first once they fill `MAX_BYTES`.

    Every sequence better than the best lies in an open branch.
    """

    def __init__(self, problem: Problem, best: Ints, root: Branch) -> None:
        super().__init__(problem, best, root.node.bound)
        self.root_size = len(root.node.occurrences)
        self._dive, self._ages = [root], count()
        self._waiting: list[tuple[int, int, Branch]] = []
        size = root.node.occurrences.nbytes + root.correction.nbytes + 1000
        self._most_waiting = MAX_BYTES // size
        self._relaxing, self._rounding = Backoff(), Backoff()

    def run(self, work: int, budget: Budget) -> None:
        """Explore branches until none is left or the work is spent."""
        until, effort = budget[WORK] + work, Effort(0, int(_WIDTH * effort_scale(work)), RESOLUTION)
        while not self.done and not spent(budget, until):
            branch = self._dive.pop() if self._dive else heapq.heappop(self._waiting)[2]
            if branch.node.bound > self.value:
                self._branch(*self._examine(branch, effort, budget))
            highest = [*self._dive, *(entry[2] for entry in self._waiting[:1])]
            self.offer_bound(max((branch.node.bound for branch in highest), default=0))

    def _examine(self, branch: Branch, effort: Effort, budget: Budget) -> tuple[Branch, Floats]:
        """Bound a branch preemptively, and take the costlier steps while they pay."""
        budget[WORK] += _WORK_IN_PYTHON
        node, solution = tighten(self.problem, branch.node, self.value, budget)
        branch, integral = Branch(node, branch.correction), not (solution.share % 1).any()
        if branch.node.bound > self.value and (self._relaxing.due() or integral):
            branch, solution = explore(self, branch, solution, effort, budget)
            self._relaxing.record(branch.node.bound <= self.value)
        if branch.node.bound > (value := self.value) and (self._rounding.due() or integral):
            branch = round_branch(self, branch, solution.share, budget)
            self._rounding.record(self.value > value or branch.node.bound <= value)
        return branch, solution.share

    def _branch(self, branch: Branch, share: Floats) -> None:
        if branch.node.bound <= self.value:
            return
        first, second = (Branch(child, branch.correction) for child in split(branch.node, share))
        if len(self._waiting) < self._most_waiting:
            heapq.heappush(self._waiting, (-second.node.bound, -next(self._ages), second))
        else:
            self._dive.append(second)
        self._dive.append(first)
