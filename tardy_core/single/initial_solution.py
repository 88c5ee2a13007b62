"""Finds a first sequence and bound cheaply, which is enough to solve most small problems."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.model.instance import Windows
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import kernel
from tardy_core.single.bounds.lagrangian import RESOLUTION, relax
from tardy_core.single.bounds.preemptive import Prices, payments, preemptive_prices, whole_bound
from tardy_core.single.exact.dynamic_program import search_states
from tardy_core.single.exact.nodes import root_node, tighten
from tardy_core.single.heuristics.dispatch import dispatch
from tardy_core.single.heuristics.insertion import greedy_order, insert_in_order
from tardy_core.single.problem import Problem, has_required, keep_on_time, value_of

MIN_INSERTED, MAX_INSERTED = 11, 5000
"""The numbers of windows between which greedy insertion pays."""
MIN_TIGHTENED, MAX_SEARCHED = 36, 200
"""The fewest windows at which tightening pays, and the most at which the dynamic program does."""
WIDTH = 128
"""The most states that the dynamic program keeps."""


class InitialSolution(NamedTuple):
    """A first sequence, a bound on values, and the preemptive prices."""

    best: Ints
    bound: int
    prices: Prices


@kernel
def initial_solution(problem: Problem, kept: Ints, budget: Budget) -> InitialSolution:
    """Build on `kept`, a sequence that holds all the required jobs."""
    prices = preemptive_prices(problem, budget)
    bound = whole_bound(problem, prices)
    best = dispatch(problem, kept, prices.amount)
    count = len(problem.job)
    if value_of(problem, best) < bound and MIN_INSERTED <= count <= MAX_INSERTED:
        best = insert_in_order(problem, best, greedy_order(problem), budget)
    value = value_of(problem, best)
    if value < bound and count <= MAX_SEARCHED:
        node, cost = root_node(problem, prices, value, budget), payments(problem, prices, 1)
        if count >= MIN_TIGHTENED:
            node, (_, cost) = tighten(problem, node, value, budget)
        bound = max(node.bound, value)
        if value < bound:
            relaxation = relax(problem, node, value, cost, RESOLUTION, 1, budget)
            found, cut = search_states(problem, node, value, relaxation, WIDTH, budget)
            best = found if len(found) else best
            bound = max(min(bound, cut), value_of(problem, best))
    return InitialSolution(best, bound, prices)


def warm_start(windows: Windows, problem: Problem, kept: Ints, start: Ints, budget: Budget) -> Ints:
    """The jobs that a caller's `start` times put on time, in their order, as far as they fit.

    If that loses a required job, they are inserted into `kept`, the required jobs' sequence.
    """
    start, source = start[problem.job], problem.source
    inside = (windows.release[source] <= start) & (start <= windows.due[source] - problem.duration)
    order = np.flatnonzero(inside)
    order = order[np.lexsort((problem.duration[order], start[order]))]
    order = order[np.sort(np.unique(problem.job[order], return_index=True)[1])]
    sequence = keep_on_time(problem, order)[0]
    base = sequence if has_required(problem, sequence) else kept
    return insert_in_order(problem, base, order, budget)
