"""Passes amounts along the precedences."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.problem import NONE, Problem, arcs_of, work_at
from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.jit import kernel
from tardy_core.shop.machines import FOREVER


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


@kernel
def with_shared_lateness(problem: Problem) -> NDArray[Any]:
    """The windows, with each job's rate shared among itself and the steps before it that have none.

    A step is due as much earlier as the work after it takes, so it is never later than its job.
    """
    windows, jobs = problem.windows.copy(), len(problem.first) - 1
    owner, due, work = np.full(jobs, NONE), np.full(jobs, -FOREVER), np.zeros(jobs)
    shortest = np.full(jobs, FOREVER)
    for job in range(jobs - 1, -1, -1):
        for own in problem.windows[problem.first[job] : problem.first[job + 1]]:
            shortest[job] = min(shortest[job], own["duration"])
            if own["rate"] and own["due"] < FOREVER:
                due[job], owner[job] = (
                    max(own["due_moment"], due[job] if owner[job] == job else -FOREVER),
                    job,
                )
        if owner[job] != NONE:
            work[owner[job]] += shortest[job] + 1
            for arc in arcs_of(problem.predecessors, job):
                owner[problem.predecessors.job[arc]] = owner[job]
                due[problem.predecessors.job[arc]] = due[job] - shortest[job]
    for index in range(len(windows)):
        window, job = windows[index], windows[index]["job"]
        if owner[job] != NONE:
            rate = problem.windows[problem.first[owner[job]]]["rate"]
            window["rate"] = rate * ((shortest[job] + 1) / work[owner[job]])
        if owner[job] not in (NONE, job):
            window["due_moment"] = due[job]
            window["due"] = work_at(problem.clocks, max(window["machine"], 0), due[job])
    return windows
