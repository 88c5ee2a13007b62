"""Preprocesses an instance into the `Problem` that the kernels share, and evaluates sequences."""

from math import gcd
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.model.instance import Instance, Windows
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.sorting import argsort

SMALLEST_COMPONENT, MOST_COMPONENTS = 24, 2000
"""Neighbouring components stay joined, to have about this many windows or to be this few."""


class Problem(NamedTuple):
    """Windows that a job fits in and needs the machine for, by rising release from time 0.

    A solution is a *sequence*: windows of different jobs, each on time when they run in turn.
    Its *value* is the weight of its jobs, which the kernels maximise.
    """

    job: Ints
    release: Ints
    duration: Ints
    due: Ints
    source: Ints
    """Where each window stood among those that the problem was made from."""
    weight: Ints
    """One a job, in multiples of `unit`; 0 for a job that has no window here."""
    required: Flags
    unit: int
    lost: int
    """The weight of the jobs that fit no window."""


def problem_of(instance: Instance, windows: Windows | None = None) -> Problem:
    """The instance's problem, from its `windows` if the caller has them already."""
    return prepare(windows or instance.windows, instance.weight.copy(), instance.required.copy())


@kernel
def prepare(windows: Windows, weight: Ints, required: Flags) -> Problem:
    """Set aside impossible windows, and jobs that are on time without the machine."""
    free, open_ = np.zeros(len(weight), np.bool_), np.zeros(len(weight), np.bool_)
    for window, job in enumerate(windows.job):
        free[job] |= not windows.duration[window] and fits(windows, window)
    source, count = argsort(windows.release), 0
    for window in source:
        if fits(windows, window) and not free[windows.job[window]]:
            open_[windows.job[window]] = True
            source[count] = window
            count += 1
    source = source[:count]
    unit = lost = 0
    for job in range(len(weight)):
        if open_[job]:
            unit = gcd(unit, weight[job]) if unit != 1 else 1
        elif not free[job]:
            lost += weight[job]
    unit = max(unit, 1)
    release, due = windows.release[source], windows.due[source]
    for window in range(count - 1, -1, -1):
        due[window] -= release[0]
        release[window] -= release[0]
    units, needed = weight.copy(), required.copy()
    for job in range(len(weight)):
        units[job] = weight[job] // unit if open_[job] else 0
        needed[job] &= not free[job]
    job_of, duration = windows.job[source], windows.duration[source]
    return Problem(job_of, release, duration, due, source, units, needed, unit, lost)


@leaf
def fits(windows: Windows, window: int) -> bool:
    """Whether the window is long enough for its job."""
    return bool(windows.release[window] + windows.duration[window] <= windows.due[window])


@leaf
def value_of(problem: Problem, sequence: Ints) -> int:
    """The weight of a sequence's jobs."""
    value = 0
    for window in sequence:
        value += problem.weight[problem.job[window]]
    return value


@kernel
def tardy_weight(problem: Problem, value: int) -> int:
    """A value, or a bound on values, in the terms of the instance's objective."""
    return int(problem.lost + (sum(problem.weight) - value) * problem.unit)


@kernel
def latest_starts(problem: Problem, sequence: Ints) -> Ints:
    """For each position, and one past the end, the latest start that keeps the rest on time."""
    latest = np.full(len(sequence) + 1, 2**62)
    for position in range(len(sequence) - 1, -1, -1):
        window = sequence[position]
        latest[position] = min(latest[position + 1], problem.due[window]) - problem.duration[window]
    return latest


@kernel
def restricted(problem: Problem, chosen: Ints, opens: int, closes: int) -> Problem:
    """The subproblem of the `chosen` windows, cut to the period from `opens` to `closes`.

    Its `source` points to `problem`.
    """
    owner, job = problem.job[chosen], np.empty(len(chosen), np.int64)
    weight, required, jobs = np.empty_like(job), np.empty(len(job), np.bool_), 0
    order, release, due = argsort(owner), problem.release[chosen], problem.due[chosen]
    for position, index in enumerate(order):
        jobs += not position or owner[index] != owner[order[position - 1]]
        job[index], weight[jobs - 1] = jobs - 1, problem.weight[owner[index]]
        required[jobs - 1] = problem.required[owner[index]]
        release[index], due[index] = max(release[index], opens), min(due[index], closes)
    windows = Windows(job, release, problem.duration[chosen], due)
    subproblem = prepare(windows, weight[:jobs], required[:jobs])
    for window, index in enumerate(subproblem.source):
        subproblem.source[window] = chosen[index]
    return subproblem


def boundaries(problem: Problem) -> list[int]:
    """Where independent components begin and end: windows that no job reaches across.

    The list runs from 0 to the number of windows.
    """
    last_due = np.zeros(len(problem.weight), np.int64)
    np.maximum.at(last_due, problem.job, problem.due)
    reach, count = np.maximum.accumulate(last_due[problem.job]), len(problem.job)
    cuts = np.flatnonzero(problem.release[1:] >= reach[:-1]) + 1
    least = max(SMALLEST_COMPONENT, count // MOST_COMPONENTS)
    cuts = cuts[(cuts >= least) & (cuts <= count - least)]
    return [0, *cuts[np.unique(cuts // least, return_index=True)[1]].tolist(), count]


def within(subproblem: Problem, sequence: Ints) -> Ints:
    """A sequence of the whole problem's windows, all in `subproblem`, in that one's numbers."""
    order = np.argsort(subproblem.source)
    return order[np.searchsorted(subproblem.source, sequence, sorter=order)]


@kernel
def keep_on_time(problem: Problem, order: Ints) -> tuple[Ints, Ints]:
    """Run windows in turn, passing over any that would be late.

    Returns the sequence, and for each position, and one past the end, when the machine is free.
    """
    sequence, free, size = order.copy(), np.zeros(len(order) + 1, np.int64), 0
    for window in order:
        end = max(free[size], problem.release[window]) + problem.duration[window]
        if end <= problem.due[window]:
            sequence[size], free[size + 1] = window, end
            size += 1
    return sequence[:size], free[: size + 1]


@kernel
def has_required(problem: Problem, sequence: Ints) -> bool:
    """Whether every required job is in the sequence."""
    missing = sum(problem.required)
    for window in sequence:
        missing -= problem.required[problem.job[window]]
    return not missing
