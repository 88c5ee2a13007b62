"""Keeps an order of jobs, with the front after each of its prefixes and suffixes."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.schedule import advance
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.runtime.jit import inlined, leaf


class Sequence(NamedTuple):
    """Its first `length` places are in use; functions take the length beside it."""

    line: Times
    order: Ints
    fronts: Times
    """`[side, jobs, machine]`: the front after so many jobs from that side."""


def sequence_of(line: Times, order: Ints, length: int, budget: Budget) -> Sequence:
    """The first `length` jobs of an order of them all."""
    _, jobs, machines = line.shape
    sequence = Sequence(line, order.copy(), np.zeros((2, jobs + 1, machines), line.dtype))
    refresh(sequence, length, 0, 0, budget)
    return sequence


@inlined
def job_at(sequence: Sequence, length: int, side: int, place: int) -> int:
    """The job that has `place` others before it, counted from this side."""
    return int(sequence.order[length - 1 - place if side else place])


@inlined
def span(sequence: Sequence, length: int) -> int:
    """The makespan of the first `length` jobs."""
    return int(np.int64(sequence.fronts[0, length, -1]))


@leaf
def refresh(sequence: Sequence, length: int, prefix: int, suffix: int, budget: Budget) -> None:
    """Renew the fronts, but for the first `prefix` and last `suffix` jobs, which are unchanged."""
    for side in range(2):
        fronts, times = sequence.fronts[side], sequence.line[side]
        for place in range(suffix if side else prefix, length):
            advance(fronts[place], times[job_at(sequence, length, side, place)], fronts[place + 1])
    budget[WORK] += (2 * length - prefix - suffix) * (sequence.line.shape[2] + 4) * 3 // 4


@leaf
def move(order: Ints, source: int, target: int) -> None:
    """Move the job at the place `source` to the place `target`."""
    job, step = order[source], 1 if target > source else -1
    for place in range(source, target, step):
        order[place] = order[place + step]
    order[target] = job


@leaf
def copy(source: Sequence, target: Sequence) -> None:
    """Make one sequence the same as another."""
    for place in range(len(source.order)):
        target.order[place] = source.order[place]
    for at in range(source.fronts.size):
        target.fronts.flat[at] = source.fronts.flat[at]
