"""A lower bound on weighted lateness, from prices on the machines' time.

Whatever the prices, a schedule pays for no more time than the machines have. So it costs at least
what each job pays on its own, in lateness and for its time, less the price of all the time there
is (Fisher, 1973). Set-ups are left out, and predecessors only delay a job's release.
"""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from tardy_core.arranging.problem import Problem, arcs_of, moment_of, period_of, work_at
from tardy_core.arrays import Floats, Ints
from tardy_core.model.instance import ANY
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.sorting import bisect_left
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import eligible

_BUCKETS = 256
"""The schedule's span is priced in about so many equal parts, which downtime and pauses cut."""
_WORK_A_STEP = 12
_FIRST_STEP, _LEAST_STEP, _LONGER, _SHORTER, _PATIENCE = 0.1, 1e-5, 1.1, 0.66, 20
_SMOOTHING = 0.05
"""Each new subgradient's share in the direction, as in the volume algorithm."""
ROUNDING = 1e-11
"""This share of the amounts that are added up is taken off a bound, for the floats' errors."""


class Prices(NamedTuple):
    """A price a tick, for each pool of machines and each bucket between two `edges`."""

    edges: Ints
    pool: Ints
    """For each machine. Machines share a pool only if every job may run on all of them."""
    capacity: Floats
    price: Floats
    paid: Floats
    """The price of all the ticks before each edge."""
    ready: Ints
    """For each job, a moment before which its predecessors cannot be done."""


class Relaxation:
    """Raises the `bound` by subgradient steps, and keeps the `prices` that gave it."""

    def __init__(self, problem: Problem, last_end: int) -> None:
        self.problem, self.prices, self.bound = problem, _no_prices(problem, last_end), 0.0
        self.step, self._direction = _FIRST_STEP, np.zeros_like(self.prices.price)

    @property
    def converged(self) -> bool:
        """Whether more steps would be in vain."""
        return self.step < _LEAST_STEP

    def improve(self, target: float, work: int, budget: Budget) -> None:
        """Go on for about so much work; `target` is the cost of some schedule."""
        state = self.problem, self.prices, self._direction
        self.bound, self.step = _ascend(*state, target, self.step, work, budget)


