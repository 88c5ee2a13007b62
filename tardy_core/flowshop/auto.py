"""The methods `auto` and `neh`.

`auto` builds initial solutions, and then works in growing rounds. In each, every thread does some
branch and bound (`exact/prover.py`) and then iterated greedy (`iterated_greedy/restarts.py`).
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.exact.prover import Prover
from tardy_core.flowshop.initial_solution import neh_order
from tardy_core.flowshop.iterated_greedy.restarts import RestartSearch
from tardy_core.flowshop.model import Answer
from tardy_core.flowshop.parameters import Parameters, parameters_for
from tardy_core.flowshop.shop import Shop, mirrored, shop_of
from tardy_core.model.options import Options, Progress
from tardy_core.runtime.budget import ENDLESS, Deadline, deadline_for, nanoseconds
from tardy_core.runtime.interrupts import search_until_interrupted

_FIRST_WORK, _MOST_WORK, _GROWTH = 200_000, 100_000_000, 1.25
"""A thread's least and most work in a round, and the factor from one round to the next."""
_WORTH_A_THREAD = 1_000_000
"""In a round of less work, the workers take turns on one thread."""
_SECONDS_TO_FINISH_AN_OPERATION = 5e-8
"""Kept back from the time limit, for timing the order that is found."""


def auto(times: Ints, options: Options) -> Answer:
    """Search until the best order is proven optimal, the time limit passes, or Ctrl-C."""
    began, deadline = perf_counter(), deadline_of(times, options)
    shop = shop_of(times)
    solver = Solver(shop, parameters_for(*times.shape), options, deadline)
    if options.initial is not None:
        solver.offer(options.initial)

    def progress() -> Progress:
        found = solver.leader.makespan * shop.unit, solver.bound * shop.unit
        return Progress(perf_counter() - began, *found)

    search_until_interrupted(solver.finish, deadline, progress, options.progress)
    unproven = solver.leader.makespan > solver.bound
    return Answer(solver.leader.best, lower_bound=solver.bound * shop.unit, timed_out=unproven)


def neh(times: Ints, options: Options) -> Answer:
    """Insert jobs, the longest first, where they add least; at the time limit, append the rest."""
    deadline = deadline_of(times, options)
    search = partial(neh_order, mirrored(times, np.int64), ENDLESS, deadline.budget())
    order, finished = search_until_interrupted(search, deadline)
    return Answer(order, timed_out=not finished)


def deadline_of(times: Ints, options: Options) -> Deadline:
    """When the search must stop, so that its order is timed within the limit."""
    return deadline_for(options.time_limit, _SECONDS_TO_FINISH_AN_OPERATION * times.size)


class Solver:
    """Holds the best order and bound so far, which another thread may read at any time.

    Threads meet after each round, and decide by work done, so a search repeats exactly.
    """

    def __init__(
        self, shop: Shop, parameters: Parameters, options: Options, deadline: Deadline
    ) -> None:
        self._expected_work, self._deadline = nanoseconds(options.time_limit), deadline
        self._prover = Prover(
            shop.line, simple_bound(shop.times), options.workers, self._expected_work
        )
        self._first_work = min(max(shop.beam_work, _FIRST_WORK), _MOST_WORK)
        seeds = ([options.seed, worker] for worker in range(options.workers))
        self._searches = [RestartSearch(shop, parameters, seed) for seed in seeds]

    @property
    def leader(self) -> RestartSearch:
        """The thread's search that has the best order."""
        return min(self._searches, key=lambda search: search.makespan)

    @property
    def bound(self) -> int:
        """No order has a shorter makespan."""
        return self._prover.bound

    def offer(self, order: Ints) -> None:
        """Carry on from this order, where it is the best yet."""
        for search in self._searches:
            search.offer(order)

    def finish(self) -> None:
        """Search until the bound is met or the deadline passes."""
        work, workers = self._first_work, range(len(self._searches))
        with ThreadPoolExecutor(len(workers)) as pool:

            def on_all_workers(task: Callable[[int], None]) -> None:
                parallel = work >= _WORTH_A_THREAD and len(workers) > 1
                list(pool.map(task, workers) if parallel else map(task, workers))

            on_all_workers(self._construct)
            while self.leader.makespan > self.bound and not self._deadline.passed():
                self.offer(self.leader.best)
                self._prover.plan_round(self.leader.makespan)
                on_all_workers(partial(self._round, work))
                for order in self._prover.end_round():
                    self.offer(order)
                work = min(int(work * _GROWTH), _MOST_WORK)

    def _construct(self, worker: int) -> None:
        self._searches[worker].construct(self._expected_work, self.bound, self._deadline.budget())

    def _round(self, work: int, worker: int) -> None:
        budget = self._deadline.budget()
        left = self._prover.run(worker, work, budget)
        self._searches[worker].run(left, self.bound, budget)
