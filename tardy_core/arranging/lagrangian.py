"""A lower bound on weighted lateness or on late weight, from prices on the machines' time.

Whatever the prices, a schedule pays for no more time than the machines have. So it costs at least
what each job pays on its own, in lateness and for its time, less the price of all the time there
is (Fisher, 1973). Set-ups are left out, and predecessors only narrow a job's windows.
"""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from tardy_core.arranging.problem import Problem, arcs_of, end_moment, moment_of, period_of, work_at
from tardy_core.arrays import Floats, Ints
from tardy_core.model.instance import ANY
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.sorting import bisect_left
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import eligible

_BUCKETS = 256
"""The schedule's span is priced in about so many equal parts, which downtime and pauses cut."""
_WORK_A_STEP, _WORK_A_JOB, _WORK_A_CALL = 12, 150, 20_000
_SHORTER, _PATIENCE, _LEAST_STEP = 0.66, 40, 1e-4
"""The step shrinks after so many without gain, until it is this share of the first."""
_SMOOTHING = 0.3
"""Each new subgradient's share in the direction."""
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
    owner: Ints
    forfeit: Floats
    """An owner may pay its forfeit in place of what its jobs would. A job with none is free."""


class Relaxation:
    """Raises the `bound` by subgradient steps, and keeps the `prices` that gave it.

    The prices begin at `price`, and at first change by about `step` at a time.
    """

    def __init__(
        self,
        problem: Problem,
        last_end: int,
        step: float,
        price: float = 0.0,
        owners: tuple[Ints, Floats] | None = None,
        buckets: int = _BUCKETS,
        patience: int = _PATIENCE,
    ) -> None:
        jobs = len(problem.first) - 1
        owners = owners or (np.arange(jobs), np.full(jobs, inf))
        self.problem, self.prices = problem, _no_prices(problem, last_end, owners, buckets)
        self.bound, self._step, self._least_step = 0.0, (step, 0), step * _LEAST_STEP
        self._trial = self.prices._replace(
            price=self.prices.price + price, paid=self.prices.paid.copy()
        )
        self._direction = np.zeros_like(self.prices.price)
        self._record, self._patience = -inf, patience

    @property
    def converged(self) -> bool:
        """Whether more steps would be in vain."""
        return self._step[0] <= self._least_step

    def improve(self, target: float, work: int, budget: Budget) -> None:
        """Go on for about so much work; `target` is the cost of some schedule."""
        until = budget[WORK] + work
        while not (self.converged or self.bound > target - 1):
            (step, failures), trial = self._step, self._trial
            tried = trial.price.copy()
            value = _step(self.problem, trial, self._direction, step, budget)
            if value > self.bound:
                self.bound, self.prices.price[:], self.prices.paid[:] = value, tried, trial.paid
            failures, self._record = (
                (failures + 1) * (value <= self._record),
                max(value, self._record),
            )
            self._step = (step * _SHORTER, 0) if failures == self._patience else (step, failures)
            budget[WORK] += _WORK_A_CALL
            if spent(budget, until):
                break


def _no_prices(
    problem: Problem, last_end: int, owners: tuple[Ints, Floats], buckets: int
) -> Prices:
    machines, clocks = problem.machines, problem.clocks
    cuts = np.unique(np.r_[machines.stop_start, machines.stop_end, clocks.elapsed])
    cuts = cuts[(cuts > 0) & (cuts < last_end)]
    even = np.arange(0, last_end + 1, max(last_end // buckets, 1))
    edges = np.unique(np.r_[even, last_end + 1, cuts[: len(cuts) * (len(cuts) <= buckets)]])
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
    return Prices(
        edges, pool, capacity, np.zeros_like(capacity), paid, ready_moments(problem), *owners
    )


@kernel
def ready_moments(problem: Problem) -> Ints:
    """For each job, a moment before which its predecessors cannot be done."""
    jobs, clocks = len(problem.first) - 1, problem.clocks
    ready = np.full(jobs, -FOREVER)
    for job in range(jobs):
        done = FOREVER
        for window in problem.windows[problem.first[job] : problem.first[job + 1]]:
            for machine in eligible(window["machine"], len(problem.machines.each)):
                end = _earliest_end(problem, window, machine, ready[job])
                done = min(done, end_moment(clocks, machine, end))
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
def _step(
    problem: Problem, prices: Prices, direction: Floats, step: float, budget: Budget
) -> float:
    """The bound at these prices, which then move on; `paid` stays as it was for them."""
    excess, widths = np.empty_like(direction), prices.edges[1:] - prices.edges[:-1]
    value, norm = _relaxed(problem, prices, excess, budget), 0.0
    for pool in range(len(direction)):
        for bucket, width in enumerate(widths):
            direction[pool, bucket] += _SMOOTHING * (
                excess[pool, bucket] / width - direction[pool, bucket]
            )
            if direction[pool, bucket] > 0 or prices.price[pool, bucket] > 0:
                norm += direction[pool, bucket] ** 2 * width
    length = step * (prices.edges[-1] * len(direction) / norm) ** 0.5 if norm else 0.0
    for pool in range(len(direction)):
        for bucket in range(len(widths)):
            price = prices.price[pool, bucket] + length * direction[pool, bucket]
            prices.price[pool, bucket] = max(price, 0)
    return value


@kernel
def _relaxed(problem: Problem, prices: Prices, excess: Floats, budget: Budget) -> float:
    """The bound at these prices; `excess` gets the time that the jobs take beyond the capacity."""
    income, costs, edges = 0.0, 0.0, prices.edges
    _add_up(prices)
    for pool in range(len(excess)):
        for bucket in range(len(edges) - 1):
            income += prices.price[pool, bucket] * prices.capacity[pool, bucket]
            excess[pool, bucket] = -prices.capacity[pool, bucket]
    owed, runs = owed_at(problem, prices, budget)
    for job, owner in enumerate(prices.owner):
        if owner == job:
            costs += min(owed[job], prices.forfeit[job]) * (1 - ROUNDING)
        if owner >= 0 and owed[owner] < prices.forfeit[owner]:
            pool, start, end = runs[job, 0], runs[job, 1], runs[job, 2]
            last = min(bucket_of(edges, end) + 1, len(edges) - 1)
            for bucket in range(bucket_of(edges, start), last):
                excess[pool, bucket] += min(end, edges[bucket + 1]) - max(start, edges[bucket])
    return costs - income * (1 + ROUNDING)


@kernel
def owed_at(problem: Problem, prices: Prices, budget: Budget) -> tuple[Floats, Ints]:
    """What each owner's jobs pay; and each job's pool, start and end."""
    owed, runs = np.zeros(len(prices.owner)), np.zeros((len(prices.owner), 3), np.int64)
    for job, owner in enumerate(prices.owner):
        if owner >= 0:
            cost, runs[job, 0], runs[job, 1], runs[job, 2] = cheapest(
                problem, prices, job, 0, budget
            )
            owed[owner] += cost - ROUNDING * prices.paid[runs[job, 0], -1]
            budget[WORK] += _WORK_A_JOB
    return owed, runs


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
