"""The flow-shop solver's course: growing rounds, in which each thread proves and improves."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.exact.prover import Prover
from tardy_core.flowshop.initial_solution import neh_order
from tardy_core.flowshop.iterated_greedy.restarts import Improver
from tardy_core.flowshop.model import Answer
from tardy_core.flowshop.parameters import Tuning, tuning_for
from tardy_core.flowshop.shop import Shop, mirrored, shop_of
from tardy_core.model.options import Options, Progress
from tardy_core.runtime.budget import ENDLESS, Deadline, deadline_for, nanoseconds
from tardy_core.runtime.interrupts import search_until_interrupted

_FIRST_WORK, _WORTH_A_THREAD, _MOST_WORK = 200_000, 1_000_000, 100_000_000


class Solver:
    """Holds the best order and bound so far, which another thread may read at any time.

    Threads meet after each round, and decide by work done, so a search repeats exactly.
    """

    def __init__(self, shop: Shop, tuning: Tuning, options: Options, deadline: Deadline) -> None:
        self._expected_work, self._deadline = nanoseconds(options.time_limit), deadline
        self._prover = Prover(
            shop.line, simple_bound(shop.times), options.workers, self._expected_work
        )
        self._first_work = min(max(shop.beam_work, _FIRST_WORK), _MOST_WORK)
        seeds = ([options.seed, worker] for worker in range(options.workers))
        self._improvers = [Improver(shop, tuning, seed) for seed in seeds]

    @property
    def leader(self) -> Improver:
        """The improver with the best order."""
        return min(self._improvers, key=lambda improver: improver.makespan)

    @property
    def bound(self) -> int:
        """No order has a shorter makespan."""
        return self._prover.bound

    def offer(self, order: Ints) -> None:
        """Carry on from this order, where it is the best yet."""
        for improver in self._improvers:
            improver.offer(order)

    def finish(self) -> None:
        """Search until the bound is met or the deadline passes."""
        work, workers = self._first_work, range(len(self._improvers))
        with ThreadPoolExecutor(len(workers)) as pool:

            def everywhere(task: Callable[[int], None]) -> None:
                apart = work >= _WORTH_A_THREAD and len(workers) > 1
                list(pool.map(task, workers) if apart else map(task, workers))

            everywhere(self._open)
            while self.leader.makespan > self.bound and not self._deadline.passed():
                self.offer(self.leader.best)
                self._prover.aim(self.leader.makespan)
                everywhere(partial(self._round, work))
                for order in self._prover.findings():
                    self.offer(order)
                work = min(work * 5 // 4, _MOST_WORK)

    def _open(self, worker: int) -> None:
        self._improvers[worker].open(self._expected_work, self.bound, self._deadline.budget())

    def _round(self, work: int, worker: int) -> None:
        budget = self._deadline.budget()
        left = self._prover.run(worker, work, budget)
        self._improvers[worker].run(left, self.bound, budget)


_SECONDS_TO_FINISH_AN_OPERATION = 5e-8


def auto(times: Ints, options: Options) -> Answer:
    """The solver."""
    began, deadline = perf_counter(), _deadline(times, options)
    shop = shop_of(times)
    solver = Solver(shop, tuning_for(*times.shape), options, deadline)
    if options.initial is not None:
        solver.offer(options.initial)

    def standing() -> Progress:
        found = solver.leader.makespan * shop.unit, solver.bound * shop.unit
        return Progress(perf_counter() - began, *found)

    search_until_interrupted(solver.finish, deadline, standing, options.progress)
    unproven = solver.leader.makespan > solver.bound
    return Answer(solver.leader.best, lower_bound=solver.bound * shop.unit, timed_out=unproven)


def neh(times: Ints, options: Options) -> Answer:
    """Insert jobs, the longest first, where they add least; at the time limit, append the rest."""
    deadline = _deadline(times, options)
    search = partial(neh_order, mirrored(times, np.int64), ENDLESS, deadline.budget())
    order, finished = search_until_interrupted(search, deadline)
    return Answer(order, timed_out=not finished)


def _deadline(times: Ints, options: Options) -> Deadline:
    return deadline_for(options.time_limit, _SECONDS_TO_FINISH_AN_OPERATION * times.size)
