"""Puts the required jobs in sequence, or names a minimal set of them that clashes."""

from contextlib import suppress
from time import perf_counter_ns

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.errors import ClashError, UndecidedError
from tardy_core.instance import Instance, Windows
from tardy_core.search.feasibility import FEASIBLE, INFEASIBLE, sequence_all
from tardy_core.search.meter import deadline_after, new_meter
from tardy_core.search.problem import Problem, prepare
from tardy_core.search.solver import search

_NODES = 20_000


def decide(instance: Instance, time_limit: float) -> None:
    """Raise `ClashError` if the required jobs cannot all be on time."""
    problem = prepare(instance.windows, instance.weight, instance.required)
    required_sequence(problem, deadline_after(perf_counter_ns(), time_limit))


def required_sequence(problem: Problem, deadline: int) -> Ints:
    """A sequence of just the required jobs."""
    jobs = np.flatnonzero(problem.required)
    if not len(jobs):
        return jobs
    if len(impossible := np.setdiff1d(jobs, problem.job)):
        raise ClashError(impossible[:1])
    try:
        return _sequence(problem, jobs, deadline)
    except ClashError as clash:
        raise ClashError(_minimal(problem, np.array(clash.jobs), deadline)) from None


def _sequence(problem: Problem, jobs: Ints, deadline: int) -> Ints:
    """Carlier's search where each job has one window; the whole solver where that cannot tell."""
    rows = np.flatnonzero(np.isin(problem.job, jobs))
    owner = np.searchsorted(jobs, problem.job[rows])
    windows = Windows(owner, problem.release[rows], problem.duration[rows], problem.due[rows])
    if len(rows) == len(jobs):
        verdict, order = sequence_all(*windows[1:], _NODES, new_meter(deadline))
        if verdict == FEASIBLE:
            return rows[order]
        if verdict == INFEASIBLE:
            raise ClashError(np.sort(problem.job[rows[order]]))
    counted = prepare(windows, np.ones(len(jobs), np.int64), np.zeros(len(jobs), np.bool_))
    best, bound = search(counted, rows[:0], deadline)
    if len(best) == len(jobs):
        return rows[counted.source[best]]
    raise ClashError(jobs) if bound < len(jobs) else UndecidedError()


def _minimal(problem: Problem, jobs: Ints, deadline: int) -> Ints:
    """Drop jobs, in ever smaller blocks, while the rest still clash and there is time."""
    block = len(jobs)
    with suppress(UndecidedError):
        while block > 1:
            block, position = block // 2, 0
            while position < len(jobs) and perf_counter_ns() < deadline:
                rest = np.delete(jobs, slice(position, position + block))
                try:
                    _sequence(problem, rest, deadline)
                    position += block
                except ClashError:
                    jobs = rest
    return jobs
