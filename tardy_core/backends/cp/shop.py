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
from tardy_core.model.precedence import topological_order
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
    machine: list[int]
    """For each interval, a machine that may run it."""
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
    needed = np.full(len(instance), -1)
    if len(instance.after):
        windows, needed = _with_precedences(instance, windows, pools, horizon - origin)
    rows, machine, intervals = _instants(instance, windows, needed, origin)
    resources = []
    for pool in pools:
        kept, own, setups = _on_pool(instance, windows, pool, needed)
        own = [each._replace(pauses=_pauses(instance, pool.machines[0], origin)) for each in own]
        machine += [pool.machines[0]] * len(kept)
        indices = list(range(len(rows), len(rows) + len(kept)))
        resources.append(Resource(indices, len(pool.machines), pool.downtime, setups, pool.free))
        rows += kept.tolist()
        intervals += own
    # CP-SAT proves many times sooner with its variables in order of job than of machine.
    order = np.lexsort((np.array(rows), job[rows]))
    rows, intervals = [rows[index] for index in order], [intervals[index] for index in order]
    moved, machine = np.argsort(order), [machine[index] for index in order]
    resources = [each._replace(intervals=moved[each.intervals].tolist()) for each in resources]
    jobs = jobs_of(job[rows].tolist(), instance.weight, instance.required)
    position = {each: index for index, each in enumerate(dict.fromkeys(job[rows].tolist()))}
    for each, predecessor in np.unique(instance.after, axis=0).tolist():
        if each in position:
            own_job = jobs[position[each]]
            before = (*own_job.predecessors, position.get(predecessor, -1))
            jobs[position[each]] = own_job._replace(predecessors=before)
    machines = [pool.machines for pool in pools]
    return ShopModel(IntervalModel(intervals, jobs, resources), rows, machine, machines, origin)


def answer_of(instance: Instance, shop: ShopModel, starts: dict[int, int]) -> Answer:
    """The intervals taken. In a pool, each in turn goes to the machine that was free first."""
    start, window = np.zeros(len(instance), np.int64), np.full(len(instance), -1, np.int64)
    owner = instance.windows.job[shop.rows]
    for index, time in starts.items():
        start[owner[index]], window[owner[index]] = time + shop.origin, shop.rows[index]
    machine = np.zeros_like(window)
    machine[owner[list(starts)]] = [shop.machine[index] for index in starts]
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
    rest = instance.pauses[:, 2].sum() * (len(instance.after) > 0)  # Clocks differ by no more.
    last += rest
    settled = np.r_[begins, instance.downtime[instance.downtime[:, 1] < last, 2]].max()
    work = duration.sum() + len(instance) * (instance.setups.max(initial=0) + rest)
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
        key = (
            machine
            if has_setups or len(instance.pauses) or machine in tied[lasting]
            else (free, *downtime)
        )
        rows = np.flatnonzero(lasting & ((tied == ANY) | (tied == machine)))
        pool = Pool([], rows, downtime, family, free - origin)
        pools.setdefault(key, pool).machines.append(machine)
    return list(pools.values())


def _with_precedences(
    instance: Instance, windows: Windows, pools: list[Pool], span: int
) -> tuple[Windows, Ints]:
    """The windows that the precedences leave, and until when a successor may need each job.

    Where the machines' clocks differ or a late job could be a shortcut, it may be needed to the
    end.
    """
    job, release, duration, due = windows
    count, arcs = len(instance), instance.after.tolist()
    needed, wanted = np.full(count, -1), (instance.weight > 0) | instance.required
    due = np.where(wanted[job], due, -1)
    setups = np.array(instance.setups, ndmin=3)[: len(instance.setups) * instance.setups.any()]
    stopped = any(pool.downtime for pool in pools)
    longest = max((_longest_shortcuts(table, stopped).max() for table in setups), default=0)
    if len(instance.pauses) or ((duration > 0) & (duration < longest)).any():
        needed[instance.after[:, 1]] = span
        return windows._replace(due=due), needed
    rank = np.argsort(topological_order(count, instance.after))
    own: list[list[int]] = [[] for _ in range(count)]
    for row, each in enumerate(job.tolist()):
        own[each].append(row)
    release, arcs = release.copy(), sorted(arcs, key=lambda arc: rank[arc[0]])
    for each, before in arcs:
        done = (release[own[before]] + duration[own[before]]).min()
        release[own[each]] = np.maximum(release[own[each]], done)
    for each, before in reversed(arcs):
        start = (np.maximum(due[own[each]], needed[each]) - duration[own[each]]).max()
        needed[before] = max(needed[before], start)
    return Windows(job, release, duration, due), needed


def _instants(
    instance: Instance, windows: Windows, needed: Ints, origin: int
) -> tuple[list[int], list[int], list[Interval]]:
    """The rows that take no time, with a machine and an interval for each of their clocks."""
    rows, machines, intervals, tied = [], [], [], instance.window_machine
    for row in np.flatnonzero(windows.duration == 0).tolist():
        job, release, _, due = (int(column[row]) for column in windows)
        latest = due if instance.required[job] else max(due, int(needed[job]))
        every = tied[row] == ANY and len(instance.pauses) > 0
        for machine in range(instance.machines) if every else [max(int(tied[row]), 0)]:
            if release <= latest:
                rows.append(row)
                machines.append(machine)
                intervals.append(
                    Interval(release, 0, due, latest, _pauses(instance, machine, origin))
                )
    return rows, machines, intervals


def _pauses(instance: Instance, machine: int, origin: int) -> tuple[tuple[int, int], ...]:
    own = instance.pauses[instance.pauses[:, 0] == machine, 1:].tolist()
    return tuple((time - origin, length) for time, length in own)


def _on_pool(
    instance: Instance, windows: Windows, pool: Pool, needed: Ints
) -> tuple[Ints, list[Interval], list[list[int]] | None]:
    """The pool's rows that can be of use, their intervals, and the set-ups between those.

    A job is of use to its successors until it is no longer `needed`.
    """
    job, release, duration, due = (column[pool.rows] for column in windows)
    release, optional = np.maximum(release, pool.free), ~instance.required[job]
    latest_end = np.where(optional, np.maximum(due, needed[job]), due)
    last = latest_end[release + duration <= latest_end].max(initial=0)
    setups = None
    if instance.setups.any():
        family = instance.family[job]
        table = instance.setup_times(pool.machines[0], np.r_[family, pool.family][:, None], family)
        if table.any():
            setups = np.minimum(table, last + 1)
            helps = duration < _longest_shortcuts(setups, bool(pool.downtime))
            latest_end = np.where(helps & optional, last, latest_end)
    kept = release + duration <= latest_end
    times = np.c_[release, duration, np.maximum(due, 0), latest_end][kept]
    intervals = [Interval(*each) for each in times.tolist()]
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
