"""Orders built from nothing: by NEH, and by the beam."""

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Ints
from tardy_core.flowshop.search.beam import fill
from tardy_core.flowshop.search.gap import gap_of
from tardy_core.flowshop.search.guide import Guide
from tardy_core.flowshop.search.insertion import insert_rest
from tardy_core.flowshop.search.line import Times
from tardy_core.flowshop.search.sequence import sequence_of
from tardy_core.search.meter import Meter


def neh_order(line: Times, ceiling: int, meter: Meter) -> tuple[Ints, bool]:
    """Insert the jobs, longest first (Nawaz, Enscore and Ham); and whether that was finished."""
    longest_first = np.argsort(-line[0].sum(axis=1, dtype=np.int64), kind="stable")
    sequence = sequence_of(line, longest_first, 0, meter)
    return sequence.order, insert_rest(sequence, 0, ceiling, meter)


def beam_order(
    times: Ints, groups: int, target: int, limit: int, guide: Guide, random: Generator, meter: Meter
) -> Ints:
    """The beam's order of all the jobs; empty if it finds none below `limit` in time."""
    fronts = np.zeros((2, times.shape[1]), np.int64)
    gap = gap_of(times, fronts, target, limit, guide, random)
    return fill(gap, groups, guide, meter)
