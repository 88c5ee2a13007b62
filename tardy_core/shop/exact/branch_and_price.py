"""Proves schedules with set-ups: branch and bound on the Lagrangian bound of each machine's paths.

A node is some options, and the jobs that must run. It is split on whether a job is on time, else
on which of its options it takes, else on when it starts. If nothing is left, it is a schedule.
"""

import heapq
from itertools import count
from math import floor, inf
from typing import Any, NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Floats, offsets_of
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.shop.bounds.lagrangian import Groups, Relaxed, optimise_prices
from tardy_core.shop.bounds.options import Options, twins
from tardy_core.shop.bounds.paths import Memory
from tardy_core.shop.heuristics.construction import followed
from tardy_core.shop.problem import Problem, Schedule
from tardy_core.shop.search import Prover

ROOT_STEPS, NODE_STEPS = 40, 20
"""Subgradient steps in a pass over the root, and over any other node."""

SHORT_CYCLE, LONG_CYCLE = 2, 8
"""The root's first pass forbids short cycles, and each next one longer; at least up to the long."""

_WORK_A_PAIR = 30_000
"""A guess at the first pass's work, for each pair of one machine's options."""

MOST_STATES = 400_000
MAX_BYTES = 300_000_000
_STALLED = 0.15
"""The root is split once a pass closes less than this share of the gap."""

_FRACTIONAL = 0.1
"""A share counts as whole within this of 0 or 1."""

_WORK_IN_PYTHON = 200_000


class Node(NamedTuple):
    """The schedules that take only these options, and run every forced job."""

    options: Options
    forced: Flags
    price: Floats
    memory: Memory
    bound: float
    longest: int
    """The longest cycle that its paths are kept from."""
    is_root: bool


