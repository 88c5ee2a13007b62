"""Runs one thread's heuristic search: one annealing for the late weight, and one for the makespan.

Each cools in cycles that grow longer. The first hands its on-time jobs to the second.
"""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.due_dates.problem import Problem, cost_of
from tardy_core.flowshop.due_dates.ruin_and_recreate import REACH, Chain, Cooling, anneal, recreate
from tardy_core.flowshop.due_dates.sequence import LENGTH, changed, empty_sequence
from tardy_core.flowshop.model import NEVER
from tardy_core.flowshop.schedule import ends
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.random import Random, seeded

_FOR_LATE_WEIGHT = Cooling(first=0.12, last=0.015, time_price=0.1)
_FOR_MAKESPAN = Cooling(first=0.3, last=0.04, time_price=0.05)
_FIRST_CYCLE, _CYCLE_GROWTH = 30_000, 1.07
"""The work of the first cycle for each job, and the factor from one cycle to the next."""
_SHARE, _SHARE_ONCE_PROVEN = 0.6, 0.2
"""Of the work, for the late weight. Once that is proven, it still finds other on-time sets."""
_DENSITY_CLASSES = 16
"""The first sequence takes the jobs in so many sweeps, the densest first and each by due date."""
_COMPLETION_OPERATIONS = 5_000_000
"""Late jobs try as many places as make up so many operations."""


class Annealing:
    """Holds its `best` order of all the jobs, and that one's `cost`."""

    def __init__(self, problem: Problem, seed: int, worker: int) -> None:
        self._problem = problem
        self.best = np.lexsort((problem.due, problem.release))
        self.cost = cost_of(problem, self.best)
        self.late_weight_bound = 0
        self._on_time = _Cycles(problem, _FOR_LATE_WEIGHT, seeded(seed, worker, 0), complete=False)
        self._all = _Cycles(problem, _FOR_MAKESPAN, seeded(seed, worker, 1), complete=True)
        self._other_set: Ints | None = None
        self._all.start_at(self.best)

    def construct(self, budget: Budget) -> None:
        """Insert jobs greedily."""
        problem, jobs = self._problem, self._problem.by_due
        rank = np.argsort(np.argsort(-problem.density[jobs], kind="stable"))
        sweeps = jobs[np.argsort(rank * _DENSITY_CLASSES // max(len(jobs), 1), kind="stable")]
        chain = self._on_time.chain
        recreate(problem, chain, sweeps, len(jobs), REACH, budget)
        self.offer(chain.sequence.order[: chain.sequence.counts[LENGTH]], budget)

    def run(self, work: int, budget: Budget) -> None:
        """Go on for about this much `work`."""
        if len(self._problem.by_due) and self.cost.late_weight:
            share = _SHARE if self.cost.late_weight > self.late_weight_bound else _SHARE_ONCE_PROVEN
            self._lower_late_weight(int(work * share), budget)
            work -= int(work * share)
        self._shorten(work, budget)

    def offer(self, jobs: Ints, budget: Budget) -> None:
        """Carry on from an order that has these jobs in their turn, if that is the best yet."""
        before = self.cost.late_weight
        self._keep(order := self._completed(jobs, budget))
        if self.cost.late_weight < before:
            self._all.start_at(order)
            self._other_set = None

    def _lower_late_weight(self, work: int, budget: Budget) -> None:
        cycles = self._on_time
        while work > 0:
            work -= cycles.run(work, budget)
            if cycles.late_weight < self.cost.late_weight:
                self.offer(cycles.best, budget)
            elif cycles.ended and cycles.late_weight == self.cost.late_weight:
                self._other_set = cycles.best
            if cycles.ended:
                behind = cycles.late_weight > self.cost.late_weight and cycles.count % 2
                cycles.reheat(self.best if behind else cycles.best)

    def _shorten(self, work: int, budget: Budget) -> None:
        cycles = self._all
        while work > 0:
            work -= cycles.run(work, budget)
            self._keep(cycles.best)
            if cycles.ended and self._other_set is not None and cycles.count % 2:
                cycles.reheat(self._completed(self._other_set, budget))
                self._other_set = None
            elif cycles.ended:
                cycles.reheat(self.best)

    def _completed(self, jobs: Ints, budget: Budget) -> Ints:
        """The jobs, and among them all the others, the longest first, where they add least."""
        problem, times = self._problem, self._problem.times
        if len(jobs) == len(times):
            return jobs.copy()
        others = np.setdiff1d(np.arange(len(times)), jobs)
        others = others[np.argsort(-times[others].sum(axis=1), kind="stable")]
        places = max(_COMPLETION_OPERATIONS // (len(others) * times.shape[1]), REACH)
        if places < len(times):  # They stay near the end, so the earliest released must go first.
            others = others[np.argsort(problem.release[others], kind="stable")]
        chain = _chain(problem, self._all.chain.random, complete=True)
        _load(problem, chain, jobs)
        recreate(problem, chain, others, len(times), places, budget)
        return chain.sequence.order

    def _keep(self, order: Ints) -> None:
        if (cost := cost_of(self._problem, order)) < self.cost:
            self.best, self.cost = order, cost


class _Cycles:
    """A chain, and how far it has cooled."""

    def __init__(self, problem: Problem, cooling: Cooling, random: Random, complete: bool) -> None:
        self.chain, self.count = _chain(problem, random, complete), 0
        self._problem, self._cooling = problem, cooling
        self._work, self._done = _FIRST_CYCLE * len(problem.times), 0

    @property
    def ended(self) -> bool:
        return self._done >= self._work

    @property
    def best(self) -> Ints:
        """The best sequence of this cycle."""
        return self.chain.best[: self.chain.record[2]].copy()

    @property
    def late_weight(self) -> int:
        return int(self.chain.record[0])

    def run(self, work: int, budget: Budget) -> int:
        """Do so much `work`, or end the cycle with less; return how much."""
        work, (first, last, price) = min(work, self._work - self._done), self._cooling
        shares = (done / self._work for done in (self._done, self._done + work))
        hot, cold = (first * (last / first) ** share for share in shares)
        anneal(self._problem, self.chain, Cooling(hot, cold, price), work, budget)
        self._done += work
        return work

    def start_at(self, jobs: Ints) -> None:
        _load(self._problem, self.chain, jobs)

    def reheat(self, jobs: Ints) -> None:
        """Begin the next cycle, from these jobs."""
        self.count, self._work, self._done = self.count + 1, int(self._work * _CYCLE_GROWTH), 0
        self.start_at(jobs)


def _chain(problem: Problem, random: Random, complete: bool) -> Chain:
    best, record = np.zeros(len(problem.times), np.int64), np.array([NEVER, NEVER, 0])
    return Chain(complete, empty_sequence(problem), best, record, np.ones(1), random)


def _load(problem: Problem, chain: Chain, jobs: Ints) -> None:
    """Make the jobs the chain's sequence; of a partial one, only those that are on time."""
    end, sequence = ends(problem.times, jobs, problem.release)[:, -1], chain.sequence
    held = jobs[(end[jobs] <= problem.due[jobs]) & (problem.weight[jobs] > 0)]
    jobs = jobs if chain.complete else held
    sequence.order[: len(jobs)], sequence.deadline[:] = jobs, NEVER
    sequence.deadline[held], chain.record[:2] = problem.due[held], NEVER
    changed(sequence, len(jobs), 0, 0)
