"""States a shop as the constraint model. As a check on the shop's solver, it uses none of it."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints, merged
from tardy_core.backends.cp.model import (
    MAX_INTERVALS,
    Interval,
    IntervalModel,
    Resource,
    check_size,
    check_span,
    jobs_of,
)
from tardy_core.model.instance import ANY, Instance, Windows
from tardy_core.model.result import Answer

MAX_PAIRS = 100_000
"""With set-ups, each ordered pair of windows on a machine is a variable."""


class Pool(NamedTuple):
    """Interchangeable machines, the `rows` of `instance.windows` that take time on them, and the
    `family` that they are set up for when they are `free`."""

    machines: list[int]
    rows: Ints
    downtime: list[tuple[int, int]]
    family: int
    free: int


class ShopModel(NamedTuple):
    """The model, and what it takes to read a solution of it."""

    model: IntervalModel
    rows: list[int]
    """For each interval, its row of `instance.windows`."""
    machines: list[list[int]]
    """For each resource."""
    origin: int


def formulate(instance: Instance) -> ShopModel:
    """Give each window an interval on each pool of machines that may run it."""
    job, release, duration, due = instance.windows
    check_size(len(job), MAX_INTERVALS, "windows")
    origin, horizon = _horizon(instance)
    check_span(horizon - origin)
    windows = Windows(job, release - origin, duration, np.minimum(due, horizon) - origin)
    pools = _pools(instance, origin, horizon - origin)
    size = sum(len(pool.rows) + len(pool.downtime) for pool in pools)
    check_size(size, MAX_INTERVALS, "windows and periods of downtime, counted on each machine")
    if instance.setups.any():
        pairs = sum(len(pool.rows) ** 2 for pool in pools)
        check_size(pairs, MAX_PAIRS, "pairs of windows on machines with set-ups")
    rows = np.flatnonzero((duration == 0) & (release <= due)).tolist()
    intervals = [Interval(time, 0, time, time) for time in windows.release[rows].tolist()]
    resources = []
    for pool in pools:
        kept, own, setups = _on_pool(instance, windows, pool)
        indices = list(range(len(rows), len(rows) + len(kept)))
        resources.append(Resource(indices, len(pool.machines), pool.downtime, setups, pool.free))
        rows += kept.tolist()
        intervals += own
    # CP-SAT proves many times sooner with its variables in order of job than of machine.
    order = np.lexsort((np.array(rows), job[rows]))
    rows, intervals = [rows[index] for index in order], [intervals[index] for index in order]
    moved = np.argsort(order)
    resources = [each._replace(intervals=moved[each.intervals].tolist()) for each in resources]
    jobs = jobs_of(job[rows].tolist(), instance.weight, instance.required)
    machines = [pool.machines for pool in pools]
    return ShopModel(IntervalModel(intervals, jobs, resources), rows, machines, origin)


def answer_of(instance: Instance, shop: ShopModel, starts: dict[int, int]) -> Answer:
    """The intervals taken. In a pool, each in turn goes to the machine that was free first."""
    start, window = np.zeros(len(instance), np.int64), np.full(len(instance), -1, np.int64)
    owner = instance.windows.job[shop.rows]
    for index, time in starts.items():
        start[owner[index]], window[owner[index]] = time + shop.origin, shop.rows[index]
    machine = np.maximum(instance.window_machine[window], 0)
    for resource, machines in zip(shop.model.resources, shop.machines, strict=True):
        free = dict.fromkeys(machines, 0)
        for index in sorted(starts.keys() & resource.intervals, key=starts.__getitem__):
            machine[owner[index]] = first = min(free, key=free.__getitem__)
            free[first] = starts[index] + shop.model.intervals[index].duration
    return Answer(start, window, machine=machine)


def _horizon(instance: Instance) -> tuple[int, int]:
    """The times between which the on-time jobs run, if nothing waits needlessly."""
    _, release, duration, due = instance.windows
    if not len(due):
        return 0, 0
    begins, last = np.r_[release, instance.initial_state[:, 2]], max(due.max(), release.max())
    settled = np.r_[begins, instance.downtime[instance.downtime[:, 1] < last, 2]].max()
    work = duration.sum() + len(instance) * instance.setups.max(initial=0)
    return int(begins.min()), int(min(last, settled + work))


def _pools(instance: Instance, origin: int, span: int) -> list[Pool]:
    """Machines are interchangeable if they have no set-ups or windows of their own, and are up
    at the same times."""
    tied, lasting = instance.window_machine, instance.windows.duration > 0
    states = {row[0]: row[1:] for row in instance.initial_state.tolist()}
    pools: dict[object, Pool] = {}
    has_setups = instance.setups.any()
    for machine in range(instance.machines):
        periods = instance.downtime[instance.downtime[:, 0] == machine, 1:] - origin
        opens, closes = merged(*periods.clip(0, span).T)
        downtime = list(zip(opens.tolist(), closes.tolist(), strict=True))
        family, free = states.get(machine, (ANY, origin))
        key = machine if has_setups or machine in tied[lasting] else (free, *downtime)
        rows = np.flatnonzero(lasting & ((tied == ANY) | (tied == machine)))
        pool = Pool([], rows, downtime, family, free - origin)
        pools.setdefault(key, pool).machines.append(machine)
    return list(pools.values())


def _on_pool(
    instance: Instance, windows: Windows, pool: Pool
) -> tuple[Ints, list[Interval], list[list[int]] | None]:
    """The pool's rows that can be of use, their intervals, and the set-ups between those."""
    job, release, duration, due = (column[pool.rows] for column in windows)
    release, latest_end = np.maximum(release, pool.free), due
    last = due[release + duration <= due].max(initial=0)
    setups = None
    if instance.setups.any():
        family = instance.family[job]
        table = instance.setup_times(pool.machines[0], np.r_[family, pool.family][:, None], family)
        if table.any():
            setups = np.minimum(table, last + 1)
            helps = duration < _longest_shortcuts(setups, bool(pool.downtime))
            latest_end = np.where(helps & ~instance.required[job], last, due)
    kept = release + duration <= latest_end
    times = np.c_[release, duration, np.maximum(due, 0), latest_end][kept]
    intervals = list(map(Interval._make, times.tolist()))
    if setups is None:
        return pool.rows[kept], intervals, None
    return pool.rows[kept], intervals, setups[np.ix_(np.r_[kept, True], kept)].tolist()


def _longest_shortcuts(setups: Ints, downtime: bool) -> Ints:
    """For each interval, the duration below which a schedule may need it even if it is late.

    Any other late job can be dropped, for the set-up between its neighbours fits in the time that
    it and its own two set-ups leave. Downtime may lie between those three, so then the set-up is
    only sure to fit in the longest of them.
    """
    longest = np.zeros(setups.shape[1], np.int64)
    for index in range(len(longest)):
        into, out = setups[:, index, None], setups[index]
        needed = setups * (setups > np.maximum(into, out)) if downtime else setups - into - out
        longest[index] = needed.max()
    return longest
