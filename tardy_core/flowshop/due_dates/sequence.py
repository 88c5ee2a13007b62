"""Keeps some jobs in an order that meets their deadlines, and finds the best place for another.

Taillard's acceleration, with deadlines: a prefix is summed up by its front, and a suffix by its
latest starts and its tails, so a place is tested in O(m). Both are computed only as far as they are
asked for, so that a change costs little however long the line is.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.due_dates.problem import Problem
from tardy_core.flowshop.model import NEVER
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.random import Random, uniform

LENGTH, PREFIX, SUFFIX = range(3)
"""`Sequence.counts`: its jobs, and the longest prefix and suffix whose rows are up to date."""
NOWHERE = -1
_BLINK = 0.05
"""The chance that a better place is overlooked (Christiaens and Vanden Berghe)."""
_PUSH_SHARE = 0.02
"""Beside the makespan, what a place's delay to the next job counts."""


class Sequence(NamedTuple):
    """Rows `[count, machine]` are for the prefix, or the suffix, of so many jobs."""

    order: Ints
    deadline: Ints
    """For each job: its due date if it is held on time, and otherwise `NEVER`."""
    counts: Ints
    fronts: Ints
    used: Floats
    """The priced time that a prefix takes up: work, and idling that no release forces."""
    latest: Ints
    """The latest starts with which a suffix meets its deadlines."""
    tails: Ints
    """How long a suffix takes from its start on each machine."""
    floor: Ints
    """The makespan that a suffix's releases force."""


def empty_sequence(problem: Problem) -> Sequence:
    """A sequence with no jobs, and room for all."""
    jobs, machines = problem.times.shape
    fronts, latest, tails = np.zeros((3, jobs + 1, machines), np.int64)
    latest[0] = NEVER
    return Sequence(
        order=np.zeros(jobs, np.int64),
        deadline=np.full(jobs, NEVER),
        counts=np.zeros(3, np.int64),
        fronts=fronts,
        used=np.zeros(jobs + 1),
        latest=latest,
        tails=tails,
        floor=np.zeros(jobs + 1, np.int64),
    )


@inlined
def changed(sequence: Sequence, length: int, prefix: int, suffix: int) -> None:
    """Note the new `length`, and that only so long a `prefix` and `suffix` are as they were."""
    counts = sequence.counts
    counts[LENGTH] = length
    counts[PREFIX], counts[SUFFIX] = min(counts[PREFIX], prefix), min(counts[SUFFIX], suffix)


@leaf
def insert(sequence: Sequence, place: int, job: int, deadline: int) -> None:
    """Put the job before the one at `place`."""
    order, length = sequence.order, sequence.counts[LENGTH]
    for position in range(length, place, -1):
        order[np.uint64(position)] = order[np.uint64(position - 1)]
    order[place], sequence.deadline[job] = job, deadline
    changed(sequence, length + 1, place, length - place)


@leaf
def remove(sequence: Sequence, place: int) -> int:
    """Take out the job at `place`, which delays no other, and return it."""
    order, length = sequence.order, sequence.counts[LENGTH] - 1
    job = order[place]
    for position in range(place, length):
        order[np.uint64(position)] = order[np.uint64(position + 1)]
    changed(sequence, length, place, length - place)
    return int(job)


@inlined
def _row_work(problem: Problem) -> int:
    return 2 * len(problem.price) + 4


@leaf
def extend_prefix(problem: Problem, sequence: Sequence, count: int, budget: Budget) -> None:
    """Bring the rows up to date for the first `count` jobs."""
    _extend_prefix(problem, sequence, count, NEVER, budget)


@leaf
def _extend_prefix(
    problem: Problem, sequence: Sequence, count: int, moment: int, budget: Budget
) -> None:
    """The same, but only until a job ends after `moment`."""
    place = sequence.counts[PREFIX]
    while place < count and sequence.fronts[place, -1] <= moment:
        job = sequence.order[place]
        times, front, after = problem.times[job], sequence.fronts[place], sequence.fronts[place + 1]
        end = alone = problem.release[job]
        used = 0.0
        for machine in range(len(times)):
            after[machine] = end = max(end, front[machine]) + times[machine]
            used += problem.price[machine] * (end - max(alone, front[machine]))
            alone += times[machine]
        sequence.used[place + 1] = sequence.used[place] + used
        place += 1
        budget[WORK] += _row_work(problem)
    sequence.counts[PREFIX] = place


