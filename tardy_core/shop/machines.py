"""The machines as the kernels see them, and when work fits between their periods of downtime."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Ints, merged, offsets_of
from tardy_core.model.instance import ANY, Instance
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.sorting import bisect_left

FOREVER = 2**61

_FIELDS = ("table", "first_stop", "last_stop", "free", "family", "needed", "next_family")
MACHINE = np.dtype([(name, np.int64) for name in _FIELDS])
"""Its `table` of set-ups, and its periods of downtime from `first_stop` up to `last_stop`. It is
`free` from some time, set up for `family`, and must be set up for `next_family` when `needed`."""


class Machines(NamedTuple):
    """The last row and column of each table of `setups` are zeros, and stand for no family."""

    each: NDArray[Any]
    setups: Ints
    stop_start: Ints
    stop_end: Ints


def machines_of(instance: Instance, origin: int) -> Machines:
    """The instance's machines, with times counted from `origin`."""
    families = instance.setups.shape[-1] if instance.setups.any() else 0
    tables = instance.setups.reshape(-1, families, families) if families else np.zeros((1, 0, 0))
    each = np.zeros(instance.machines, MACHINE)
    each["table"] = np.arange(len(each)) * (len(tables) > 1)
    each["needed"], each["family"], each["next_family"] = FOREVER, families, families
    machine, family, free = instance.initial_state.T
    each["free"][machine] = free - origin
    each["family"][machine] = np.where(family == ANY, families, np.minimum(family, families))
    stops = [np.empty((2, 0), np.int64)] * len(each)
    for machine in np.unique(instance.downtime[:, 0]):
        periods = instance.downtime[instance.downtime[:, 0] == machine, 1:] - origin
        stops[machine] = np.array(merged(*periods.T))
    offsets = offsets_of([periods.shape[1] for periods in stops])
    each["first_stop"], each["last_stop"] = offsets[:-1], offsets[1:]
    setups = np.zeros((len(tables), families + 1, families + 1), np.int64)
    setups[:, :-1, :-1] = tables
    return Machines(each, setups, *np.concatenate(stops, axis=1))


@inlined
def setup(machines: Machines, machine: int, before: int, after: int) -> int:
    """The set-up between two families."""
    table = machines.each[np.uint64(machine)]["table"]
    return int(machines.setups[np.uint64(table), np.uint64(before), np.uint64(after)])


@inlined
def earliest_start(machines: Machines, machine: int, time: int, length: int) -> int:
    """The first start from `time` on at which work of this length meets no downtime."""
    own = machines.each[np.uint64(machine)]
    if own["first_stop"] == own["last_stop"] or not length:
        return time
    stops = slice(own["first_stop"], own["last_stop"])
    return _after_stops(machines.stop_start[stops], machines.stop_end[stops], time, length)


@inlined
def latest_start(machines: Machines, machine: int, time: int, length: int) -> int:
    """The last start at which work of this length ends by `time` and meets no downtime."""
    own = machines.each[np.uint64(machine)]
    if own["first_stop"] == own["last_stop"] or not length:
        return time - length
    stops = slice(own["first_stop"], own["last_stop"])
    return _before_stops(machines.stop_start[stops], machines.stop_end[stops], time, length)


@inlined
def earliest_end(
    machines: Machines, machine: int, free: int, pause: int, release: int, duration: int
) -> int:
    """When a job is done at the earliest, after a set-up of `pause` from `free` on."""
    ready = earliest_start(machines, machine, free, pause) + pause
    return earliest_start(machines, machine, max(ready, release), duration) + duration


@leaf
def _after_stops(start: Ints, end: Ints, time: int, length: int) -> int:
    stop = bisect_left(end, time + 1)
    while stop < len(start) and start[stop] < time + length:
        time, stop = end[stop], stop + 1
    return time


@leaf
def _before_stops(start: Ints, end: Ints, time: int, length: int) -> int:
    stop = bisect_left(start, time) - 1
    while stop >= 0 and end[stop] > time - length:
        time, stop = start[stop], stop - 1
    return time - length
