"""Runs one thread's heuristic search: iterated greedy, and restarts from ever wider beams."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.initial_solution import beam_order, neh_order
from tardy_core.flowshop.iterated_greedy.search import SearchState, iterate, start_at
from tardy_core.flowshop.parameters import Parameters
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.shop import Shop
from tardy_core.runtime.budget import ENDLESS, WORK, Budget

_BEAM_BYTES = 50_000_000
"""The memory at which a restart's beam stops widening."""
_SHARE_OF_STRICT_BEAMS = 0.8
"""The share of restarts whose beam drops every node that cannot beat the best order."""
_SHARE_OF_A_POOR_BEAM = 0.15
"""The share of its usual work that the beam gets for as long as it loses to NEH."""
_BEAMS_FOR_NEH, _BEAMS_FOR_A_BEAM = 3, 1.5
"""Each initial solution is tried if the time limit allows the work of this many narrowest beams."""


class RestartSearch:
    """Holds its `best` order. In its methods, a makespan as short as `goal` ends the search."""

    def __init__(self, shop: Shop, parameters: Parameters, seed: list[int]) -> None:
        self.best, self.makespan = shop.order, makespan(shop.times, shop.order)
        self._shop, self._parameters, self._rng = shop, parameters, np.random.default_rng(seed)
        self._state: SearchState | None = None
        self._groups, self._credit = 1.0, 0.0
        self._neh_makespan, self._beam_makespan = ENDLESS, 0

    def construct(self, expected_work: int, goal: int, budget: Budget) -> None:
        """Try NEH and the narrowest beam, unless the shop is too large for the `expected_work`."""
        shop = self._shop
        if self.makespan > goal and _BEAMS_FOR_NEH * shop.beam_work < expected_work:
            self.offer(order := neh_order(shop.line, shop.ceiling, budget)[0])
            self._neh_makespan = makespan(shop.times, order)
        if self.makespan > goal and _BEAMS_FOR_A_BEAM * shop.beam_work < expected_work:
            self.offer(self._beam(1, goal, ENDLESS, budget))

    def run(self, work: int, goal: int, budget: Budget) -> None:
        """Go on for about this much `work`. A restart waits until its work has been saved up."""
        self._credit += (saved := int(work * self._adapted().restart_share))
        while self.makespan > goal and self._credit > 2 * int(self._groups) * self._shop.beam_work:
            self._restart(goal, budget)
        self._state = self._state or start_at(self._shop, self.best, budget)
        self._keep(self._improved(self._state, work - saved, goal, budget))

    def offer(self, order: Ints) -> None:
        """Carry on from this order, if it is the best yet."""
        if self._keep(order):
            self._state = None

    def _adapted(self) -> Parameters:
        """Where jobs differ much in size the beam loses to NEH, and then gets little work."""
        usual, share = self._parameters, _SHARE_OF_A_POOR_BEAM
        if self._beam_makespan <= self._neh_makespan:
            return usual
        return usual._replace(
            restart_share=share * usual.restart_share, window_share=share * usual.window_share
        )

    def _restart(self, goal: int, budget: Budget) -> None:
        """A beam over all the jobs, and then as much work again on iterated greedy from its order.

        Most beams keep only nodes that can still beat the best, and so may end with nothing.
        """
        shop, parameters, rng, groups = self._shop, self._parameters, self._rng, int(self._groups)
        target = self.makespan - int(parameters.target_margin * shop.mean_duration * rng.random())
        limit = self.makespan if rng.random() < _SHARE_OF_STRICT_BEAMS else shop.ceiling
        order, work = self._beam(groups, max(target, goal), limit, budget), groups * shop.beam_work
        if len(order) and self._beam_makespan <= shop.ceiling:
            self.offer(self._improved(start_at(shop, order, budget), work, goal, budget))
        self._credit -= 2 * work if len(order) else work
        self._groups = min(self._groups * parameters.widening, 1 + _BEAM_BYTES // shop.beam_bytes)

    def _beam(self, groups: int, target: int, limit: int, budget: Budget) -> Ints:
        times, estimate = self._shop.times, self._parameters.estimate
        order = beam_order(times, groups, target, limit, estimate, self._rng, budget)
        self._beam_makespan = makespan(times, order) or self._beam_makespan
        return order

    def _improved(self, state: SearchState, work: int, goal: int, budget: Budget) -> Ints:
        iterate(state, self._adapted(), goal, budget[WORK] + work, self._rng, budget)
        return state.best.order.copy()

    def _keep(self, order: Ints) -> bool:
        if not len(order) or (span := makespan(self._shop.times, order)) >= self.makespan:
            return False
        self.best, self.makespan = order, span
        return True
