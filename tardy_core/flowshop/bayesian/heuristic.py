"""The paper's randomised heuristic: the longer a job, the likelier it is to go next.

Among the jobs left, a job's heuristic h is its length scaled to run from 0 to 1 (equation 1). With
parameters x it goes next with probability Σ x[n] hⁿ / Σ_left hⁿ (equation 3). Two cases that the
paper leaves open make the choice uniform: 0⁰ is 1, and h is 1 if the jobs left are equally long.
"""

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.schedule import makespan
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel


@kernel
def draw_orders(
    times: Ints, parameters: Floats, rng: np.random.Generator, makespans: Ints, budget: Budget
) -> Ints:
    """Fill `makespans` with those of as many drawn orders, and return the best of the orders.

    The rows of `times` must be sorted by their sums. Once time is up, the jobs that an order has
    not yet placed stay as they lie.
    """
    lengths, shares = times.sum(axis=1), np.cumsum(parameters)
    order, best, least = np.arange(len(times)), np.arange(len(times)), 0
    for draw in range(len(makespans)):
        _shuffle(order, lengths, shares, rng, budget)
        makespans[draw] = makespan(times, order)
        if makespans[draw] <= makespans[least]:
            best, least = order.copy(), draw
    return best


@kernel
def _shuffle(
    order: Ints, lengths: Ints, shares: Floats, rng: np.random.Generator, budget: Budget
) -> None:
    """At each position pick a degree n, then try jobs at random and accept one with chance hⁿ.

    That is near-linear for an order. Trying all the jobs of the upper half takes a coupon
    collector's number of tries, and after a few such rounds the range of lengths has halved.
    """
    jobs = len(order)
    placed = np.zeros(jobs, np.bool_)
    shortest, longest = 0, jobs - 1
    for position in range(jobs):
        while placed[shortest]:
            shortest += 1
        while placed[longest]:
            longest -= 1
        least, span = lengths[shortest], lengths[longest] - lengths[shortest]
        degree, share = 0, rng.random() * shares[-1]
        while degree < len(shares) - 1 and shares[degree] <= share:
            degree += 1
        budget[WORK] += degree
        while True:
            budget[WORK] += 1
            if out_of_time(budget):
                return
            pick = position + int(rng.random() * (jobs - position))
            if degree == 0 or span == 0:
                break
            if rng.random() < ((lengths[order[pick]] - least) / span) ** degree:
                break
        order[position], order[pick] = order[pick], order[position]
        placed[order[position]] = True
