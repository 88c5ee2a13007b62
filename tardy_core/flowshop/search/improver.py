"""One thread's hunt for shorter makespans: a chain, restarted by ever wider beams."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.search.chain import chain_from, walk
from tardy_core.flowshop.search.opening import beam_order, neh_order
from tardy_core.flowshop.search.shop import Shop
from tardy_core.flowshop.search.tuning import Tuning
from tardy_core.search.meter import WORK, Meter

_WIDENING = 4
_MOST_GROUPS_TIMES_JOBS = 500_000


class Improver:
    """Holds its `best` order. `budget` is the work that the time limit is expected to allow."""

    def __init__(
        self, shop: Shop, order: Ints, tuning: Tuning, budget: int, seed: list[int]
    ) -> None:
        self.best, self.makespan = order, makespan(shop.times, order)
        self._shop, self._tuning, self._budget = shop, tuning, budget
        self._random = np.random.default_rng(seed)
        self._chain = None
        self._groups, self._beam_work, self._walked = 1, 0, 0

    def run(self, work: int, goal: int, meter: Meter) -> None:
        """Go on for about this much work, or until a makespan is as short as `goal`."""
        shop = self._shop
        jobs, machines = shop.times.shape
        cost = self._groups * jobs * (jobs // 2 + 30) * (machines + 8)
        share = 0.5 if self._groups == 1 else self._tuning.whole_share
        affordable = self._beam_work + cost <= share * self._budget
        due = self._groups == 1 or self._beam_work + cost <= self._walked
        if affordable and due and self._groups * jobs <= _MOST_GROUPS_TIMES_JOBS:
            self.offer(beam_order(shop.times, self._groups, self._tuning, self._random, meter))
            if self._groups == 1 and self.makespan > goal and 8 * cost < self._budget:
                self.offer(neh_order(shop.line, shop.ceiling, meter)[0])
            self._groups, self._beam_work = self._groups * _WIDENING, self._beam_work + cost
        self._chain = self._chain or chain_from(shop.line, self.best, shop.ceiling, meter)
        walk(self._chain, self._tuning, goal, meter[WORK] + work, self._random, meter)
        self._walked += work
        self._keep(self._chain.best.order.copy())

    def offer(self, order: Ints) -> None:
        """Carry on from this order, if it is the best yet."""
        if self._keep(order):
            self._chain = None

    def _keep(self, order: Ints) -> bool:
        if (
            better := bool(len(order))
            and (span := makespan(self._shop.times, order)) < self.makespan
        ):
            self.best, self.makespan = order, span
        return better
