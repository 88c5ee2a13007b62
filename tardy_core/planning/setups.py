"""Finds the set-ups that a schedule needs."""

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.model.instance import Instance
from tardy_core.model.result import Result
from tardy_core.planning.sequences import by_machine, machines_of


def set_ups(instance: Instance, result: Result, kept: Flags) -> tuple[Ints, Ints]:
    """For each job that is `kept`, the length of its set-up, and the latest start for that."""
    start = result.start
    length, begin = np.zeros_like(start), start.copy()
    busy = np.flatnonzero(kept & (result.end > result.start))
    orders = by_machine(busy, result.machine, start, instance.machines)
    for machine, jobs in zip(machines_of(instance), orders, strict=True):
        length[jobs], begin[jobs] = machine.set_up(instance.family[jobs], start[jobs])
    return length, begin
