"""Branch and bound. It decides wide windows, where the choice of jobs is a kind of knapsack."""

import heapq
from itertools import count

from tardy_core.arrays import Ints
from tardy_core.search.activity import Activity
from tardy_core.search.branches import Branch, Effort, explore, O
from tardy_core.search.lagrange import RESOLUTION
from tardy_core.search.meter import WORK, Meter, spent
from tardy_core.search.nodes import split
from tardy_core.search.problem import Problem

MAX_BYTES = 300_000_000


class Tree(Activity):
    """Dives from the open branch of highest bound, or depth first once they fill `MAX_BYTES`.

    Every sequence better than the best lies in an open branch.
    """

    def __init__(self, problem: Problem, best: Ints, root: Branch) -> None:
        super().__init__(problem, best)
        self._dive, self._ages = [root], count()
        self._waiting: list[tuple[int, int, Branch]] = []
        self._most_waiting = MAX_BYTES // (
            root.node.occurrences.nbytes + root.correction.nbytes + 1000
        )

    @property
    def bound(self) -> int:
        """The highest bound of an open branch."""
        highest = [*self._dive, *(entry[2] for entry in self._waiting[:1])]
        return max([self.value, *(branch.node.bound for branch in highest)])

    def run(self, work: int, meter: Meter) -> None:
        """Explore branches until none is left or the work is spent."""
        while self.bound > self.value and not spent(meter, work):
            branch = self._dive.pop() if self._dive else heapq.heappop(self._waiting)[2]
            if branch.node.bound > self.value:
                f = max(work / 1e7, 1) ** O["g"]
                self._explore(branch, Effort(int(O["s"] * f), int(O["w"] * f), RESOLUTION), meter)

    def _explore(self, branch: Branch, effort: Effort, meter: Meter) -> None:
        (node, correction), share = explore(self, branch, effort, meter)
        meter[WORK] += 50_000
        if node.bound <= self.value:
            return
        first, second = (Branch(child, correction) for child in split(node, share))
        if len(self._waiting) < self._most_waiting:
            heapq.heappush(self._waiting, (-node.bound, -next(self._ages), second))
        else:
            self._dive.append(second)
        self._dive.append(first)
