"""Raises the lower bound, with two probes: at the best makespan, and a step above the bound."""

from bisect import bisect_right

from tardy_core.arrays import Ints
from tardy_core.flowshop.exact.branch_and_bound import (
    EXHAUSTED,
    FOUND,
    OPEN,
    columns_of,
    explore,
    order_found,
    tree_of,
)
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import WORK, Budget


class Probe:
    """Is there an order with a makespan below `limit`?"""

    def __init__(self, line: Times, limit: int, workers: int) -> None:
        self.limit, columns = limit, columns_of(line)
        self._trees = [tree_of(line, columns, limit, worker, workers) for worker in range(workers)]
        self._states, self._work = [OPEN] * workers, [0] * workers
        self._history = [(0, 0.0)]

    def run(self, worker: int, work: int, budget: Budget) -> int:
        """Search one worker's part, and return the work that this took."""
        began = budget[WORK]
        if self._states[worker] == OPEN:
            self._states[worker] = explore(self._trees[worker], began + work, budget)
        self._work[worker] += (done := int(budget[WORK] - began))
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


MAX_JOBS = 2000
_LEAST_SHARE, _FIRST_SHARE, _MOST_SHARE = 0.015, 0.05, 0.9
_STEP_SHARE = 0.025
_CHEAP_PROBE = 20_000


class Prover:
    """Holds the `bound`. `expected_work` is the work that the time limit is expected to allow."""

    def __init__(self, line: Times, bound: int, workers: int, expected_work: int) -> None:
        self.bound = bound
        self._line, self._workers, self._expected_work = line, workers, expected_work
        self._step, self._last_work = max(bound // 1000, 1), 0
        self._goal: Probe | None = None
        self._rise: Probe | None = None
        self._shares: list[tuple[Probe, float]] = []

    def aim(self, makespan: int) -> None:
        """Plan a round. The proof gets more of it the likelier it is to end in time."""
        if self._line.shape[1] > MAX_JOBS:
            return
        if self._goal is None or self._goal.limit != makespan:
            self._goal, share = Probe(self._line, makespan, self._workers), _FIRST_SHARE
        else:
            hope = (self._expected_work / (self._goal.work_left() + 1)) ** 0.5
            share = min(max(hope, _LEAST_SHARE), _MOST_SHARE)
        if self._rise is None or not self.bound < self._rise.limit < makespan:
            limit = min(self.bound + self._step, (self.bound + makespan + 1) // 2)
            self._rise = Probe(self._line, limit, self._workers) if limit < makespan else None
        self._shares = [(self._goal, share), *([(self._rise, _STEP_SHARE)] if self._rise else [])]

    def run(self, worker: int, work: int, budget: Budget) -> int:
        """Do one worker's part of a round of this much work; return the work that is left."""
        done = (probe.run(worker, int(work * share), budget) for probe, share in self._shares)
        return work - sum(done)

    def findings(self) -> list[Ints]:
        """Take up what the round has proven, and return the orders that it came upon."""
        if self._rise and self._rise.refuted:
            growth = self._rise.work / max(self._last_work, _CHEAP_PROBE)
            self._step = max(round(self._step * (2 if growth < 2 else 0.5 if growth > 5 else 1)), 1)
            self._last_work = self._rise.work
        self.bound = max([self.bound, *(each.limit for each, _ in self._shares if each.refuted)])
        return [order for probe, _ in self._shares for order in probe.orders()]
