"""One thread's hunt for shorter makespans: the best order's chain, and ever wider fresh starts."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.initial_solution import beam_order, neh_order
from tardy_core.flowshop.iterated_greedy.search import Chain, chain_from, walk
from tardy_core.flowshop.parameters import Tuning
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.shop import Shop
from tardy_core.runtime.budget import ENDLESS, WORK, Budget

_BEAM_BYTES = 50_000_000
_SHARE_OF_STRICT_BEAMS = 0.8
_SHARE_OF_A_POOR_BEAM = 0.15


class Improver:
    """Holds its `best` order. In its methods, a makespan as short as `goal` ends the search."""

    def __init__(self, shop: Shop, tuning: Tuning, seed: list[int]) -> None:
        self.best, self.makespan = shop.order, makespan(shop.times, shop.order)
        self._shop, self._tuning, self._random = shop, tuning, np.random.default_rng(seed)
        self._chain: Chain | None = None
        self._groups, self._saved = 1.0, 0.0
        self._neh_makespan, self._beam_makespan = ENDLESS, 0

    def open(self, expected_work: int, goal: int, budget: Budget) -> None:
        """Try NEH and the narrowest beam, unless the shop is too large for the `expected_work`."""
        shop = self._shop
        if self.makespan > goal and 3 * shop.beam_work < expected_work:
            self.offer(order := neh_order(shop.line, shop.ceiling, budget)[0])
            self._neh_makespan = makespan(shop.times, order)
        if self.makespan > goal and 1.5 * shop.beam_work < expected_work:
            self.offer(self._beam(1, goal, ENDLESS, budget))

    def run(self, work: int, goal: int, budget: Budget) -> None:
        """Go on for about this much work. A fresh start waits until its work has been saved up."""
        self._saved += (fresh := int(work * self._suited().restart_share))
        while self.makespan > goal and self._saved > 2 * int(self._groups) * self._shop.beam_work:
            self._start_afresh(goal, budget)
        self._chain = self._chain or chain_from(self._shop, self.best, budget)
        self._keep(self._walked(self._chain, work - fresh, goal, budget))

    def offer(self, order: Ints) -> None:
        """Carry on from this order, if it is the best yet."""
        if self._keep(order):
            self._chain = None

    def _suited(self) -> Tuning:
        """Where jobs differ much in size the beam loses to NEH, and then gets little work."""
        tuning, share = self._tuning, _SHARE_OF_A_POOR_BEAM
        if self._beam_makespan <= self._neh_makespan:
            return tuning
        return tuning._replace(
            restart_share=share * tuning.restart_share, window_share=share * tuning.window_share
        )

    def _start_afresh(self, goal: int, budget: Budget) -> None:
        """A beam over all the jobs, and then as much work again on a chain from its order.

        Most beams keep only nodes that can still beat the best, and so may end with nothing.
        """
        shop, tuning, groups = self._shop, self._tuning, int(self._groups)
        target = self.makespan - int(tuning.aim * shop.mean_duration * self._random.random())
        limit = self.makespan if self._random.random() < _SHARE_OF_STRICT_BEAMS else shop.ceiling
        order, work = self._beam(groups, max(target, goal), limit, budget), groups * shop.beam_work
        if len(order) and self._beam_makespan <= shop.ceiling:
            self.offer(self._walked(chain_from(shop, order, budget), work, goal, budget))
        self._saved -= 2 * work if len(order) else work
        self._groups = min(self._groups * tuning.widening, 1 + _BEAM_BYTES // shop.beam_bytes)

    def _beam(self, groups: int, target: int, limit: int, budget: Budget) -> Ints:
        times = self._shop.times
        order = beam_order(times, groups, target, limit, self._tuning.guide, self._random, budget)
        self._beam_makespan = makespan(times, order) or self._beam_makespan
        return order

    def _walked(self, chain: Chain, work: int, goal: int, budget: Budget) -> Ints:
        walk(chain, self._suited(), goal, budget[WORK] + work, self._random, budget)
        return chain.best.order.copy()

    def _keep(self, order: Ints) -> bool:
        if not len(order) or (span := makespan(self._shop.times, order)) >= self.makespan:
            return False
        self.best, self.makespan = order, span
        return True
