"""Passes amounts along the precedences."""

import numpy as np

from tardy_core.arranging.problem import Problem, arcs_of
from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.jit import kernel


@kernel
def inherited(problem: Problem, own: Floats) -> Floats:
    """For each job, the most that it or any job after it has."""
    most = own.copy()
    for job in range(len(own) - 1, -1, -1):
        for arc in arcs_of(problem.successors, job):
            most[job] = max(most[job], most[problem.successors.job[arc]])
    return most


def work_before(problem: Problem, duration: Ints) -> Floats:
    """For each job, its duration, at least 1, and its share of those of the jobs before it."""
    return _added_up(problem, duration.astype(np.float64)).clip(1)


@kernel
def _added_up(problem: Problem, work: Floats) -> Floats:
    for job in range(len(work)):
        for arc in arcs_of(problem.predecessors, job):
            other = problem.predecessors.job[arc]
            work[job] += work[other] / len(arcs_of(problem.successors, other))
    return work
