"""The first, cheap attempt at a problem, which settles most small ones."""

from typing import NamedTuple

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import kernel
from tardy_core.single.bounds.lagrangian import RESOLUTION, relax
from tardy_core.single.bounds.preemptive import Prices, payments, preemptive_prices, whole_bound
from tardy_core.single.exact.dynamic_program import search_labels
from tardy_core.single.exact.nodes import root_node, tighten
from tardy_core.single.heuristics.dispatch import dispatch
from tardy_core.single.heuristics.insertion import greedy_order, insert_in_order
from tardy_core.single.problem import Problem, value_of

# The numbers of windows at which each step pays.
MIN_INSERTED, MAX_INSERTED = 11, 5000
MIN_TIGHTENED, MAX_LABELLED = 36, 200
WIDTH = 128


class InitialSolution(NamedTuple):
    """A first sequence, a bound on values, and the preemptive prices."""

    best: Ints
    bound: int
    prices: Prices


@kernel
def initial_solution(problem: Problem, kept: Ints, budget: Budget) -> InitialSolution:
    """Open from `kept`, a sequence that holds all the required jobs."""
    prices = preemptive_prices(problem, budget)
    bound = whole_bound(problem, prices)
    best = dispatch(problem, kept, prices.amount)
    count = len(problem.job)
    if value_of(problem, best) < bound and MIN_INSERTED <= count <= MAX_INSERTED:
        best = insert_in_order(problem, best, greedy_order(problem), budget)
    value = value_of(problem, best)
    if value < bound and count <= MAX_LABELLED:
        node, cost = root_node(problem, prices, value, budget), payments(problem, prices, 1)
        if count >= MIN_TIGHTENED:
            node, (_, cost) = tighten(problem, node, value, budget)
        bound = max(node.bound, value)
        if value < bound:
            relaxation = relax(problem, node, value, cost, RESOLUTION, budget)
            found, cut = search_labels(problem, node, value, relaxation, WIDTH, budget)
            best = found if len(found) else best
            bound = max(min(bound, cut), value_of(problem, best))
    return InitialSolution(best, bound, prices)
