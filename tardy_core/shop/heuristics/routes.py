"""Each machine's jobs in order, kept so that a place for another is tested in constant time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.sorting import argsort
from tardy_core.shop.machines import FOREVER, Machines, earliest_end, latest_start, setup
from tardy_core.shop.problem import Problem, Schedule, empty_schedule

_FIELDS = ("window", "job", "family", "release", "duration", "due", "end", "latest")
SLOT = np.dtype([(name, np.int64) for name in _FIELDS])
"""A job in a route: its earliest `end`, and the `latest` start that keeps the rest on time."""

Route = NDArray[Any]


class Routes(NamedTuple):
    """A machine's jobs are in `slots[machine]`, from 1 to its `size`.

    The slots before and after them hold the state that the machine starts in, and must end in.
    """

    slots: NDArray[Any]
    size: Ints


@kernel
def routes_of(problem: Problem, schedule: Schedule, room: int) -> Routes:
    """The schedule's routes, with `room` for more jobs beyond the longest."""
    machines = problem.machines
    count = len(machines.each)
    sizes = np.zeros(count, np.int64)
    for job, window in enumerate(schedule.window):
        sizes[max(schedule.machine[job], 0)] += window >= 0
    routes = Routes(np.empty((count, max(sizes) + room + 2), SLOT), np.zeros(count, np.int64))
    for job in argsort(schedule.start):
        if schedule.window[job] >= 0:
            machine = schedule.machine[job]
            routes.size[machine] += 1
            _fill(routes.slots[machine], routes.size[machine], problem, schedule.window[job])
    for machine, own in enumerate(machines.each):
        first, last = routes.slots[machine, 0], routes.slots[machine, routes.size[machine] + 1]
        first["family"], first["end"], first["latest"] = own["family"], own["free"], -FOREVER
        last["family"], last["end"], last["latest"] = own["next_family"], FOREVER, own["needed"]
        last["release"] = 0
        retime(machines, routes, machine, 1, routes.size[machine] + 1)
    return routes


@kernel
def schedule_of(routes: Routes, jobs: int) -> Schedule:
    """The routes' schedule, in which no job waits longer than it must."""
    found = empty_schedule(jobs)
    for machine, size in enumerate(routes.size):
        for slot in routes.slots[machine, 1 : size + 1]:
            found.window[slot["job"]], found.machine[slot["job"]] = slot["window"], machine
            found.start[slot["job"]] = slot["end"] - slot["duration"]
    return found


@inlined
def retime(machines: Machines, routes: Routes, machine: int, first: int, stop: int) -> bool:
    """Update ends and latest starts after a change to the slots from `first` up to `stop`.

    Returns whether all are on time, which taking a shortcut out can undo.
    """
    route, size = routes.slots[machine], routes.size[machine]
    for position in range(first, size + 1):
        before, slot = route[np.uint64(position - 1)], route[np.uint64(position)]
        pause = setup(machines, machine, before["family"], slot["family"])
        end = earliest_end(
            machines, machine, before["end"], pause, slot["release"], slot["duration"]
        )
        if position >= stop and end == slot["end"]:
            break
        slot["end"] = end
    for position in range(stop - 1, 0, -1):
        slot, after = route[np.uint64(position)], route[np.uint64(position + 1)]
        pause = setup(machines, machine, slot["family"], after["family"])
        end = min(latest_start(machines, machine, after["latest"], pause), slot["due"])
        latest = latest_start(machines, machine, end, slot["duration"])
        if position < first and latest == slot["latest"]:
            break
        slot["latest"] = latest
    before, after = route[stop - 1], route[stop]
    pause = setup(machines, machine, before["family"], after["family"])
    return bool(before["end"] <= latest_start(machines, machine, after["latest"], pause))


@inlined
def insert(
    problem: Problem, routes: Routes, machine: int, position: int, window: int, budget: Budget
) -> None:
    """Put a window's job in at `position`, where it fits."""
    route = routes.slots[machine]
    routes.size[machine] += 1
    for moved in range(routes.size[machine], position - 1, -1):
        route[np.uint64(moved + 1)] = route[np.uint64(moved)]
    _fill(route, position, problem, window)
    budget[WORK] += 30 + 2 * routes.size[machine]
    retime(problem.machines, routes, machine, position, position + 1)


@inlined
def remove(machines: Machines, routes: Routes, machine: int, first: int, stop: int) -> bool:
    """Take out the slots from `first` up to `stop`; return whether the rest are still on time."""
    route, count = routes.slots[machine], stop - first
    for moved in range(stop, routes.size[machine] + 2):
        route[np.uint64(moved - count)] = route[np.uint64(moved)]
    routes.size[machine] -= count
    return retime(machines, routes, machine, first, first)


@inlined
def first_place(route: Route, size: int, end: int) -> int:
    """The first position whose job can wait until `end`; the last if none can."""
    position, count = 1, size + 1
    while count > 1:
        half = count >> 1
        position += half * (route[np.uint64(position + half - 1)]["latest"] < end)
        count -= half
    return position


@leaf
def copy_route(source: Routes, target: Routes, machine: int) -> None:
    """Make one machine's route in `target` the same as in `source`."""
    old, new = source.slots[machine], target.slots[machine]
    target.size[machine] = source.size[machine]
    for position in range(np.uint64(source.size[machine] + 2)):
        new[position] = old[position]


@inlined
def _fill(route: Route, position: int, problem: Problem, window: int) -> None:
    slot, own = route[position], problem.windows[window]
    slot["window"], slot["job"], slot["family"] = window, own["job"], own["family"]
    slot["release"], slot["duration"], slot["due"] = own["release"], own["duration"], own["due"]
