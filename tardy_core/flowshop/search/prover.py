"""Raises the lower bound, with two probes: at the best makespan, and a step above the bound."""

from tardy_core.arrays import Ints
from tardy_core.flowshop.search.line import Times
from tardy_core.flowshop.search.probe import Probe
from tardy_core.search.meter import Meter

MAX_JOBS = 2000
_LEAST_SHARE, _FIRST_SHARE, _MOST_SHARE = 0.015, 0.05, 0.9
_STEP_SHARE = 0.025
_CHEAP_PROBE = 20_000


class Prover:
    """Holds the `bound`. `budget` is the work that the time limit is expected to allow."""

    def __init__(self, line: Times, bound: int, workers: int, budget: int) -> None:
        self.bound = bound
        self._line, self._workers, self._budget = line, workers, budget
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
            hope = (self._budget / (self._goal.work_left() + 1)) ** 0.5
            share = min(max(hope, _LEAST_SHARE), _MOST_SHARE)
        if self._rise is None or not self.bound < self._rise.limit < makespan:
            limit = min(self.bound + self._step, (self.bound + makespan + 1) // 2)
            self._rise = Probe(self._line, limit, self._workers) if limit < makespan else None
        self._shares = [(self._goal, share), *([(self._rise, _STEP_SHARE)] if self._rise else [])]

    def run(self, worker: int, work: int, meter: Meter) -> int:
        """Do one worker's part of a round of this much work; return the work that is left."""
        done = (probe.run(worker, int(work * share), meter) for probe, share in self._shares)
        return work - sum(done)

    def findings(self) -> list[Ints]:
        """Take up what the round has proven, and return the orders that it came upon."""
        if self._rise and self._rise.refuted:
            growth = self._rise.work / max(self._last_work, _CHEAP_PROBE)
            self._step = max(round(self._step * (2 if growth < 2 else 0.5 if growth > 5 else 1)), 1)
            self._last_work = self._rise.work
        self.bound = max([self.bound, *(each.limit for each, _ in self._shares if each.refuted)])
        return [order for probe, _ in self._shares for order in probe.orders()]
