"""One question for the branch and bound, shared out among the workers."""

from bisect import bisect_right

from tardy_core.arrays import Ints
from tardy_core.flowshop.search.line import Times
from tardy_core.flowshop.search.tree import (
    EXHAUSTED,
    FOUND,
    OPEN,
    columns_of,
    explore,
    order_found,
    tree_of,
)
from tardy_core.search.meter import WORK, Meter


class Probe:
    """Is there an order with a makespan below `limit`?"""

    def __init__(self, line: Times, limit: int, workers: int) -> None:
        self.limit, columns = limit, columns_of(line)
        self._trees = [tree_of(line, columns, limit, worker, workers) for worker in range(workers)]
        self._states, self._work = [OPEN] * workers, [0] * workers
        self._history = [(0, 0.0)]

    def run(self, worker: int, work: int, meter: Meter) -> int:
        """Search one worker's part, and return the work that this took."""
        began = meter[WORK]
        if self._states[worker] == OPEN:
            self._states[worker] = explore(self._trees[worker], began + work, meter)
        self._work[worker] += (done := int(meter[WORK] - began))
        return done

    @property
    def work(self) -> int:
        """The most that a worker has spent on it."""
        return max(self._work)

    @property
    def refuted(self) -> bool:
        """Whether it is proven that there is no such order."""
        return all(state == EXHAUSTED for state in self._states)

    def orders(self) -> list[Ints]:
        """Those found."""
        pairs = zip(self._trees, self._states, strict=True)
        return [order_found(tree) for tree, state in pairs if state == FOUND]

    def work_left(self) -> float:
        """A guess, from the slowest worker's pace in the later half of the search so far."""
        progress = min(float(tree.progress[0]) for tree in self._trees)
        work, earlier = self._history[bisect_right(self._history, (self.work // 2, 2.0)) - 1]
        self._history.append((self.work, progress))
        return abs(1 - progress) * (self.work - work) / max(progress - earlier, 1e-30)
