"""Cuts a long schedule into slices of time, which can be improved apart and side by side.

On each machine, one job at each cut stays where it is. A slice is a problem of its own, whose
machines start after one such job and must be ready for the next.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Ints, offsets_of
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import bisect_left
from tardy_core.shop.heuristics.routes import routes_of
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import Problem, Schedule

SLICE_JOBS, SLICE_JOBS_A_MACHINE = 250, 25
"""A slice has at least the larger of these numbers of jobs; twice as many are searched whole."""
_GAPS_A_SLICE, _MOST_SLICE_JOBS = 3, 10_000
"""It also spans so many times the mean gap between a job's windows, up to so many jobs: a job
can change windows without being late in between only if both lie in its slice."""


class Slice(NamedTuple):
    """Some `jobs` of the whole problem, as a `problem` with its `schedule`."""

    jobs: Ints
    problem: Problem
    schedule: Schedule

    def put_back(self, found: Schedule, whole: Problem, target: Schedule) -> None:
        """Write a schedule for the slice into `target`, which is one for the `whole` problem."""
        shift = whole.first[self.jobs] - self.problem.first[:-1]
        target.window[self.jobs] = np.where(found.window < 0, -1, found.window + shift)
        target.machine[self.jobs], target.start[self.jobs] = found.machine, found.start


def slice_size(problem: Problem) -> int:
    """How many jobs a slice has; 0 if the problem is searched whole."""
    first = problem.first[:-1][np.diff(problem.first) > 0]
    size = max(SLICE_JOBS, SLICE_JOBS_A_MACHINE * len(problem.machines.each))
    if len(first) > 2 * size:
        release, due = problem.windows["release"], problem.windows["due"]
        span = np.maximum.reduceat(due, first) - np.minimum.reduceat(release, first)
        gaps = (span - np.add.reduceat(due - release, first, dtype=float)).clip(0)
        size = max(size, min(int(_GAPS_A_SLICE * gaps.sum() / due.max()), _MOST_SLICE_JOBS))
    return size if len(first) > 2 * size else 0


def slices_of(
    problem: Problem, schedule: Schedule, size: int, rng: Generator
) -> tuple[Schedule, list[Slice]]:
    """Slices of about `size` jobs, and the schedule that they are to be put back into.

    A late job joins the slice around a random moment of a random window.
    """
    jobs = np.flatnonzero(np.diff(problem.first))
    drawn = problem.windows[rng.integers(problem.first[jobs], problem.first[jobs + 1])]
    moment, machine = np.zeros((2, len(schedule.window)), np.int64)
    moment[jobs] = rng.integers(drawn["release"], drawn["due"])
    any_machine = rng.integers(len(problem.machines.each), size=len(jobs))
    machine[jobs] = np.where(drawn["machine"] < 0, any_machine, drawn["machine"])
    moments = np.sort(np.where(schedule.window < 0, moment, schedule.start)[jobs])
    cuts = moments[rng.integers(size // 2, size) : -(size // 2) : size].copy()
    whole = Schedule(*(column.copy() for column in schedule))
    owner, states = _cut(problem, whole, cuts, moment, machine, rng.random() < 0.5)
    jobs = jobs[owner[jobs] >= 0]
    jobs = jobs[np.argsort(owner[jobs], kind="stable")]
    members = np.split(jobs, np.searchsorted(owner[jobs], np.arange(1, len(states))))
    return whole, [_slice(problem, whole, *each) for each in zip(members, states, strict=True)]


def _slice(problem: Problem, whole: Schedule, jobs: Ints, states: Ints) -> Slice:
    counts = problem.first[jobs + 1] - problem.first[jobs]
    first = offsets_of(counts)
    shift = problem.first[jobs] - first[:-1]
    windows = problem.windows.take(np.repeat(shift, counts) + np.arange(first[-1]))
    windows["job"] = np.repeat(np.arange(len(jobs)), counts)
    own = problem._replace(
        windows=windows,
        first=first,
        weight=problem.weight[jobs],
        required=problem.required[jobs],
        machines=problem.machines._replace(each=states),
    )
    window = np.where(whole.window[jobs] < 0, -1, whole.window[jobs] - shift)
    return Slice(jobs, own, Schedule(window, whole.machine[jobs], whole.start[jobs]))


@kernel
def _cut(
    problem: Problem, schedule: Schedule, cuts: Ints, moment: Ints, machine: Ints, delay: bool
) -> tuple[Ints, Ints]:
    """Each job's slice, or -1 if it stays, and the states of each slice's machines.

    The schedule's jobs are first moved to their earliest starts, or with `delay` to their latest.
    """
    routes, count = routes_of(problem, schedule, 0), len(problem.machines.each)
    owner, states = (
        np.full(len(moment), -1),
        np.empty((len(cuts) + 1, count), problem.machines.each.dtype),
    )
    closes = np.full((count, len(cuts)), FOREVER)
    for index, own in enumerate(problem.machines.each):
        for state in states[:, index]:
            state["table"], state["first_stop"], state["last_stop"] = (
                own["table"],
                own["first_stop"],
                own["last_stop"],
            )
            state["free"] = state["needed"] = 0
            state["family"] = state["next_family"] = own["next_family"]
        states[0, index], number = own, 0
        for slot in routes.slots[index, 1 : routes.size[index] + 1]:
            earliest = slot["end"] - slot["duration"]
            start = schedule.start[slot["job"]] = slot["latest"] if delay else earliest
            if number == len(cuts) or earliest < cuts[number]:
                owner[slot["job"]] = number
                continue
            states[number, index]["needed"], states[number, index]["next_family"] = (
                start,
                slot["family"],
            )
            while number < len(cuts) and cuts[number] <= earliest:
                closes[index, number], number = start, number + 1
            states[number, index] = own
            states[number, index]["free"] = start + slot["duration"]
            states[number, index]["family"] = slot["family"]
    for job, window in enumerate(schedule.window):
        if window < 0:
            owner[job] = bisect_left(closes[machine[job]], moment[job])
    return owner, states
