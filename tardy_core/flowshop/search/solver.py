"""The flow-shop solver's course: growing rounds, in which each thread proves and improves."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tardy_core.arrays import Ints
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.search.improver import Improver
from tardy_core.flowshop.search.prover import Prover
from tardy_core.flowshop.search.shop import Shop
from tardy_core.flowshop.search.tuning import Tuning
from tardy_core.options import Options
from tardy_core.search.meter import Deadline, nanoseconds

_FIRST_WORK, _WORTH_A_THREAD, _MOST_WORK = 200_000, 1_000_000, 100_000_000


class Solver:
    """Holds the best order and bound so far, which another thread may read at any time.

    Threads meet after each round, and decide by work done, so a search repeats exactly.
    """

    def __init__(self, shop: Shop, tuning: Tuning, options: Options, deadline: Deadline) -> None:
        self._budget, self._deadline = nanoseconds(options.time_limit), deadline
        self._prover = Prover(shop.line, simple_bound(shop.times), options.workers, self._budget)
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
        self._improvers[worker].open(self._budget, self.bound, self._deadline.meter())

    def _round(self, work: int, worker: int) -> None:
        meter = self._deadline.meter()
        left = self._prover.run(worker, work, meter)
        self._improvers[worker].run(left, self.bound, meter)
