"""Adds jobs to a sequence one at a time, reordering it where that makes room."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.sorting import argsort, argsort_descending, bisect_left
from tardy_core.single.exact.feasibility import FEASIBLE, NO_MISS, carlier
from tardy_core.single.problem import Problem

NEIGHBOURHOODS = (24, 1024)
"""How many jobs an insertion may reorder: first a few, then many."""
SMALL_MULTIPLE = 4
"""A sequence of fewer than this many small neighbourhoods goes straight to the large one."""
BASE_NODES, JOBS_PER_NODE = 24, 8
"""Carlier's search for a new order gets this many nodes, and one more for so many jobs."""
REMEMBERED = 16
"""How many overloaded periods are kept, to refuse windows inside them without a search."""
OPENS, CLOSES, ROOM = range(3)


class Timing(NamedTuple):
    """A sequence that is being changed, with its times. Its length is passed as `size`."""

    sequence: Ints
    free: Ints
    """For each position, the earliest that the jobs before it can be done."""
    latest: Ints
    """For each position, the latest start that keeps it and the rest on time."""
    used: Ints
    """Each job's window, or -1 while it is tardy."""
    crowded: Ints
    """Recently overloaded periods, with the room that the windows inside them leave."""


@kernel
def new_timing(problem: Problem, sequence: Ints) -> Timing:
    """The timing of `sequence`, with room for every job."""
    jobs = len(problem.weight)
    free, latest = np.zeros(jobs + 2, np.int64), np.empty(jobs + 2, np.int64)
    crowded = np.zeros((3, REMEMBERED), np.int64)
    timing = Timing(np.empty(jobs + 2, np.int64), free, latest, np.full(jobs, -1), crowded)
    for position, window in enumerate(sequence):
        timing.sequence[position] = window
        timing.used[problem.job[window]] = window
    _retime(problem, timing, len(sequence), 0, len(sequence))
    return timing


@leaf
def _retime(problem: Problem, timing: Timing, size: int, first: int, stop: int) -> None:
    """Bring `free` and `latest` up to date after a change to positions `first` up to `stop`."""
    sequence, free, latest = timing.sequence, timing.free, timing.latest
    time = free[first]
    for position in range(first, size):
        window = sequence[position]
        time = max(time, problem.release[window]) + problem.duration[window]
        if position >= stop and free[position + 1] == time:
            break
        free[position + 1] = time
    latest[size] = 2**62
    time = latest[stop]
    for position in range(stop - 1, -1, -1):
        window = sequence[position]
        time = min(time, problem.due[window]) - problem.duration[window]
        if position < first and latest[position] == time:
            break
        latest[position] = time


@leaf
def _record(problem: Problem, timing: Timing, window: int) -> None:
    """Record that a window has joined the sequence."""
    timing.used[problem.job[window]] = window
    release, due, crowded = problem.release[window], problem.due[window], timing.crowded
    for period in range(REMEMBERED):
        inside = (crowded[OPENS, period] <= release) & (due <= crowded[CLOSES, period])
        crowded[ROOM, period] -= problem.duration[window] * inside


@kernel
def insert_in_order(problem: Problem, sequence: Ints, order: Ints, budget: Budget) -> Ints:
    """`sequence` with every window of `order` added that can be, taken in turn."""
    timing, size = new_timing(problem, sequence), len(sequence)
    crowded = timing.crowded
    for window in order:
        if timing.used[problem.job[window]] >= 0:
            continue
        release, due = problem.release[window], problem.due[window]
        duration, full = problem.duration[window], False
        for period in range(REMEMBERED):
            inside = (crowded[OPENS, period] <= release) & (due <= crowded[CLOSES, period])
            full |= inside & (crowded[ROOM, period] < duration)
        budget[WORK] += 20
        if not full and _insert(problem, timing, size, window, budget):
            _record(problem, timing, window)
            size += 1
        if out_of_time(budget):
            break
    return timing.sequence[:size]


