"""Draws a shop's orders, and remembers the best."""

from math import inf

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.bayesian.heuristic import draw_orders
from tardy_core.flowshop.bayesian.optimiser import Tuning, minimise, simplex
from tardy_core.runtime.budget import Deadline

TERMS = 3
OBSERVATIONS = 100
REPETITIONS = 100
"""N and R are the paper's. Its K is 1, but an order costs far less than choosing a point does."""

OPERATIONS_AT_A_TIME = 1_000_000
"""Some milliseconds' work, after which the bound is looked at and Ctrl-C is heard."""


class Sampler:
    """`order` is the best drawn so far, and `makespan` its makespan.

    It stops at the `deadline`, or when an order meets `bound`.
    """

    def __init__(
        self,
        times: Ints,
        rng: np.random.Generator,
        deadline: Deadline | None = None,
        bound: int | None = None,
    ) -> None:
        self._by_length = np.argsort(times.sum(axis=1), kind="stable")
        self._times, self._rng = times[self._by_length], rng
        self._deadline, self._bound = deadline or Deadline(inf), bound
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
        """The paper's f_K(x): the least makespan of K repetitions."""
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
        return self.makespan == self._bound or self._deadline.passed()
