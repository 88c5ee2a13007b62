"""Finds the most profitable path through the occurrences, which may take a job more than once.

Time is rounded down to a grid. Rounding a start and a duration down never passes the rounded
end, so every sequence is still a path, whatever the grid: a coarse one only weakens the bound.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.simd import LANES, broadcast, load, store
from tardy_core.single.exact.occurrences import Occurrences

Values = NDArray[np.int32]
TOO_LARGE = 2**30
"""Profits are below this, so that sums fit 32 bits. A sweep that gives up has this as its best."""


class Cells(NamedTuple):
    """The occurrences on a grid."""

    job: Ints
    first: Ints
    last: Ints
    length: Ints
    floor: Ints
    """The least `first` from each occurrence on: being free before then gains nothing."""


class Sweep(NamedTuple):
    """A backward pass, with what is needed to undo it one occurrence at a time."""

    best: Values
    """For each time, the best profit from then on."""
    log: Values
    """For each occurrence, the range of `best` that it changed or read, as it was before."""
    changed_from: Ints
    origin: Ints
    """For each occurrence, where in `log` time 0 would be."""


@kernel
def cells_of(occurrences: Occurrences, grid: int) -> Cells:
    """Round the occurrences down to multiples of `grid`."""
    count = len(occurrences)
    job, length = np.empty(count, np.int64), np.empty(count, np.int64)
    first, last = np.empty(count, np.int64), np.empty(count, np.int64)
    floor = np.zeros(count + 1, np.int64)
    for index, each in enumerate(occurrences):
        job[index], length[index] = each["job"], each["duration"] // grid
        first[index], last[index] = each["earliest"] // grid, each["latest"] // grid
        floor[count] = max(floor[count], last[index] + length[index] + 1)
    for index in range(count - 1, -1, -1):
        floor[index] = min(floor[index + 1], first[index])
    return Cells(job, first, last, length, floor)


@kernel
def mirrored_cells(cells: Cells) -> Cells:
    """The same cells with time running backwards."""
    count, horizon = len(cells.job), cells.floor[-1]
    first, last = np.empty(count, np.int64), np.empty(count, np.int64)
    floor = np.full(count + 1, horizon)
    for index in range(count):
        first[-1 - index] = horizon - cells.last[index] - cells.length[index]
        last[-1 - index] = horizon - cells.first[index] - cells.length[index]
        floor[-2 - index] = min(floor[-1 - index], first[-1 - index])
    return Cells(cells.job[::-1].copy(), first, last, cells.length[::-1].copy(), floor)


@leaf
def size_of(cells: Cells) -> int:
    """About how many values a sweep handles."""
    size = cells.floor[-1] - cells.floor[0] + 1
    for index in range(len(cells.job)):
        size += cells.last[index] - cells.first[index] + 2 * (cells.length[index] + LANES)
    return int(size)


@kernel
def new_sweep(cells: Cells, room: int) -> Sweep:
    """Space for a sweep whose log holds `room` values."""
    best, origin = np.empty(cells.floor[-1] + 3 * LANES, np.int32), np.empty_like(cells.job)
    return Sweep(best, np.empty(room, np.int32), np.empty_like(origin), origin)


@kernel
def swept(cells: Cells, profit: Ints, sweep: Sweep, budget: Budget) -> Sweep:
    """Run the backward pass in `sweep`, or in a larger one if its log is too short."""
    while not _sweep_back(cells, profit, sweep, budget):
        sweep = new_sweep(cells, 2 * len(sweep.log))
    return sweep


@leaf
def _sweep_back(cells: Cells, profit: Ints, sweep: Sweep, budget: Budget) -> bool:
    best, log, used = sweep.best, sweep.log, 0
    best[cells.floor[-1]] = 0
    for index in range(len(cells.job) - 1, -1, -1):
        first, last, length = cells.first[index], cells.last[index], cells.length[index]
        floor, old_floor = cells.floor[index], cells.floor[index + 1]
        idle = best[old_floor]
        if idle >= TOO_LARGE or out_of_time(budget):
            best[cells.floor[0]] = TOO_LARGE
            break
        for time in range(np.uint64(floor), np.uint64(old_floor)):
            best[time] = idle
        gain = profit[cells.job[index]]
        waited, changed = gain + best[first + length], first
        while changed - LANES >= floor and best[changed - LANES] < waited:
            changed -= LANES
        changed = max(changed - LANES, floor)
        budget[WORK] += 30 + (last - changed + length) // 4
        origin = used - changed
        used = origin + last + length + 1
        if used + 2 * LANES > len(log):
            return False
        sweep.changed_from[index], sweep.origin[index] = changed, origin
        _step(best, log, origin, changed, first, last, length, gain)
    return True


@leaf
def _step(
    best: Values,
    log: Values,
    origin: int,
    changed: int,
    first: int,
    last: int,
    length: int,
    gain: int,
) -> None:
    """Log `best`, then let each time skip the occurrence or take it, waiting for it if need be."""
    for time in range(changed, last + max(length, LANES) + 1, LANES):
        store(log, origin + time, load(best, time))
    waited = broadcast(best, gain + best[first + length])
    for time in range(changed, first, LANES):
        store(best, time, max(load(best, time), waited))
    for time in range(first, last + 1, LANES):
        taken = load(log, origin + time + length) + broadcast(best, gain)
        store(best, time, max(load(log, origin + time), taken))
    store(best, last + 1, load(log, origin + last + 1))


@leaf
def count_uses(cells: Cells, profit: Ints, sweep: Sweep, uses: Floats) -> None:
    """Fill `uses` with how often the best path takes each job."""
    time = cells.floor[0]
    left = np.int64(sweep.best[time])
    uses[:] = 0
    for index in range(len(cells.job)):
        time = max(time, cells.floor[index])
        changed = sweep.changed_from[index] <= time <= cells.last[index]
        if changed and sweep.log[sweep.origin[index] + time] < left:
            left -= profit[cells.job[index]]
            time = max(time, cells.first[index]) + cells.length[index]
            uses[cells.job[index]] += 1


@leaf
def undo(cells: Cells, sweep: Sweep, index: int) -> None:
    """Take occurrence `index`, the first that is left, out of `sweep.best`."""
    changed = sweep.changed_from[index]
    before, after = sweep.log[sweep.origin[index] + changed :], sweep.best[changed:]
    for time in range(cells.last[index] + 1 - changed):
        after[time] = before[time]


@kernel
def drop_hopeless(
    occurrences: Occurrences,
    grid: int,
    cells: Cells,
    profit: Ints,
    sweep: Sweep,
    needed: int,
    budget: Budget,
) -> None:
    """Keep only the starts at which a path through an occurrence makes the `needed` profit."""
    mirror, count = mirrored_cells(cells), len(occurrences)
    ahead = swept(mirror, profit, new_sweep(mirror, len(sweep.log)), budget)
    if ahead.best[mirror.floor[0]] >= TOO_LARGE:
        return
    for index, each in enumerate(occurrences):
        first, last = cells.first[index], cells.last[index]
        missing = needed - profit[each["job"]]
        after = sweep.origin[index] + cells.length[index]
        before = ahead.origin[count - 1 - index] + cells.floor[-1]
        while first <= last and sweep.log[after + first] + ahead.log[before - first] < missing:
            first += 1
        while first < last and sweep.log[after + last] + ahead.log[before - last] < missing:
            last -= 1
        each["earliest"] = max(each["earliest"], first * grid)
        each["latest"] = min(each["latest"], last * grid + grid - 1)
