"""The first, cheap attempt at a problem, which settles most small ones."""

from tardy_core.arrays import Ints
from tardy_core.jit import kernel
from tardy_core.search.dispatch import dispatch
from tardy_core.search.insertion import greedy_order, insert_in_order
from tardy_core.search.meter import Meter
from tardy_core.search.preemptive import Prices, preemptive_prices
from tardy_core.search.problem import Problem, value_of

MAX_INSERTED = 5000


@kernel
def opening(problem: Problem, kept: Ints, meter: Meter) -> tuple[Ints, int, Prices]:
    """A sequence that holds the `kept` one's jobs, a bound on values, and the prices."""
    prices = preemptive_prices(problem, meter)
    bound = int(min(prices.bound, problem.weight.sum()))
    best = dispatch(problem, kept, prices.amount)
    if value_of(problem, best) < bound and len(problem.job) <= MAX_INSERTED:
        other = insert_in_order(problem, kept, greedy_order(problem), meter)
        if value_of(problem, other) > value_of(problem, best):
            best = other
    return best, bound, prices
