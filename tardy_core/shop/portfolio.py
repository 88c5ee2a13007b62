"""Runs annealing and a proof side by side in rounds, and shares the work between them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tardy_core.runtime.budget import Budget, Deadline
from tardy_core.runtime.threads import Threads
from tardy_core.shop.bounds.end_to_end import roots_of
from tardy_core.shop.bounds.options import options_of
from tardy_core.shop.bounds.pooled import Pooled
from tardy_core.shop.exact.branch_and_price import BranchAndPrice
from tardy_core.shop.exact.root import RootSearch
from tardy_core.shop.heuristics.annealing import Annealing
from tardy_core.shop.heuristics.parameters import Parameters
from tardy_core.shop.heuristics.slices import slice_size
from tardy_core.shop.problem import Problem, Schedule
from tardy_core.shop.search import Prover, Search

_FIRST_WORK, _MOST_WORK, _LEAST_WORK_A_JOB = 500_000, 20_000_000, 3000
"""Each thread's work in the first round and in any; rounds grow by half, and with the problem."""

_MOST_PRICED_OPTIONS = 1500
"""Branch and price is tried on up to this many options."""

_FEW_JOBS, _CHEAP_WORK = 45, 30_000_000
"""A proof gets half of the work up to this many jobs, and up to this much work while it gains."""

_NEAR_GAP, _LEAST_SHARE = 1.5, 0.04
"""A proof gets half of the work up to this gap, in mean weights; then ever less, down to this."""


class Portfolio(Search):
    """Holds the best schedule and bound so far, which another thread may read at any time.

    The searches meet after each round and decide by counted work, so that a solve repeats exactly
    until annealing begins its last cycle.
    """

    def __init__(
        self, problem: Problem, best: Schedule, pooled: Pooled, deadline: Deadline
    ) -> None:
        super().__init__(problem, best)
        self.offer_bound(pooled.bound)
        self.deadline, self._pooled = deadline, pooled
        self._annealing: list[Search] = []
        self._threads: Threads | None = None
        self._provers = self._new_provers()
        self._prover: Prover | None = None

    def finish(
        self, parameters: Parameters, seed: int = 0, workers: int = 1, least: int = 0
    ) -> None:
        """Search on this many `workers` until the bound is met or the deadline passes.

        It also ends once no schedule can be worth `least`.
        """
        if self.done:
            return
        with ThreadPoolExecutor(workers) as pool, ThreadPoolExecutor(workers) as for_slices:
            self._workers, self._threads = (
                workers,
                Threads(pool, self.deadline) if workers > 1 else None,
            )
            spread = for_slices.map if workers > 1 else map
            self._annealing = [
                Annealing(
                    self.problem,
                    self.best,
                    parameters,
                    (seed, chain),
                    self.deadline,
                    spread,
                )
                for chain in range(1 if slice_size(self.problem) else workers)
            ]
            work = _FIRST_WORK
            while not self.done and self.bound >= least and not self.deadline.passed():
                self.run(
                    max(work, _LEAST_WORK_A_JOB * len(self.problem.weight)), self.deadline.budget()
                )
                work = min(work * 3 // 2, _MOST_WORK)
                if not self.done and (self._prover is None or self._prover.exhausted):
                    self._prover = next(self._provers, None)

    def without_proofs(self) -> None:
        """Leave all the work to annealing."""
        self._provers = iter(())

    def run(self, work: int, budget: Budget) -> None:
        """One round, of this much work for each worker."""
        total = work * self._workers
        proving = min(int(total * self._proof_share()), work)
        shares = np.full(len(self._annealing), total // len(self._annealing))
        shares[-1] -= proving
        pairs = [(self._prover, proving), *zip(self._annealing, shares.tolist(), strict=True)]
        tasks: list[tuple[Search, int]] = [(each, share) for each, share in pairs if each and share]
        for search, _ in tasks:
            search.offer(self.best)
            search.offer_bound(self.bound)
        self.run_round(tasks, budget, self._threads)

    def _proof_share(self) -> float:
        """The share of a round that goes to the proof, by how likely that is to end."""
        if self._prover is None:
            return 0
        small = np.count_nonzero(self.problem.weight) <= _FEW_JOBS
        if small or (self._prover.gaining and self._prover.granted < _CHEAP_WORK):
            return 0.5
        gap = (self.bound - self.value) / self.problem.weight[self.problem.weight > 0].mean()
        return float(max(min(_NEAR_GAP / gap, 1) ** 2 / 2, _LEAST_SHARE))

    def _new_provers(self) -> Iterator[Prover]:
        """Each is started when the one before it can do no more."""
        problem, cost = self.problem, self._pooled.cost
        if not len(options := options_of(problem)):
            return
        if roots := roots_of(problem, options, self.bound):
            yield RootSearch(problem, self.best, roots, cost)
        if len(options) <= _MOST_PRICED_OPTIONS:
            yield BranchAndPrice(problem, self.best, options, cost)
