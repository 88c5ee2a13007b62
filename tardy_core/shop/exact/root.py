"""Proves schedules without set-ups: the Lagrangian bound, and ever wider dynamic programs."""

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.shop.bounds.end_to_end import Line
from tardy_core.shop.exact.dynamic_program import search_states
from tardy_core.shop.heuristics.construction import followed
from tardy_core.shop.problem import Problem, Schedule
from tardy_core.shop.search import Prover
from tardy_core.single.bounds.lagrangian import RESOLUTION, Relaxation, descend, reduced, relax
from tardy_core.single.exact.nodes import Node

_FIRST_STEPS, _MOST_STEPS = 150, 2000
"""The subgradient steps of the first pass, and the most in any; they grow by half."""

_FIRST_WIDTH, _WIDENING, _MOST_WORDS = 30, 3, 4_000_000
"""The first pass's states, the factor from pass to pass, and the most words that they fill."""

_FIRST_GAP, _GAP_DECAY = 0.1, 0.1
"""The first steps are as long as if this share of the weight were in doubt; then this much less."""

_LONGEST_PASS = 100_000_000
"""A pass takes fewer steps if they would need more than this work, and ten rounds'."""

_STALLED = 0.1
"""The dynamic program runs once a pass closes less than this share of the gap."""


class RootSearch(Prover):
    """Passes over the line in both directions of time, since either may be much the easier.

    With set-ups the line is only a relaxation, so it gives a bound and no schedules.
    """

    def __init__(
        self, problem: Problem, best: Schedule, roots: list[tuple[Line, Node]], multipliers: Floats
    ) -> None:
        super().__init__(problem, best)
        self._roots, self._multipliers = roots, multipliers.copy()
        self._steps, self._width, self._passes = _FIRST_STEPS, _FIRST_WIDTH, 0
        self._relaxed, self._least_gap = float(self.bound), _FIRST_GAP * self.bound

    def step(self, work: int, budget: Budget) -> None:
        """Improve the multipliers, and run the dynamic program once they stall."""
        turn = self._passes % len(self._roots)
        line, node = self._roots[turn]
        first = self._steps == _FIRST_STEPS
        node, began = node._replace(bound=self.bound), budget[WORK]
        relaxation = self._relax(line, node, budget)
        steps = min(self._steps, max(10 * work, _LONGEST_PASS) // int(budget[WORK] - began) + 10)
        relaxation = descend(
            line.problem,
            node,
            self.value,
            relaxation,
            self._multipliers,
            steps,
            self._least_gap,
            budget,
        )
        before, self._relaxed = self._relaxed, relaxation.bound / relaxation.scale
        node = reduced(node, self.value, relaxation, budget)
        self._roots[turn], self._steps = (line, node), min(3 * self._steps // 2, _MOST_STEPS)
        self._least_gap *= _GAP_DECAY
        self.offer_bound(node.bound if len(node.occurrences) else 0)
        self.gaining = first or before - self._relaxed >= _STALLED * (before - self.value)
        if not (self.done or self.gaining):
            self._search_states(line, node, budget)

    def _relax(self, line: Line, node: Node, budget: Budget) -> Relaxation:
        resolution = int(RESOLUTION * (self._width / _FIRST_WIDTH) ** 0.25)
        return relax(
            line.problem, node, self.value, self._multipliers, resolution, line.copies, budget
        )

    def _search_states(self, line: Line, node: Node, budget: Budget) -> None:
        most = _MOST_WORDS // (8 + line.machines * line.copies + len(node.forced) // 200)
        if self.problem.machines.setups.any() or self._width > _WIDENING * most:
            self.exhausted = True
            return
        relaxation, value = self._relax(line, node, budget), self.value
        found, cut = search_states(line, node, value, relaxation, min(self._width, most), budget)
        if len(found):
            self.offer(self._schedule(line, node, found))
        self.offer_bound(cut)
        self._passes += 1
        if self._passes % len(self._roots) == 0:
            self._width *= _WIDENING

    def _schedule(self, line: Line, node: Node, found: Ints) -> Schedule:
        """Replay the dynamic program's choices."""
        schedule = Schedule(*np.full((3, len(node.forced)), -1))
        machines = [
            [(0, machine * line.copies + copy) for copy in range(line.copies)]
            for machine in range(line.machines)
        ]
        for index, rank in zip(*np.divmod(found, line.copies), strict=True):
            each = node.occurrences[index]
            option = line.options[line.problem.source[each["window"]]]
            free = machines[option["machine"]]
            start, machine = max(free[rank][0], each["earliest"]), free[rank][1]
            free[rank] = start + each["duration"], machine
            free.sort()
            job, start = each["job"], start % line.stride
            schedule.machine[job] = machine
            schedule.start[job] = (
                line.horizon - start - each["duration"] if line.mirrored else start
            )
        return followed(self.problem, schedule.start, schedule.machine)
