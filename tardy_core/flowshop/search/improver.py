"""One thread's hunt for shorter makespans: the best order's chain, and ever wider fresh starts."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.search.chain import Chain, chain_from, walk
from tardy_core.flowshop.search.opening import beam_order, neh_order
from tardy_core.flowshop.search.shop import Shop
from tardy_core.flowshop.search.tuning import Tuning
from tardy_core.search.meter import WORK, Meter

_MOST_GROUPS_TIMES_JOBS = 400_000
"""Keeps a beam to about 50 MB."""


class Improver:
    """Holds its `best` order. In its methods, a makespan as short as `goal` ends the search."""

    def __init__(self, shop: Shop, tuning: Tuning, seed: list[int]) -> None:
        self.best, self.makespan = shop.order, makespan(shop.times, shop.order)
        self._shop, self._tuning, self._random = shop, tuning, np.random.default_rng(seed)
        self._chain: Chain | None = None
        jobs, machines = shop.times.shape
        self._work_a_group = jobs * (jobs // 2 + 30) * (machines + 8)
        self._groups, self._saved = 1.0, 0.0

    def open(self, budget: int, goal: int, meter: Meter) -> None:
        """Try the narrowest beam and NEH, unless the shop is too large for `budget`'s work."""
        if self.makespan > goal and 1.5 * self._work_a_group < budget:
            self.offer(
                beam_order(self._shop.times, 1, goal, self._tuning.guide, self._random, meter)
            )
        if self.makespan > goal and 4 * self._work_a_group < budget:
            self.offer(neh_order(self._shop.line, self._shop.ceiling, meter)[0])

    def run(self, work: int, goal: int, meter: Meter) -> None:
        """Go on for about this much work. A fresh start waits until its work has been saved up."""
        self._saved += (fresh := int(work * self._tuning.restart_share))
        while self.makespan > goal and self._saved > (
            cost := 2 * int(self._groups) * self._work_a_group
        ):
            self._saved -= cost
            self._start_afresh(goal, meter)
        self._chain = self._chain or chain_from(self._shop, self.best, meter)
        self._keep(self._walked(self._chain, work - fresh, goal, meter))

    def offer(self, order: Ints) -> None:
        """Carry on from this order, if it is the best yet."""
        if self._keep(order):
            self._chain = None

    def _start_afresh(self, goal: int, meter: Meter) -> None:
        """A beam over all the jobs, and then as much work again on a chain from its order."""
        shop, tuning, groups = self._shop, self._tuning, int(self._groups)
        target = self.makespan - int(tuning.aim * shop.mean_duration * self._random.random())
        order = beam_order(shop.times, groups, max(target, goal), tuning.guide, self._random, meter)
        if len(order):
            chain = chain_from(shop, order, meter)
            self.offer(self._walked(chain, groups * self._work_a_group, goal, meter))
        widest = max(_MOST_GROUPS_TIMES_JOBS // len(shop.times), 1)
        self._groups = min(self._groups * tuning.widening, widest)

    def _walked(self, chain: Chain, work: int, goal: int, meter: Meter) -> Ints:
        walk(chain, self._tuning, goal, meter[WORK] + work, self._random, meter)
        return chain.best.order.copy()

    def _keep(self, order: Ints) -> bool:
        if not len(order) or (span := makespan(self._shop.times, order)) >= self.makespan:
            return False
        self.best, self.makespan = order, span
        return True
