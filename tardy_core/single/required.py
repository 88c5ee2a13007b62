"""Puts the required jobs in sequence, or names a minimal set of them that clashes."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.errors import ClashError, UndecidedError
from tardy_core.runtime.budget import ENDLESS, Deadline
from tardy_core.single.exact.feasibility import FEASIBLE, INFEASIBLE, sequence_all
from tardy_core.single.initial_solution import initial_solution
from tardy_core.single.portfolio import Solver
from tardy_core.single.problem import Problem, restricted

_NODES_TIMES_JOBS, _EXTRA_NODES, _MOST_NODES = 2_000_000, 10, 5000
"""Carlier's search gets the first over the number of jobs, plus the second, up to the third."""


def required_sequence(problem: Problem, deadline: Deadline) -> Ints:
    """A sequence of just the required jobs."""
    jobs = np.flatnonzero(problem.required)
    if not len(jobs):
        return jobs
    if len(impossible := np.setdiff1d(jobs, problem.job)):
        raise ClashError(impossible[:1])
    try:
        return _sequence(problem, jobs, deadline)
    except ClashError as clash:
        test = partial(_sequence, problem, deadline=deadline)
        raise ClashError(minimal_clash(np.array(clash.jobs), test, deadline)) from None


def _sequence(problem: Problem, jobs: Ints, deadline: Deadline) -> Ints:
    """Carlier's search where each job has one window; the whole solver where that cannot tell."""
    chosen = np.flatnonzero(np.isin(problem.job, jobs))
    sub = restricted(problem, chosen, 0, ENDLESS)
    if len(chosen) == len(jobs):
        nodes = min(_NODES_TIMES_JOBS // (len(jobs) + 1) + _EXTRA_NODES, _MOST_NODES)
        verdict, order = sequence_all(sub.release, sub.duration, sub.due, nodes, deadline.budget())
        if verdict == FEASIBLE:
            return sub.source.take(order)
        if verdict == INFEASIBLE:
            raise ClashError(np.sort(problem.job[sub.source[order]]))
    counted = sub._replace(weight=np.ones_like(sub.weight), required=np.zeros_like(sub.required))
    solver = Solver(counted, initial_solution(counted, chosen[:0], deadline.budget()), deadline)
    solver.finish()
    if solver.value == len(jobs):
        return sub.source.take(solver.best)
    raise ClashError(jobs) if solver.bound < len(jobs) else UndecidedError()


def minimal_clash(jobs: Ints, test: Callable[[Ints], object], deadline: Deadline) -> Ints:
    """Drop jobs in ever smaller blocks, while `test` says that the rest clash and there is time."""
    block = len(jobs)
    with suppress(UndecidedError):
        while block > 1:
            block, position = max(min(block, len(jobs)) // 2, 1), 0
            while position < len(jobs) and not deadline.passed():
                rest = np.delete(jobs, slice(position, position + block))
                try:
                    test(rest)
                    position += block
                except ClashError:
                    jobs = rest
    return jobs
