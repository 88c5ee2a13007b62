"""Orders built from nothing: by NEH, and by the beam."""

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Ints
from tardy_core.flowshop.beam.estimate import Guide
from tardy_core.flowshop.beam.search import fill
from tardy_core.flowshop.beam.subproblem import gap_of
from tardy_core.flowshop.iterated_greedy.insertion import insert_rest
from tardy_core.flowshop.iterated_greedy.sequence import sequence_of
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import Budget


def neh_order(line: Times, ceiling: int, budget: Budget) -> tuple[Ints, bool]:
    """Insert the jobs, longest first (Nawaz, Enscore and Ham); and whether that was finished."""
    longest_first = np.argsort(-line[0].sum(axis=1, dtype=np.int64), kind="stable")
    sequence = sequence_of(line, longest_first, 0, budget)
    return sequence.order, insert_rest(sequence, 0, ceiling, budget)


def beam_order(
    times: Ints,
    groups: int,
    target: int,
    limit: int,
    guide: Guide,
    random: Generator,
    budget: Budget,
) -> Ints:
    """The beam's order of all the jobs; empty if it finds none below `limit` in time."""
    fronts = np.zeros((2, times.shape[1]), np.int64)
    gap = gap_of(times, fronts, target, limit, guide, random)
    return fill(gap, groups, guide, budget)