def _no_prices(problem: Problem, last_end: int) -> Prices:
    machines, clocks = problem.machines, problem.clocks
    cuts = np.unique(np.r_[machines.stop_start, machines.stop_end, clocks.elapsed])
    cuts = cuts[(cuts > 0) & (cuts < last_end)]
    even = np.arange(0, last_end + 1, max(last_end // _BUCKETS, 1))
    edges = np.unique(np.r_[even, last_end + 1, cuts[: len(cuts) * (len(cuts) <= _BUCKETS)]])
    shared = not clocks.differ and (problem.windows["machine"] == ANY).all()
    pool = np.arange(len(machines.each)) * (not shared)
    capacity = np.zeros((pool[-1] + 1, len(edges) - 1))
    for machine, own in enumerate(machines.each):
        stops, times = slice(own["first_stop"], own["last_stop"]), edges.clip(own["free"])
        start, end = machines.stop_start[stops], machines.stop_end[stops]
        passed = np.searchsorted(end, times)
        down = np.r_[0, np.cumsum(end - start)][passed] + (
            times - np.r_[start, FOREVER][passed]
        ).clip(0)
        capacity[pool[machine]] += np.diff(times - down)
    paid = np.zeros((len(capacity), len(edges)))
    return Prices(edges, pool, capacity, np.zeros_like(capacity), paid, _ready_moments(problem))


@kernel
def _ready_moments(problem: Problem) -> Ints:
    jobs, clocks = len(problem.first) - 1, problem.clocks
    ready = np.full(jobs, -FOREVER)
    for job in range(jobs):
        done = FOREVER
        for window in problem.windows[problem.first[job] : problem.first[job + 1]]:
            for machine in eligible(window["machine"], len(problem.machines.each)):
                end = _earliest_end(problem, window, machine, ready[job])
                done = min(done, moment_of(clocks, period_of(clocks, machine, end), end))
        for arc in arcs_of(problem.successors, job):
            ready[problem.successors.job[arc]] = max(ready[problem.successors.job[arc]], done)
    return ready


@leaf
def _earliest_end(problem: Problem, window: Any, machine: int, ready: int) -> int:
    start = window["release"]
    if ready > -FOREVER:
        start = max(start, work_at(problem.clocks, machine, ready))
    if window["duration"]:
        start = max(start, problem.machines.each[machine]["free"])
    return int(start + window["duration"])


@kernel
def _ascend(
    problem: Problem,
    prices: Prices,
    direction: Floats,
    target: float,
    step: float,
    work: int,
    budget: Budget,
) -> tuple[float, float]:
    """The best bound that is found, whose prices are left in place, and the next step's size."""
    best, bound, failures, until = prices.price.copy(), -inf, 0, budget[WORK] + work
    excess, widths = np.empty_like(best), prices.edges[1:] - prices.edges[:-1]
    while bound == -inf or not (spent(budget, until) or step < _LEAST_STEP or bound > target - 1):
        value, norm = _relaxed(problem, prices, excess, budget), 0.0
        if value > bound:
            step, failures = min(step * _LONGER, 2.0), 0
        elif failures == _PATIENCE:
            step, failures = step * _SHORTER, 0
        for pool in range(len(best)):
            for bucket, width in enumerate(widths):
                if value > bound:
                    best[pool, bucket] = prices.price[pool, bucket]
                share = excess[pool, bucket] / width
                direction[pool, bucket] += _SMOOTHING * (share - direction[pool, bucket])
                if direction[pool, bucket] > 0 or best[pool, bucket] > 0:
                    norm += direction[pool, bucket] ** 2 * width
        bound, failures = max(bound, value), failures + 1
        length = step * (target - bound) / norm if norm else 0.0
        for pool in range(len(best)):
            for bucket in range(len(widths)):
                price = best[pool, bucket] + length * direction[pool, bucket]
                prices.price[pool, bucket] = min(max(price, 0), target)
    for pool in range(len(best)):
        for bucket in range(len(widths)):
            prices.price[pool, bucket] = best[pool, bucket]
    _add_up(prices)
    return bound, step


@leaf
def _relaxed(problem: Problem, prices: Prices, excess: Floats, budget: Budget) -> float:
    """The bound at these prices; `excess` gets the time that the jobs take beyond the capacity."""
    income, costs, edges = 0.0, 0.0, prices.edges
    _add_up(prices)
    for pool in range(len(excess)):
        for bucket in range(len(edges) - 1):
            income += prices.price[pool, bucket] * prices.capacity[pool, bucket]
            excess[pool, bucket] = -prices.capacity[pool, bucket]
    for job in range(len(prices.ready)):
        cost, pool, start, end = cheapest(problem, prices, job, 0, budget)
        costs += cost - ROUNDING * (cost + prices.paid[pool, -1])
        for bucket in range(
            bucket_of(edges, start), min(bucket_of(edges, end) + 1, len(edges) - 1)
        ):
            excess[pool, bucket] += min(end, edges[bucket + 1]) - max(start, edges[bucket])
    return costs - income * (1 + ROUNDING)


@leaf
def _add_up(prices: Prices) -> None:
    for pool in range(len(prices.price)):
        for bucket in range(len(prices.edges) - 1):
            width = prices.edges[bucket + 1] - prices.edges[bucket]
            prices.paid[pool, bucket + 1] = (
                prices.paid[pool, bucket] + prices.price[pool, bucket] * width
            )


@leaf
def cheapest(
    problem: Problem, prices: Prices, job: int, first: int, budget: Budget
) -> tuple[float, int, int, int]:
    """The least that a job pays if it starts from `first` on, with that pool, start and end.

    Between the ends at which it starts or ends on an edge, or is just on time, the price of its
    time is linear. So is its lateness, but for pauses, which only add to it and are left out till
    the next.
    """
    edges, clocks, best = prices.edges, problem.clocks, (inf, 0, 0, 0)
    for index in range(problem.first[job], problem.first[job + 1]):
        window = problem.windows[index]
        duration, due, machines = (
            window["duration"],
            window["due"],
            eligible(window["machine"], len(prices.pool)),
        )
        for machine in machines:
            end = _earliest_end(problem, window, machine, prices.ready[job])
            if len(prices.price) < len(prices.pool):
                if machine:
                    break
                for other in machines:
                    end = min(end, _earliest_end(problem, window, other, prices.ready[job]))
            end, pool = max(end, (first + duration) * (duration > 0)), prices.pool[machine]
            low, high, period = (
                bucket_of(edges, end - duration),
                bucket_of(edges, end),
                period_of(clocks, machine, end),
            )
            lateness = (moment_of(clocks, period, end) - window["due_moment"]) * (end > due)
            while end <= window["deadline"] and window["rate"] * lateness < best[0]:
                budget[WORK] += _WORK_A_STEP
                paid = paid_until(prices, pool, high, end) - paid_until(
                    prices, pool, low, end - duration
                )
                if window["rate"] * lateness + paid < best[0]:
                    best = window["rate"] * lateness + paid, pool, end - duration, end
                if low == len(edges) - 1 or end == window["deadline"]:
                    break
                following = min(
                    edges[low + 1] + duration, window["deadline"], due if end < due else FOREVER
                )
                following = min(following, edges[high + 1] if high < len(edges) - 1 else FOREVER)
                while clocks.elapsed[period + 1] <= end:
                    period += 1
                lateness = (moment_of(clocks, period, following) - window["due_moment"]) * (
                    following > due
                )
                end, low = following, low + (following - duration == edges[low + 1])
                high += high < len(edges) - 1 and end == edges[high + 1]
    return best


@inlined
def paid_until(prices: Prices, pool: int, bucket: int, time: int) -> float:
    """The price of all the ticks before a time, which lies in this bucket, or past the last."""
    price = prices.price[pool, bucket] if bucket < len(prices.edges) - 1 else 0.0
    return float(prices.paid[pool, bucket] + price * (time - prices.edges[bucket]))


@leaf
def bucket_of(edges: Ints, time: int) -> int:
    """The bucket that a time lies in; the one past the last is free."""
    return bisect_left(edges, time + 1) - 1