@inlined
def _extend_suffix(problem: Problem, sequence: Sequence, count: int, budget: Budget) -> None:
    for known in range(sequence.counts[SUFFIX], count):
        job = sequence.order[sequence.counts[LENGTH] - 1 - known]
        times, start, tail = problem.times[job], sequence.deadline[job], 0
        latest, tails = sequence.latest[known], sequence.tails[known]
        new_latest, new_tails = sequence.latest[known + 1], sequence.tails[known + 1]
        for step in range(len(times)):
            machine = np.uint64(len(times) - 1 - step)
            new_latest[machine] = start = min(start, latest[machine]) - times[machine]
            new_tails[machine] = tail = max(tail, tails[machine]) + times[machine]
        sequence.floor[known + 1] = max(sequence.floor[known], problem.release[job] + tail)
        sequence.counts[SUFFIX] = known + 1
        budget[WORK] += _row_work(problem)


@leaf
def best_place(
    problem: Problem,
    sequence: Sequence,
    job: int,
    deadline: int,
    last: int,
    places: int,
    by_makespan: bool,
    random: Random,
    budget: Budget,
) -> int:
    """A place at which the job meets its `deadline` and the others theirs, or `NOWHERE`.

    So many `places` are tried, from the latest that is not past `last`. The best delays the next
    job least, or gives the least makespan.
    """
    length, times, release = sequence.counts[LENGTH], problem.times[job], problem.release[job]
    last = _last_place(problem, sequence, min(last, length), deadline - times[-1], budget)
    best, least = NOWHERE, np.inf
    for place in range(last, max(last - places, -1), -1):
        _extend_suffix(problem, sequence, length - place, budget)
        front, latest = sequence.fronts[place], sequence.latest[length - place]
        if release + times[0] > latest[0]:
            break  # Latest starts only fall from here on.
        end, slack = release, NEVER
        for machine in range(len(times)):
            end = max(end, front[machine]) + times[machine]
            slack = min(slack, latest[machine] - end)
        budget[WORK] += _row_work(problem) // 2
        if slack < 0 or end > deadline:
            continue
        makespan, push = _effect(problem, sequence, job, place)
        budget[WORK] += 2 * _row_work(problem)
        cost = makespan / problem.mean_duration + _PUSH_SHARE * push if by_makespan else push
        if cost < least and (best == NOWHERE or uniform(random) > _BLINK):
            best, least = place, cost
    return best


@inlined
def _last_place(
    problem: Problem, sequence: Sequence, last: int, moment: int, budget: Budget
) -> int:
    """The last place, up to `last`, before which the last machine is free by `moment`."""
    _extend_prefix(problem, sequence, last, moment, budget)
    low, high = 0, min(last, sequence.counts[PREFIX])
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if sequence.fronts[middle, -1] <= moment else (low, middle - 1)
    return low


@inlined
def _effect(problem: Problem, sequence: Sequence, job: int, place: int) -> tuple[int, float]:
    """The makespan with the job at this place, and the priced time by which it delays the next."""
    rest = sequence.counts[LENGTH] - place
    times, front, tails = problem.times[job], sequence.fronts[place], sequence.tails[rest]
    following = sequence.order[place] if rest else job
    next_times, end = problem.times[following], problem.release[job]
    next_end = next_end_before = problem.release[following] if rest else 0
    makespan, push = sequence.floor[rest], 0.0
    for machine in range(len(times)):
        end = max(end, front[machine]) + times[machine]
        makespan = max(makespan, end + tails[machine])
        duration = next_times[machine] if rest else 0
        next_end = max(next_end, end) + duration
        next_end_before = max(next_end_before, front[machine]) + duration
        push += problem.price[machine] * (next_end - next_end_before)
    return makespan, push
