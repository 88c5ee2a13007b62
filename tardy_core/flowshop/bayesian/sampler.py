"""Draws orders by the paper's randomised heuristic, in which longer jobs are likelier to go next.

Among the jobs left, a job's heuristic h is its length scaled to run from 0 to 1 (equation 1). With
parameters x it goes next with probability Σ x[n] hⁿ / Σ_left hⁿ (equation 3). Two cases that the
paper leaves open make the choice uniform: 0⁰ is 1, and h is 1 if the jobs left are equally long.
"""

from math import inf

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.bayesian.optimiser import Tuning, minimise, simplex
from tardy_core.flowshop.schedule import makespan
from tardy_core.runtime.budget import WORK, Budget, Deadline, out_of_time
from tardy_core.runtime.jit import kernel

TERMS = 3
"""The paper's N: the number of parameters, one for each degree of greed."""
OBSERVATIONS = 100
"""The paper's R: the points that a tuning tries."""
REPETITIONS = 100
"""K: the orders drawn at a point. The paper's is 1, but an order costs far less than a point."""

OPERATIONS_AT_A_TIME = 1_000_000
"""Some milliseconds' work, after which the goal is looked at and Ctrl-C is heard."""


class Sampler:
    """Draws orders of `times`; `order` is the best so far, and `makespan` its makespan.

    It stops at the `deadline`, or when an order's makespan is `goal`.
    """

    def __init__(
        self, times: Ints, rng: Generator, deadline: Deadline | None = None, goal: int | None = None
    ) -> None:
        self._by_length = np.argsort(times.sum(axis=1), kind="stable")
        self._times, self._rng = times[self._by_length], rng
        self._deadline, self._goal = deadline or Deadline(inf), goal
        self.order, self.makespan = self._by_length, int(times.sum())

    def draw(self, parameters: Floats, count: int) -> Ints:
        """The makespans of `count` orders; fewer if it stops, but at least one."""
        makespans = np.empty(count, np.int64)
        step = max(OPERATIONS_AT_A_TIME // max(self._times.size, 1), 1)
        for first in range(0, count, step):
            batch = makespans[first : first + step]
            order = draw_orders(self._times, parameters, self._rng, batch, self._deadline.budget())
            if (least := int(batch.min())) <= self.makespan:
                self.order, self.makespan = self._by_length[order], least
            if self._stop():
                return makespans[: first + step]
        return makespans

    def best_of(self, parameters: Floats, repetitions: int) -> int:
        """The paper's f_K(x): the least makespan of K = `repetitions` orders."""
        return int(self.draw(parameters, repetitions).min())

    def tune(self, repetitions: int = REPETITIONS, observations: int = OBSERVATIONS) -> Tuning:
        """The paper's no-learning mode: minimise f_K for this shop alone."""
        return minimise(
            lambda parameters: self.best_of(parameters, repetitions),
            simplex(TERMS),
            observations,
            self._rng,
            self._stop,
        )

    def _stop(self) -> bool:
        return self.makespan == self._goal or self._deadline.passed()


@kernel
def draw_orders(
    times: Ints, parameters: Floats, rng: Generator, makespans: Ints, budget: Budget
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
def _shuffle(order: Ints, lengths: Ints, shares: Floats, rng: Generator, budget: Budget) -> None:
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