class BranchAndPrice(Prover):
    """Takes the open node of highest bound. Every better schedule lies in an open node."""

    def __init__(self, problem: Problem, best: Schedule, options: Options, cost: Floats) -> None:
        super().__init__(problem, best)
        memory = Memory(*np.zeros((2, len(cost)), np.int64))
        self._open: list[tuple[float, int, Node]] = []
        self._ages = count()
        groups = twins(problem, options)
        self.next_work = sum(
            _WORK_A_PAIR * int(np.sum(options["machine"] == each[0])) ** 2 for each in groups
        )
        self._push(
            Node(options, problem.required, problem.weight - cost, memory, inf, SHORT_CYCLE, True)
        )

    def step(self, work: int, budget: Budget) -> None:
        """Examine one node."""
        if (node := heapq.heappop(self._open)[2]).bound >= self.value + 1:
            self._examine(node, budget)
        self.offer_bound(floor(self._open[0][2].bound) if self._open else self.value)
        self.exhausted |= len(self._open) * node.options.nbytes > MAX_BYTES

    def _push(self, node: Node) -> None:
        present = np.bincount(node.options["job"], minlength=len(node.forced)) > 0
        if not (node.forced & ~present).any():
            gaining = np.unique(node.options["job"][node.options["weight"] > 0])
            bound = min(node.bound, int(self.problem.weight[gaining].sum()))
            heapq.heappush(self._open, (-bound, -next(self._ages), node._replace(bound=bound)))

    def _examine(self, node: Node, budget: Budget) -> None:
        budget[WORK] += _WORK_IN_PYTHON
        alike = twins(self.problem, node.options)
        blocks = [node.options[node.options["machine"] == group[0]] for group in alike]
        copies = np.array([len(group) for group in alike])
        groups = Groups(np.concatenate(blocks), offsets_of(list(map(len, blocks))), copies)
        price, memory = node.price.copy(), Memory(*map(np.copy, node.memory))
        effort = ROOT_STEPS if node.is_root else NODE_STEPS, MOST_STATES, node.longest
        relaxed = optimise_prices(
            self.problem, groups, node.forced, price, memory, self.value, effort, budget
        )
        self.offer(relaxed.schedule)
        if min(node.bound, relaxed.bound) < self.value + 1:
            return
        if relaxed.bound == inf:
            self.exhausted = True
            self._push(node)
            return
        closed = (node.bound - relaxed.bound) / (node.bound - self.value)
        forced = node.forced | (price > relaxed.bound - self.value - 1)
        bound = min(node.bound, relaxed.bound)
        node = node._replace(forced=forced, price=price, memory=memory, bound=bound)
        self.gaining = node.is_root and (closed > _STALLED or node.longest < LONG_CYCLE)
        if self.gaining:
            self._push(node._replace(longest=node.longest + SHORT_CYCLE))
        else:
            self._split(node._replace(is_root=False), groups, alike, relaxed)

    def _split(self, node: Node, groups: Groups, alike: list[list[int]], relaxed: Relaxed) -> None:
        """Split on what the relaxation's recent paths disagree about, or else on anything."""
        options, each, jobs = node.options, groups.options, len(node.forced)
        gains = options["weight"] > 0
        on_time = np.bincount(each["job"], relaxed.share * (each["weight"] > 0), jobs)
        choices, gaining = (np.bincount(options["job"], flags, jobs) for flags in (None, gains))
        undecided = (gaining > 0) & (~node.forced | (gaining < choices))
        doubt = np.where(undecided, np.minimum(on_time, 1 - on_time).clip(0), -1)
        no_better = self.problem.weight[on_time > 0.5].sum() <= self.value
        used = np.bincount(each["job"], relaxed.share, jobs)[each["job"]]
        contested = np.minimum(relaxed.share, used - relaxed.share)
        mean = relaxed.start / np.maximum(relaxed.share, 1e-9)
        spread = (relaxed.square - mean * relaxed.start) * (each["earliest"] < each["latest"])
        if doubt.max() > _FRACTIONAL or (no_better and undecided.any()):
            self._on_options(node, int(doubt.argmax()), gains)
        elif contested.max() > _FRACTIONAL:
            option = each[contested.argmax()]
            group = next(group for group in alike if group[0] == option["machine"])
            chosen = np.isin(options["machine"], group) & _same_times(options, option)
            self._on_options(node, option["job"], chosen)
        elif spread.max() > _FRACTIONAL:
            self._on_start(node, each[spread.argmax()], int(mean[spread.argmax()]))
        elif len(open_ := np.flatnonzero((~node.forced | (choices > 1))[options["job"]])):
            self._on_options(node, options["job"][open_[0]], np.arange(len(options)) == open_[0])
        elif (width := options["latest"] - options["earliest"]).any():
            self._on_start(node, options[width.argmax()], int(width.max()) // 2)
        else:
            start, machine = np.full((2, jobs), -1)
            start[options["job"]], machine[options["job"]] = options["earliest"], options["machine"]
            self.offer(followed(self.problem, start, machine))

    def _on_options(self, node: Node, job: int, chosen: Flags) -> None:
        """The job takes none of the `chosen` options, or it takes one."""
        own = node.options["job"] == job
        self._branch(node, job, node.options[~(own & chosen)], node.options[~own | chosen])

    def _on_start(self, node: Node, option: Any, wait: int) -> None:
        """The option's job does not start by `wait` after the option's earliest, or it does."""
        own = node.options["job"] == option["job"]
        time = min(option["earliest"] + wait, option["latest"] - 1)
        late, early = node.options.copy(), node.options.copy()
        late["earliest"][own] = np.maximum(late["earliest"][own], time + 1)
        early["latest"][own] = np.minimum(early["latest"][own], time)
        sides = (side[side["earliest"] <= side["latest"]] for side in (late, early))
        self._branch(node, option["job"], *sides)

    def _branch(self, node: Node, job: int, without: Options, forcing: Options) -> None:
        self._push(node._replace(options=without))
        forced = node.forced | (np.arange(len(node.forced)) == job)
        self._push(node._replace(options=forcing, forced=forced))


def _same_times(options: Options, option: Options) -> Flags:
    names = ("earliest", "latest", "duration", "weight")
    return np.asarray(np.all([options[name] == option[name] for name in names], axis=0))
