"""Raises the lower bound by branch and bound, until it meets the best makespan.

Two decision searches run side by side. One has the best makespan as its limit, and ends the solve
if it is refuted. The other has a limit a step above the bound, and raises the bound meanwhile.
"""

from tardy_core.arrays import Ints
from tardy_core.flowshop.exact.branch_and_bound import DecisionSearch
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import Budget

MAX_JOBS = 2000
"""Larger shops get no branch and bound, whose memory grows with the square of the jobs."""
_LEAST_SHARE, _FIRST_SHARE, _MOST_SHARE = 0.015, 0.05, 0.9
"""Of a round's work, for the search at the best makespan."""
_STEP_SHARE, _FIRST_STEP_DIVISOR = 0.025, 1000
"""The share for the search above the bound; and the bound over that search's first step."""
_SLOW_GROWTH, _FAST_GROWTH, _CHEAP_SEARCH = 2, 5, 20_000
"""The step doubles if a refutation's work grew by less than the slow factor, and halves if by more
than the fast one. The work before it counts as at least that of a cheap search."""


class Prover:
    """Holds the `bound`. `expected_work` is the work that the time limit is expected to allow."""

    def __init__(self, line: Times, bound: int, workers: int, expected_work: int) -> None:
        self.bound = bound
        self._line, self._workers, self._expected_work = line, workers, expected_work
        self._step, self._last_work = max(bound // _FIRST_STEP_DIVISOR, 1), 0
        self._upper: DecisionSearch | None = None
        self._lower: DecisionSearch | None = None
        self._shares: list[tuple[DecisionSearch, float]] = []

    def plan_round(self, makespan: int) -> None:
        """The search at the best `makespan` gets more work the likelier it is to end in time."""
        if self._line.shape[1] > MAX_JOBS:
            return
        if self._upper is None or self._upper.limit != makespan:
            self._upper, share = DecisionSearch(self._line, makespan, self._workers), _FIRST_SHARE
        else:
            hope = (self._expected_work / (self._upper.work_left() + 1)) ** 0.5
            share = min(max(hope, _LEAST_SHARE), _MOST_SHARE)
        if self._lower is None or not self.bound < self._lower.limit < makespan:
            limit = min(self.bound + self._step, (self.bound + makespan + 1) // 2)
            useful = limit < makespan
            self._lower = DecisionSearch(self._line, limit, self._workers) if useful else None
        lower = [(self._lower, _STEP_SHARE)] if self._lower else []
        self._shares = [(self._upper, share), *lower]

    def run(self, worker: int, work: int, budget: Budget) -> int:
        """Do one worker's proving in a round of this much `work`; return the work that is left."""
        done = (search.run(worker, int(work * share), budget) for search, share in self._shares)
        return work - sum(done)

    def end_round(self) -> list[Ints]:
        """Take up what the round has proven, and return the orders that it came upon."""
        if self._lower and self._lower.refuted:
            growth = self._lower.work / max(self._last_work, _CHEAP_SEARCH)
            factor = 2 if growth < _SLOW_GROWTH else 0.5 if growth > _FAST_GROWTH else 1
            self._step, self._last_work = max(round(self._step * factor), 1), self._lower.work
        self.bound = max([self.bound, *(each.limit for each, _ in self._shares if each.refuted)])
        return [order for search, _ in self._shares for order in search.orders()]
