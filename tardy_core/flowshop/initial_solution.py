"""Builds initial solutions: by NEH, and by beam search."""

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Ints
from tardy_core.flowshop.beam.search import beam_search
from tardy_core.flowshop.beam.subproblem import subproblem_of
from tardy_core.flowshop.iterated_greedy.insertion import insert_rest
from tardy_core.flowshop.iterated_greedy.sequence import sequence_of
from tardy_core.flowshop.parameters import EstimateParameters
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import Budget


def neh_order(line: Times, ceiling: int, budget: Budget) -> tuple[Ints, bool]:
    """Insert the jobs, longest first (Nawaz, Enscore and Ham); and whether that was finished.

    It stops once time is up or the makespan passes `ceiling`, and leaves the rest at the end.
    """
    longest_first = np.argsort(-line[0].sum(axis=1, dtype=np.int64), kind="stable")
    sequence = sequence_of(line, longest_first, 0, budget)
    return sequence.order, insert_rest(sequence, 0, ceiling, budget)


def beam_order(
    times: Ints,
    groups: int,
    target: int,
    limit: int,
    estimate: EstimateParameters,
    rng: Generator,
    budget: Budget,
) -> Ints:
    """The beam's order of all the jobs; empty if it finds none below `limit` in time.

    The beam is `groups` vectors wide, and ranks lower the nodes whose bound is past `target`.
    """
    fronts = np.zeros((2, times.shape[1]), np.int64)
    subproblem = subproblem_of(times, fronts, target, limit, estimate, rng)
    return beam_search(subproblem, groups, estimate, budget)
