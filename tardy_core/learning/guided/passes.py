"""The insertion passes over one problem, and what they tell the network."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.learning.guided.features import TRAITS, Scaled, scaled, traits
from tardy_core.learning.guided.noisy_greedy import greedy_scores
from tardy_core.learning.guided.room import ROOM_TRAITS, Room, room_left
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import kernel
from tardy_core.single.bounds.preemptive import preemptive_prices, whole_bound
from tardy_core.single.heuristics.insertion import greedy_order, insert_in_order
from tardy_core.single.problem import Problem, value_of

PAST_TRAITS = 10
FEATURES = TRAITS + ROOM_TRAITS + PAST_TRAITS


class View(NamedTuple):
    """The network's input for one pass."""

    features: NDArray[np.float32]
    """(windows, FEATURES)"""
    facts: NDArray[np.float32]
    """As in `Room`."""
    prior: NDArray[np.float32]
    """(windows,): greedy's score, which the network corrects."""


class Passes:
    """Makes greedy's pass at once. Each pass starts afresh from `kept`, the required jobs."""

    def __init__(self, problem: Problem, kept: Ints, budget: Budget) -> None:
        self.problem, self.kept, self.budget = problem, kept, budget
        self._tried: list[Flags] = []
        self.value = self._latest_value = self._fruitless = -1
        self._room: Room | None = None
        self.insert(greedy_order(problem))
        self._prices = preemptive_prices(problem, budget)
        self.bound = whole_bound(problem, self._prices)

    def __len__(self) -> int:
        return len(self.problem.job)

    @cached_property
    def units(self) -> Scaled:
        """The problem in its own units."""
        return scaled(self.problem, self._prices)

    def insert(self, order: Ints) -> None:
        """Make a pass in this order of windows, and keep its sequence unless it is worse."""
        sequence = insert_in_order(self.problem, self.kept, order, self.budget)
        self._tried.append(on_time := np.zeros(len(self), np.bool_))
        on_time[sequence] = True
        self._latest_value = value = value_of(self.problem, sequence)
        self._fruitless = 0 if value > self.value else self._fruitless + 1
        if value >= self.value:
            self.best, self.value, self.on_time, self._room = sequence, value, on_time, None

    def repeats(self, on_time: Flags) -> Flags:
        """For each row of flags, whether a pass has already ended so."""
        same: Flags = (on_time[:, None] == np.array(self._tried)).all(axis=2).any(axis=1)
        return same

    def view(self) -> View:
        """The problem, the room that the best sequence leaves, and what the passes have tried."""
        self._room = self._room or room_left(self.problem, self.best, self.units)
        fixed, prior = self._fixed
        features = np.concatenate([fixed, self._room.traits, self._past()], axis=1, dtype="f4")
        return View(features, self._room.facts, prior)

    @cached_property
    def _fixed(self) -> tuple[Floats, NDArray[np.float32]]:
        prior = greedy_scores(self.problem).astype("f4")
        return traits(self.problem, self._prices, self.units), prior

    def _past(self) -> Floats:
        """Where earlier passes differed from the best, and how the search has gone."""
        done, differed = len(self._tried), np.array(self._tried) != self.on_time
        in_vain = differed[done - self._fruitless :].sum(axis=0)
        ahead = np.array([self.value - self._latest_value, self.bound - self.value])
        past = np.empty((len(self), PAST_TRAITS))
        past[:, 0], past[:, 1], past[:, 2] = 2.0 * self.on_time - 1, differed[0], differed[-1]
        past[:, 3], past[:, 4], past[:, 5] = differed.mean(axis=0), in_vain > 0, in_vain / 2
        past[:, 6], past[:, 7] = done / 4 - 1, self._fruitless / 3
        past[:, 8:] = np.tanh(ahead / self.units.weight_unit)
        return past


@kernel
def trials(problem: Problem, kept: Ints, orders: Ints, budget: Budget) -> Flags:
    """For training: the windows that a pass in each row's order puts on time."""
    on_time = np.zeros(orders.shape, np.bool_)
    for row in range(len(orders)):
        for window in insert_in_order(problem, kept, orders[row], budget):
            on_time[row, window] = True
    return on_time
