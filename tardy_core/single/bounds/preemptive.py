"""Computes the bound from allowing interruptions and partial credit, in about n log n steps.

Give each moment a price of 0 or more. On-time jobs do not overlap, so together they use time
worth at most the price of all time; and each pays at least its duration times the lowest price
in its window. So no sequence is worth more than all time plus each job's surplus over that
payment. This holds for any prices. The best ones come from the preemptive problem itself.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.sorting import argsort
from tardy_core.single.problem import Problem

_NEVER = -(2**62)


class Prices(NamedTuple):
    """The solution of the preemptive problem, and its dual."""

    bound: float
    """No sequence is worth more; rounding errors are allowed for. Below 0 if there is none."""
    cost: Floats
    """The least that a job pays to run in each window."""
    surplus: Floats
    """Each job's weight less its least cost; never below 0 unless the job is required."""
    amount: Ints
    """How long the preemptive solution runs in each window."""


@kernel
def preemptive_prices(problem: Problem, budget: Budget) -> Prices:
    """Solve the preemptive problem, and bound the value of any sequence by its prices."""
    count = len(problem.job)
    by_due = argsort(problem.due)
    moments, opens, closes = _moments(problem, by_due)
    price = np.zeros(4 * count)
    amount = _shed_overloads(problem, by_due, opens, closes, price, budget)
    if len(amount) < count:
        return Prices(-1.0, price[:count], np.zeros(len(problem.weight)), opens)
    _settle(price)
    all_time = 0.0
    for moment in range(2 * count - 1):
        all_time += price[2 * count + moment] * (moments[moment + 1] - moments[moment])
    cost, surplus = np.empty(count), np.zeros(len(problem.weight))
    for job in problem.job:
        surplus[job] = -np.inf if problem.required[job] else 0.0
    magnitude = all_time
    for window, job in enumerate(problem.job):
        cost[window] = problem.duration[window] * _lowest(price, opens[window], closes[window])
        surplus[job] = max(surplus[job], problem.weight[job] - cost[window])
        magnitude += problem.weight[job] + cost[window]
    # Each of the 3n terms is off by a few roundings, and each addition by one more.
    margin = (3 * count + 8) * 2.0**-52 * magnitude
    return Prices(all_time + sum(surplus) + margin, cost, surplus, amount)


@kernel
def whole_bound(problem: Problem, prices: Prices) -> int:
    """The bound rounded down, as values are whole, and brought into their range."""
    return int(max(min(prices.bound, sum(problem.weight)), 0))


@kernel
def payments(problem: Problem, prices: Prices, unit: int) -> Floats:
    """What each job pays for its time, times `unit`; at most its weight unless it is required."""
    paid = np.empty(len(problem.weight))
    for job, weight in enumerate(problem.weight):
        paid[job] = max(weight - prices.surplus[job], 0) * unit
    return paid


@kernel
def preemptive_bound(problem: Problem, budget: Budget) -> int:
    """The preemptive bound on values, rounded down."""
    return whole_bound(problem, preemptive_prices(problem, budget))


@kernel
def _moments(problem: Problem, by_due: Ints) -> tuple[Ints, Ints, Ints]:
    """All releases and due dates in order, and where each window opens and closes among them."""
    count = len(by_due)
    moments = np.empty(2 * count, np.int64)
    opens, closes = np.empty(count, np.int64), np.empty(count, np.int64)
    opened = 0
    for closed, window in enumerate(by_due):
        while opened < count and problem.release[opened] < problem.due[window]:
            opens[opened] = opened + closed
            moments[opened + closed] = problem.release[opened]
            opened += 1
        closes[window] = opened + closed
        moments[opened + closed] = problem.due[window]
    return moments, opens, closes


@kernel
def _densities(problem: Problem) -> Floats:
    """Weight per unit of time; infinite where a window must be used, and in one extra place."""
    choices = np.zeros(len(problem.weight), np.int64)
    for job in problem.job:
        choices[job] += 1
    density = np.full(len(problem.job) + 1, np.inf)
    for window, job in enumerate(problem.job):
        if not problem.required[job] or choices[job] > 1:
            density[window] = problem.weight[job] / problem.duration[window]
    return density


@kernel
def _shed_overloads(
    problem: Problem, by_due: Ints, opens: Ints, closes: Ints, price: Floats, budget: Budget
) -> Ints:
    """Add windows by due date; while a period is overloaded, shed its least dense work.

    The amounts that fit form a polymatroid, so this exchange is optimal. Time in a period that
    sheds work is worth at least that work's density. A tree over the releases holds, for each
    range, its work, the earliest that this can end, and its least dense window. Returns no
    amounts if the required jobs alone overload a period.
    """
    count, leaves = len(by_due), 1
    while leaves < count:
        leaves *= 2
    density = _densities(problem)
    work, end = np.zeros(2 * leaves, np.int64), np.full(2 * leaves, _NEVER)
    cheapest = np.full(2 * leaves, count)
    for added in by_due:
        due, window, amount = problem.due[added], added, problem.duration[added]
        while not out_of_time(budget):
            budget[WORK] += 150
            node = leaves + window
            work[node] = amount
            end[node] = problem.release[window] + amount if amount else _NEVER
            cheapest[node] = window if amount else count
            while node > 1:
                node >>= 1
                left, right = 2 * node, 2 * node + 1
                work[node] = work[left] + work[right]
                end[node] = max(end[left] + work[right], end[right])
                first, second = cheapest[left], cheapest[right]
                cheapest[node] = first if density[first] < density[second] else second
            if end[1] <= due:
                break
            later, window = 0, count
            while node < leaves:
                node = 2 * node + 1
                if end[node] + later <= due:
                    later += work[node]
                    if density[cheapest[node]] < density[window]:
                        window = cheapest[node]
                    node -= 1
            if density[cheapest[node]] < density[window]:
                window = cheapest[node]
            if window == count:
                return work[:0]
            _raise(price, opens[node - leaves], closes[added], density[window])
            amount = max(work[leaves + window] - (end[node] + later - due), 0)
    return work[leaves : leaves + count]


@leaf
def _raise(tree: Floats, first: int, stop: int, price: float) -> None:
    """Note that the periods from `first` up to `stop` cost at least `price`."""
    first, stop = first + len(tree) // 2, stop + len(tree) // 2
    while first < stop:
        if first & 1:
            tree[first] = max(tree[first], price)
        if stop & 1:
            tree[stop - 1] = max(tree[stop - 1], price)
        first, stop = (first + 1) >> 1, stop >> 1


@leaf
def _settle(tree: Floats) -> None:
    """Turn the notes into each period's price in the leaves, with the lowest in each parent."""
    for node in range(2, len(tree)):
        tree[node] = max(tree[node], tree[node >> 1])
    for node in range(len(tree) // 2 - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])


@leaf
def _lowest(tree: Floats, first: int, stop: int) -> float:
    """The lowest price of the periods from `first` up to `stop`."""
    first, stop, lowest = first + len(tree) // 2, stop + len(tree) // 2, np.inf
    while first < stop:
        if first & 1:
            lowest = min(lowest, tree[first])
        if stop & 1:
            lowest = min(lowest, tree[stop - 1])
        first, stop = (first + 1) >> 1, stop >> 1
    return lowest
