"""The insertion passes over one problem, and what the network observes of them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.learning.guided import features
from tardy_core.learning.guided.noisy_greedy import greedy_scores
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import kernel
from tardy_core.single.bounds.preemptive import preemptive_prices, whole_bound
from tardy_core.single.heuristics.insertion import greedy_order, insert_in_order
from tardy_core.single.problem import Problem, value_of


class Observation(NamedTuple):
    """The network's input for one pass."""

    features: NDArray[np.float32]
    """(windows, FEATURES)"""
    pair_inputs: NDArray[np.float32]
    """(windows, PAIR_INPUTS)"""
    prior: NDArray[np.float32]
    """(windows,): greedy's score, which the network corrects."""


class Passes:
    """Makes greedy's pass at once. Each pass starts afresh from the `required` sequence."""

    def __init__(self, problem: Problem, required: Ints, budget: Budget) -> None:
        self.problem, self.required, self.budget = problem, required, budget
        self._tried: list[Flags] = []
        self.value = self._latest_value = self._stalled = -1
        self._of_best: tuple[Floats, NDArray[np.float32]] | None = None
        self.insert(greedy_order(problem))
        self._prices = preemptive_prices(problem, budget)
        self.bound = whole_bound(problem, self._prices)

    def __len__(self) -> int:
        return len(self.problem.job)

    @cached_property
    def scaled(self) -> features.Scaled:
        """The problem in its own units."""
        return features.Scaled(self.problem, self._prices)

    def insert(self, order: Ints) -> None:
        """Make a pass in this order of windows, and keep its sequence unless it is worse."""
        sequence = insert_in_order(self.problem, self.required, order, self.budget)
        self._tried.append(on_time := np.zeros(len(self), np.bool_))
        on_time[sequence] = True
        self._latest_value = value = value_of(self.problem, sequence)
        self._stalled = 0 if value > self.value else self._stalled + 1
        if value >= self.value:
            self.best, self.value, self.on_time, self._of_best = sequence, value, on_time, None

    def repeats(self, on_time: Flags) -> Flags:
        """For each row of `on_time`, whether a pass has already put just those windows on time."""
        same: Flags = (on_time[:, None] == np.array(self._tried)).all(axis=2).any(axis=1)
        return same

    def observe(self) -> Observation:
        """The problem, the slack that the best sequence leaves, and what the passes have tried."""
        self._of_best = self._of_best or features.sequence_features(self.scaled, self.best)
        (static, prior), (slack, pair_inputs) = self._static, self._of_best
        shortfall = (self.value - self._latest_value) / self.scaled.weight_unit
        gap = (self.bound - self.value) / self.scaled.weight_unit
        history = features.History(self._tried, self.on_time, self._stalled, shortfall, gap)
        columns = np.concatenate([static, slack, history.features()], axis=1, dtype="f4")
        return Observation(columns, pair_inputs, prior)

    @cached_property
    def _static(self) -> tuple[Floats, NDArray[np.float32]]:
        return features.static_features(self.scaled), greedy_scores(self.problem).astype("f4")


@kernel
def rollouts(problem: Problem, required: Ints, orders: Ints, budget: Budget) -> Flags:
    """For training: for each row of `orders`, the windows that a pass in it puts on time."""
    on_time = np.zeros(orders.shape, np.bool_)
    for row in range(len(orders)):
        for window in insert_in_order(problem, required, orders[row], budget):
            on_time[row, window] = True
    return on_time
