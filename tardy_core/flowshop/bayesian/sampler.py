"""Draws a shop's orders, and remembers the best."""

from collections.abc import Callable

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.bayesian.heuristic import draw_orders
from tardy_core.flowshop.bayesian.optimiser import Tuning, minimise, simplex

TERMS = 3
OBSERVATIONS = 100
REPETITIONS = 100
"""N and R are the paper's. Its K is 1, but an order costs far less than choosing a point does."""

OPERATIONS_AT_A_TIME = 1_000_000
"""Some milliseconds' work, after which `stop` is asked and Ctrl-C is heard."""


class Sampler:
    """`order` is the best drawn so far, and `makespan` its makespan."""

    def __init__(
        self, times: Ints, rng: np.random.Generator, stop: Callable[[], bool] = lambda: False
    ) -> None:
        self._by_length = np.argsort(times.sum(axis=1), kind="stable")
        self._times, self._rng, self._stop = times[self._by_length], rng, stop
        self.order, self.makespan, self.drawn = self._by_length, int(times.sum()), 0

    def draw(self, parameters: Floats, count: int) -> Ints:
        """The makespans of `count` orders; fewer if it is told to stop, but at least one."""
        makespans = np.empty(count, np.int64)
        step = max(OPERATIONS_AT_A_TIME // max(self._times.size, 1), 1)
        for first in range(0, count, step):
            batch = makespans[first : first + step]
            order = draw_orders(self._times, parameters, self._rng, batch)
            self.drawn += len(batch)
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
