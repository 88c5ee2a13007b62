"""Branch and bound over nodes: dive from the open node with the highest bound."""

import heapq
from itertools import count

from tardy_core.arrays import Ints
from tardy_core.search.meter import Meter, spent
from tardy_core.search.nodes import Effort, Node, explore, split
from tardy_core.search.problem import Problem, value_of


class Tree:
    """The open nodes. Every sequence better than the best known lies in one of them."""

    def __init__(self, problem: Problem, root: Node) -> None:
        self._problem, self._order = problem, count()
        self._open: list[tuple[int, int, Node]] = []
        self._dive: list[Node] = [root]

    @property
    def bound(self) -> int:
        """The highest bound of an open node."""
        return max([0, *(node.bound for node in self._dive), *(-top[0] for top in self._open[:1])])

    def grow(self, best: Ints, meter: Meter, until: int) -> Ints:
        """Explore nodes until none is left or the work is spent; return the best sequence."""
        value = value_of(self._problem, best)
        while self.bound > value and not spent(meter, until):
            node = self._dive.pop() if self._dive else heapq.heappop(self._open)[2]
            if node.bound <= value:
                continue
            k = next(self._order)
            node, taken, best = explore(
                self._problem, node, best, Effort(30, min(256 + 64 * k, 8192), 128), meter
            )
            value = value_of(self._problem, best)
            if node.bound > value:
                first, second = split(self._problem, node, taken)
                heapq.heappush(self._open, (-second.bound, -k, second))
                self._dive.append(first)
        return best
