"""The two ways to rebuild part of a sequence."""

import numpy as np
from numpy.random import Generator

from tardy_core.flowshop.search.beam import fill
from tardy_core.flowshop.search.descent import Scanner, descend
from tardy_core.flowshop.search.gap import gap_of
from tardy_core.flowshop.search.guide import Guide
from tardy_core.flowshop.search.insertion import insert_rest
from tardy_core.flowshop.search.sequence import Sequence, move, refresh, span
from tardy_core.jit import kernel
from tardy_core.search.meter import Meter


@kernel
def reinsert(
    sequence: Sequence, count: int, ceiling: int, scanner: Scanner, random: Generator, meter: Meter
) -> bool:
    """Iterated greedy's step: take out some jobs, improve the rest, and put each back at best.

    If this returns False, the sequence is spoilt.
    """
    length = prefix = suffix = len(sequence.order)
    for _ in range(min(count, length - 1)):
        place, length = int(random.random() * length), length - 1
        move(sequence.order, place, length)
        prefix, suffix = min(prefix, place), min(suffix, length - place)
    refresh(sequence, length, prefix, suffix, meter)
    descend(sequence, length, scanner, random, meter)
    return insert_rest(sequence, length, ceiling, meter)


@kernel
def reorder(
    sequence: Sequence,
    first: int,
    size: int,
    groups: int,
    target: int,
    limit: int,
    guide: Guide,
    random: Generator,
    meter: Meter,
) -> bool:
    """Have the beam reorder a window of jobs; return whether it found a makespan below `limit`."""
    (_, length, machines), jobs = sequence.line.shape, sequence.order[first : first + size].copy()
    durations, fronts = np.empty((size, machines), np.int64), np.empty((2, machines), np.int64)
    for machine in range(machines):
        fronts[0, machine] = sequence.fronts[0, first, machine]
        fronts[1, machine] = sequence.fronts[1, length - first - size, machine]
        for index in range(size):
            durations[index, machine] = sequence.line[0, jobs[index], machine]
    gap = gap_of(durations, fronts, target, limit, guide, random)
    order = fill(gap, groups, guide, meter)
    if not len(order):
        return False
    for index in range(size):
        sequence.order[first + index] = jobs[order[index]]
    refresh(sequence, length, first, length - first - size, meter)
    return span(sequence, length) < limit
