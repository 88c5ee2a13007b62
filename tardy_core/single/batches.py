"""Solves the easy instances of a batch in one kernel, with no Python between them."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.model.instance import Windows
from tardy_core.runtime.budget import ENDLESS, new_budget, now
from tardy_core.runtime.jit import kernel
from tardy_core.single.bounds.preemptive import preemptive_bound
from tardy_core.single.exact.feasibility import edd_starts
from tardy_core.single.heuristics.insertion import greedy_order, insert_in_order
from tardy_core.single.initial_solution import InitialSolution, initial_solution
from tardy_core.single.problem import prepare, tardy_weight, value_of
from tardy_core.single.schedules import completed, placed

BATCHED = ("auto", "greedy", "edd")
"""The methods that `attempt` can run."""
_AUTO, _GREEDY, _EDD = range(3)
MAX_JOBS = 2000
"""Larger instances are left to be solved one at a time."""


class Columns(NamedTuple):
    """A batch, and room for its results."""

    offsets: Ints
    release: Ints
    duration: Ints
    due: Ints
    weight: Ints
    objective: Ints
    lower_bound: Ints
    start: Ints
    tardy: Flags
    window: Ints
    seconds: Floats
    timed_out: Flags
    settled: Flags
    """Where the result is the one that `solve` would give."""


@kernel
def attempt(
    columns: Columns, first: int, stop: int, method: int, nanoseconds: int
) -> list[tuple[int, InitialSolution]]:
    """Fill in the results that need no long search, for instances `first` up to `stop`.

    Each is given `nanoseconds`, and the method `BATCHED[method]`. Returns the initial solutions
    that are not proven optimal, by index; `columns.seconds` has what they took.
    """
    unproven = []
    for index in range(first, stop):
        began, jobs = now(), slice(columns.offsets[index], columns.offsets[index + 1])
        weight = columns.weight[jobs]
        if len(weight) > MAX_JOBS or 0 in weight:
            continue
        own, none = np.arange(len(weight)), np.empty(0, np.int64)
        windows = Windows(own, columns.release[jobs], columns.duration[jobs], columns.due[jobs])
        problem = prepare(windows, weight, np.zeros(len(weight), np.bool_))
        budget = new_budget(began + nanoseconds)
        if method == _AUTO:
            initial = initial_solution(problem, none, budget)
            sequence, bound = initial.best, initial.bound
            if value_of(problem, sequence) < bound:
                unproven.append((index, initial))
                columns.seconds[index] = (now() - began) * 1e-9
                continue
        else:
            sequence = none
            if method == _GREEDY:
                sequence = insert_in_order(problem, none, greedy_order(problem), budget)
                columns.timed_out[index] = now() - began >= nanoseconds
            bound = preemptive_bound(problem, new_budget(ENDLESS))
        start, used = placed(windows, problem, sequence)
        if method == _EDD:
            start, used = edd_starts(windows.release, windows.duration, windows.due), own.copy()
        tardy, columns.objective[index] = completed(windows, weight, start, used)
        for job in own:
            position = columns.offsets[index] + job
            columns.start[position], columns.tardy[position] = start[job], tardy[job]
            columns.window[position] = used[job]
        columns.lower_bound[index] = tardy_weight(problem, bound)
        columns.seconds[index], columns.settled[index] = (now() - began) * 1e-9, True
    return unproven
