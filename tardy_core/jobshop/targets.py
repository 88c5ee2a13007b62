"""Works out, from the precedences alone, between which ends each job can be of use."""

from typing import NamedTuple

import numpy as np

from tardy_core.arranging.inheritance import work_before
from tardy_core.arranging.lagrangian import ready_moments
from tardy_core.arranging.problem import (
    NONE,
    Problem,
    arcs_of,
    start_moment,
    work_at,
)
from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.shop.machines import FOREVER, earliest_start
from tardy_core.shop.problem import eligible


class Targets(NamedTuple):
    """What is known of each job beforehand."""

    worth: Floats
    """Its weight, or more than all others' if it is required; 0 if it is no target."""
    work: Floats
    """The least machine time that it and the jobs before it take."""
    earliest: Ints
    latest: Ints
    """Ends between which it can be of use, on any machine's clock."""


def targets_of(problem: Problem) -> Targets:
    """A job that cannot be on time even alone is no target."""
    own = problem.windows[problem.first[:-1]]
    worth = np.where(own["deadline"] < FOREVER, own["weight"].sum() + 1, own["weight"])
    work = work_before(
        problem, np.minimum.reduceat(problem.windows["duration"], problem.first[:-1])
    )
    return Targets(worth, work, *_spans(problem, ready_moments(problem), worth))


@kernel
def _spans(problem: Problem, ready: Ints, worth: Floats) -> tuple[Ints, Ints]:
    jobs, count = len(worth), len(problem.machines.each)
    earliest = np.full(jobs, FOREVER)
    latest, needed = np.full(jobs, -FOREVER), np.full(jobs, -FOREVER)
    for job in range(jobs - 1, -1, -1):
        start, possible = -FOREVER, False
        for window in problem.windows[problem.first[job] : problem.first[job + 1]]:
            for machine in eligible(window["machine"], count):
                end = max(window["release"], _time_at(problem, machine, ready[job]))
                end = (
                    earliest_start(problem.machines, machine, end, window["duration"])
                    + window["duration"]
                )
                earliest[job], last = (
                    min(earliest[job], end),
                    _time_at(problem, machine, needed[job]),
                )
                if worth[job] and end <= window["due"]:
                    possible, last = True, max(last, window["due"])
                if end <= last:
                    latest[job] = max(latest[job], last)
                    start = max(
                        start, start_moment(problem.clocks, machine, last - window["duration"])
                    )
        worth[job] *= possible
        for arc in arcs_of(problem.predecessors, job):
            needed[problem.predecessors.job[arc]] = max(
                needed[problem.predecessors.job[arc]], start
            )
    return earliest, latest


@kernel
def owners(problem: Problem, worth: Floats) -> tuple[Ints, Ints]:
    """For each job, a target that needs it or `NONE`; for each window, its latest end for that."""
    jobs, count = len(worth), len(problem.machines.each)
    owner, needed = np.full(jobs, NONE), np.zeros(jobs, np.int64)
    latest = np.full(len(problem.windows), -FOREVER)
    for job in range(jobs - 1, -1, -1):
        owner[job], start = job if worth[job] else owner[job], -FOREVER
        for index in range(problem.first[job], problem.first[job + 1] * (owner[job] != NONE)):
            window = problem.windows[index]
            for machine in eligible(window["machine"], count):
                last = window["due"] if worth[job] else _time_at(problem, machine, needed[job])
                latest[index] = max(latest[index], last)
                start = max(start, start_moment(problem.clocks, machine, last - window["duration"]))
        for arc in arcs_of(problem.predecessors, job):
            other = problem.predecessors.job[arc]
            if owner[job] != NONE and (owner[other] == NONE or start < needed[other]):
                owner[other], needed[other] = owner[job], start
    return owner, latest


@leaf
def _time_at(problem: Problem, machine: int, moment: int) -> int:
    return work_at(problem.clocks, machine, moment) if moment > -FOREVER else moment
