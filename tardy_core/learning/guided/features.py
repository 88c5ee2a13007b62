"""What the network is told of each window before any pass.

Times count in mean durations and weights in median weights, so that neither their units nor the
origin of time matter.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.learning.guided.noisy_greedy import usual
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import argsort
from tardy_core.single.bounds.preemptive import Prices
from tardy_core.single.problem import Problem

TRAITS = 20


class Scaled(NamedTuple):
    """One value a window, free of units."""

    duration: Floats
    weight: Floats
    price: Floats
    """Of the cheapest time in the window, by the preemptive bound."""
    time_unit: float
    weight_unit: float


def scaled(problem: Problem, prices: Prices) -> Scaled:
    """The problem in its own units."""
    weight = problem.weight[problem.job]
    time_unit, weight_unit = problem.duration.mean(), usual(weight)
    duration = problem.duration / time_unit
    price = prices.cost / weight_unit / duration
    return Scaled(duration, weight / weight_unit, price, time_unit, weight_unit)


def traits(problem: Problem, prices: Prices, units: Scaled) -> Floats:
    """(windows, TRAITS): sizes, worth by the bound's prices, and the place in time."""
    duration, weight, price, time_unit, _ = units
    release, due = problem.release / time_unit, problem.due / time_unit
    cost, share = price * duration, prices.amount / problem.duration
    slack = (problem.due - problem.release - problem.duration) / time_unit
    columns = [
        np.log(duration),
        np.log(weight + 0.01).clip(max=4),
        np.minimum(duration, 4) - 1,
        np.minimum(weight, 4) - 1,
        np.log(slack + 0.1) / 2,
        np.arcsinh(price),
        np.arcsinh(4 * (weight - cost)),
        np.tanh(3 * np.log((weight + 1e-3) / (cost + 1e-3))),
        2 * share - 1,
        (share > 0) & (share < 1),
        problem.required[problem.job],
        price == 0,
        *_at_the_edge(release, price, _earlier(problem.release, problem.due)),
        *_at_the_edge(-due, price, _earlier(-problem.due, -problem.release)),
    ]
    return np.stack(columns, axis=1)


def _at_the_edge(opens: Floats, price: Floats, earlier: Ints) -> list[Floats]:
    """Time that few windows cover is lost unless one of those runs. Mirrored, for due dates."""
    rising = np.sort(opens)
    following = np.append(rising[1:], rising[-1])[np.searchsorted(rising, opens)]
    lead = opens - rising[0]
    return [
        1 / np.sqrt(1 + earlier),
        np.exp(-lead),
        np.exp(-4 * lead * price),
        np.arcsinh(4 * (following - opens) * price),
    ]


@kernel
def _earlier(opens: Ints, closes: Ints) -> Ints:
    """For each window, how many that opened before it are still open when it opens."""
    by_open, by_close, count = argsort(opens), argsort(closes), np.empty_like(opens)
    opened = closed = 0
    for window in by_open:
        while opens[by_open[opened]] < opens[window]:
            opened += 1
        while closes[by_close[closed]] <= opens[window]:
            closed += 1
        count[window] = opened - closed
    return count