@kernel
def _insert(problem: Problem, timing: Timing, size: int, window: int, budget: Budget) -> bool:
    """Put the window where it fits as the sequence stands, or else reorder the jobs around it."""
    sequence, free, latest = timing.sequence, timing.free, timing.latest
    release, duration, due = problem.release[window], problem.duration[window], problem.due[window]
    first = bisect_left(latest[: size + 1], release + duration)
    position, best, most_slack = first, -1, -1
    while position <= size and free[position] + duration <= due:
        slack = min(latest[position], due) - max(free[position], release) - duration
        if slack > most_slack:
            best, most_slack = position, slack
        position += 1
    budget[WORK] += 50 + 2 * (position - first)
    if best >= 0:
        _open_position(timing, size, best)
        sequence[best] = window
        _retime(problem, timing, size + 1, best, best + 1)
        budget[WORK] += 3 * size
        return True
    for reach in NEIGHBOURHOODS:
        begin = max(min((first + position - reach) // 2, size - reach), 0)
        stop = min(begin + reach, size)
        if not reach < size < SMALL_MULTIPLE * reach or reach == NEIGHBOURHOODS[-1]:
            if _reorder(problem, timing, size, window, begin, stop, budget):
                return True
            if size <= reach:
                break
    return False


@kernel
def _reorder(
    problem: Problem, timing: Timing, size: int, window: int, first: int, stop: int, budget: Budget
) -> bool:
    """Search for an order of the window and positions `first` up to `stop` that suits the rest.

    The search is cut short after some nodes, so a refusal proves nothing.
    """
    count = stop - first + 1
    members, duration = np.empty(count, np.int64), np.empty(count, np.int64)
    release, due = np.empty(count, np.int64), np.empty(count, np.int64)
    for index in range(count):
        member = timing.sequence[first + index] if index + 1 < count else window
        members[index], duration[index] = member, problem.duration[member]
        release[index] = max(problem.release[member], timing.free[first])
        due[index] = min(problem.due[member], timing.latest[stop])
    nodes = BASE_NODES + count // JOBS_PER_NODE
    verdict, order, miss = carlier(release, duration, due, nodes, budget)
    if verdict == FEASIBLE:
        _open_position(timing, size, stop)
        for index in range(count):
            timing.sequence[first + index] = members[order[index]]
        _retime(problem, timing, size + 1, first, stop + 1)
    elif miss != NO_MISS and count > min(size, NEIGHBOURHOODS[-1]):
        _remember(problem, timing, window, miss)
        budget[WORK] += 2 * len(problem.job)
    return verdict == FEASIBLE


@leaf
def _open_position(timing: Timing, size: int, position: int) -> None:
    for moved in range(size, position - 1, -1):
        timing.sequence[moved + 1] = timing.sequence[moved]
        timing.free[moved + 1] = timing.free[moved]
        timing.latest[moved + 1] = timing.latest[moved]


@leaf
def _remember(problem: Problem, timing: Timing, refused: int, closes: int) -> None:
    """Note the period up to `closes` that has the least room for the refused window."""
    work, opens, least = 0, 0, 2**62
    for window in range(len(problem.job) - 1, -1, -1):
        if timing.used[problem.job[window]] == window and problem.due[window] <= closes:
            work += problem.duration[window]
        if window <= refused and closes - problem.release[window] - work <= least:
            opens, least = problem.release[window], closes - problem.release[window] - work
    crowded = timing.crowded
    for period in range(REMEMBERED - 1, 0, -1):
        for field in range(3):
            crowded[field, period] = crowded[field, period - 1]
    crowded[OPENS, 0], crowded[CLOSES, 0], crowded[ROOM, 0] = opens, closes, least


@kernel
def greedy_order(problem: Problem) -> Ints:
    """Windows by falling weight per unit of duration, the wider first among equals."""
    narrowness = np.empty(len(problem.job), np.int64)
    for window in range(len(narrowness)):
        narrowness[window] = problem.release[window] - problem.due[window]
    order, density = argsort(narrowness), np.empty(len(narrowness))
    for position, window in enumerate(order):
        density[position] = problem.weight[problem.job[window]] / problem.duration[window]
    densest: Ints = order[argsort_descending(density)]
    return densest
