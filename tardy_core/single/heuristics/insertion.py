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
REMEMBERED = 16
OPENS, CLOSES, ROOM = range(3)


class Draft(NamedTuple):
    """A sequence that is being changed. Its length is passed beside it."""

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
def new_draft(problem: Problem, sequence: Ints) -> Draft:
    """A draft that holds `sequence`."""
    jobs = len(problem.weight)
    draft = Draft(
        np.empty(jobs + 2, np.int64),
        np.zeros(jobs + 2, np.int64),
        np.empty(jobs + 2, np.int64),
        np.full(jobs, -1),
        np.zeros((3, REMEMBERED), np.int64),
    )
    for position, window in enumerate(sequence):
        draft.sequence[position] = window
        draft.used[problem.job[window]] = window
    retime(problem, draft, len(sequence), 0, len(sequence))
    return draft


@leaf
def retime(problem: Problem, draft: Draft, size: int, first: int, stop: int) -> None:
    """Bring `free` and `latest` up to date after a change to positions `first` up to `stop`."""
    sequence, free, latest = draft.sequence, draft.free, draft.latest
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
def account(problem: Problem, draft: Draft, window: int, on_time: bool) -> None:
    """Record that a window has joined the sequence, or left it."""
    draft.used[problem.job[window]] = window if on_time else -1
    release, due, crowded = problem.release[window], problem.due[window], draft.crowded
    change = -problem.duration[window] if on_time else problem.duration[window]
    for period in range(REMEMBERED):
        inside = (crowded[OPENS, period] <= release) & (due <= crowded[CLOSES, period])
        crowded[ROOM, period] += change * inside


@kernel
def insert_all(problem: Problem, draft: Draft, size: int, order: Ints, budget: Budget) -> int:
    """Try each window in `order` whose job is still tardy; return the new length."""
    crowded = draft.crowded
    for window in order:
        if draft.used[problem.job[window]] >= 0:
            continue
        release, due = problem.release[window], problem.due[window]
        duration, full = problem.duration[window], False
        for period in range(REMEMBERED):
            inside = (crowded[OPENS, period] <= release) & (due <= crowded[CLOSES, period])
            full |= inside & (crowded[ROOM, period] < duration)
        budget[WORK] += 20
        if not full and _insert(problem, draft, size, window, budget):
            account(problem, draft, window, True)
            size += 1
        if out_of_time(budget):
            break
    return size


@kernel
def _insert(problem: Problem, draft: Draft, size: int, window: int, budget: Budget) -> bool:
    """Put the window where it fits as the sequence stands, or else reorder the jobs around it."""
    sequence, free, latest = draft.sequence, draft.free, draft.latest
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
        _open_position(draft, size, best)
        sequence[best] = window
        retime(problem, draft, size + 1, best, best + 1)
        budget[WORK] += 3 * size
        return True
    for reach in NEIGHBOURHOODS:
        begin = max(min((first + position - reach) // 2, size - reach), 0)
        stop = min(begin + reach, size)
        if not reach < size < 4 * reach or reach == NEIGHBOURHOODS[-1]:
            if _reorder(problem, draft, size, window, begin, stop, budget):
                return True
            if size <= reach:
                break
    return False


@kernel
def _reorder(
    problem: Problem, draft: Draft, size: int, window: int, first: int, stop: int, budget: Budget
) -> bool:
    """Search for an order of the window and positions `first` up to `stop` that suits the rest.

    The search is cut short after some nodes, so a refusal proves nothing.
    """
    count = stop - first + 1
    members, duration = np.empty(count, np.int64), np.empty(count, np.int64)
    release, due = np.empty(count, np.int64), np.empty(count, np.int64)
    for index in range(count):
        member = draft.sequence[first + index] if index + 1 < count else window
        members[index], duration[index] = member, problem.duration[member]
        release[index] = max(problem.release[member], draft.free[first])
        due[index] = min(problem.due[member], draft.latest[stop])
    verdict, order, miss = carlier(release, duration, due, 24 + count // 8, budget)
    if verdict == FEASIBLE:
        _open_position(draft, size, stop)
        for index in range(count):
            draft.sequence[first + index] = members[order[index]]
        retime(problem, draft, size + 1, first, stop + 1)
    elif miss != NO_MISS and count > min(size, NEIGHBOURHOODS[-1]):
        _remember(problem, draft, window, miss)
        budget[WORK] += 2 * len(problem.job)
    return verdict == FEASIBLE


@leaf
def _open_position(draft: Draft, size: int, position: int) -> None:
    for moved in range(size, position - 1, -1):
        draft.sequence[moved + 1] = draft.sequence[moved]
        draft.free[moved + 1] = draft.free[moved]
        draft.latest[moved + 1] = draft.latest[moved]


@leaf
def _remember(problem: Problem, draft: Draft, refused: int, closes: int) -> None:
    """Note the period up to `closes` that has the least room for the refused window."""
    work, opens, least = 0, 0, 2**62
    for window in range(len(problem.job) - 1, -1, -1):
        if draft.used[problem.job[window]] == window and problem.due[window] <= closes:
            work += problem.duration[window]
        if window <= refused and closes - problem.release[window] - work <= least:
            opens, least = problem.release[window], closes - problem.release[window] - work
    crowded = draft.crowded
    for period in range(REMEMBERED - 1, 0, -1):
        for field in range(3):
            crowded[field, period] = crowded[field, period - 1]
    crowded[OPENS, 0], crowded[CLOSES, 0], crowded[ROOM, 0] = opens, closes, least


@kernel
def insert_in_order(problem: Problem, sequence: Ints, order: Ints, budget: Budget) -> Ints:
    """`sequence` with every window of `order` added that can be, taken in turn."""
    draft = new_draft(problem, sequence)
    return draft.sequence[: insert_all(problem, draft, len(sequence), order, budget)]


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
