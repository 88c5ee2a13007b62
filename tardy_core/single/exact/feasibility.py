"""Decides whether jobs can all be on time, by Schrage's rule and Carlier's branching.

J. Carlier, "The one-machine sequencing problem", EJOR 11 (1982).
"""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.errors import UndecidedError
from tardy_core.runtime.budget import ENDLESS, WORK, Budget, Deadline, out_of_time
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.sorting import argsort, insertion_sort, pop, push

FEASIBLE, INFEASIBLE, UNDECIDED = range(3)
NO_MISS = -(2**63)


@kernel
def schrage(
    release: Ints, duration: Ints, due: Ints, by_release: Ints, order: Ints, start: Ints
) -> int:
    """At each free moment start the released job due first, filling `order` and `start`.

    `by_release` lists the jobs to run. Returns the position in `order` of the job that is latest
    against its due date, or -1 if all are on time.
    """
    count = len(by_release)
    heap = np.empty(count, np.int64)
    waiting = arrived = 0
    time = release[by_release[0]] if count else 0
    worst, worst_lateness = -1, 0
    for position in range(count):
        if not waiting:
            time = max(time, release[by_release[arrived]])
        while arrived < count and release[by_release[arrived]] <= time:
            waiting = push(heap, waiting, due, by_release[arrived])
            arrived += 1
        job = heap[0]
        waiting = pop(heap, waiting, due)
        order[position], start[job] = job, time
        time += duration[job]
        if time - due[job] > worst_lateness:
            worst, worst_lateness = position, time - due[job]
    return worst


@kernel
def edd_starts(release: Ints, duration: Ints, due: Ints) -> Ints:
    """The starts by Schrage's rule. A job of no length starts at its release."""
    by_release, start, count = argsort(release), release.copy(), 0
    for job in by_release:
        by_release[count] = job
        count += duration[job] > 0
    schrage(release, duration, due, by_release[:count], np.empty(count, np.int64), start)
    return start


@kernel
def preemptive_miss(release: Ints, duration: Ints, due: Ints, by_release: Ints) -> int:
    """The first due date that is missed even if jobs may be interrupted, or `NO_MISS`.

    Always running the released job due first meets every due date if any preemptive schedule
    does, so a miss refutes the set.
    """
    count = len(by_release)
    heap, left = np.empty(count, np.int64), duration.copy()
    waiting = 0
    for arrived in range(count):
        time = release[by_release[arrived]]
        waiting = push(heap, waiting, due, by_release[arrived])
        interruption = release[by_release[arrived + 1]] if arrived + 1 < count else 2**63 - 1
        while waiting and time < interruption:
            job = heap[0]
            if time + left[job] > due[job]:
                return int(due[job])
            if time + left[job] > interruption:
                left[job] -= interruption - time
                break
            time += left[job]
            waiting = pop(heap, waiting, due)
    return NO_MISS


@leaf
def _critical(
    release: Ints, duration: Ints, due: Ints, order: Ints, late: int
) -> tuple[int, int, int]:
    """The last job before the late one that is due after it, and its two ways out.

    The jobs between them were all released after it started, and with it they overrun the late
    job's due date. So it runs after them all, from the release returned, or before them all, by
    the due date returned. The preemptive test has passed, so there is such a job.
    """
    work, first_release, position = 0, release[order[late]], late
    while due[order[position]] <= due[order[late]]:
        work += duration[order[position]]
        first_release = min(first_release, release[order[position]])
        position -= 1
    return order[position], first_release + work, due[order[late]] - work


@kernel
def carlier(
    release: Ints, duration: Ints, due: Ints, max_nodes: int, budget: Budget
) -> tuple[int, Ints, int]:
    """Search for an order in which all are on time. `release` and `due` are used as scratch.

    Returns the verdict, the order if there is one, and the preemptive test's miss at the root.
    """
    count, by_release = len(release), argsort(release)
    order, start = np.empty(count, np.int64), np.empty(count, np.int64)
    # Each branch: the job, its window before, and its window on the side still to be tried.
    trail = [(0, 0, 0, 0, 0)]
    for node in range(max_nodes):
        budget[WORK] += 200 + 60 * count
        miss = preemptive_miss(release, duration, due, by_release)
        if miss == NO_MISS:
            late = schrage(release, duration, due, by_release, order, start)
            if late < 0:
                return FEASIBLE, order, NO_MISS
            job, after, before = _critical(release, duration, due, order, late)
            if due[job] - after >= before - release[job]:
                trail.append((job, release[job], due[job], release[job], before))
                release[job] = after
            else:
                trail.append((job, release[job], due[job], after, due[job]))
                due[job] = before
        elif not _backtrack(trail, release, duration, due):
            return INFEASIBLE, order, NO_MISS if node else miss
        if out_of_time(budget):
            break
        insertion_sort(by_release, release)
    return UNDECIDED, order, NO_MISS


@kernel
def _backtrack(
    trail: list[tuple[int, int, int, int, int]], release: Ints, duration: Ints, due: Ints
) -> bool:
    """Move to the deepest side not yet tried, if there is one."""
    while len(trail) > 1:
        job, old_release, old_due, other_release, other_due = trail.pop()
        if other_release + duration[job] <= other_due:
            release[job], due[job] = other_release, other_due
            trail.append((job, old_release, old_due, other_due, other_release))
            return True
        release[job], due[job] = old_release, old_due
    return False


@kernel
def sequence_all(
    release: Ints, duration: Ints, due: Ints, max_nodes: int, budget: Budget
) -> tuple[int, Ints]:
    """Decide jobs of positive length, one run of overlapping windows at a time.

    Each run gets `max_nodes` nodes. Returns the verdict with an order of all the jobs, or, if
    infeasible, with a run that clashes.
    """
    order = argsort(release)
    verdict, first, horizon = FEASIBLE, 0, NO_MISS
    for last in range(len(order)):
        horizon = max(horizon, due[order[last]])
        if last + 1 < len(order) and release[order[last + 1]] < horizon:
            continue
        run = order[first : last + 1].copy()
        found, inner, _ = carlier(release[run], duration[run], due[run], max_nodes, budget)
        if found == INFEASIBLE:
            return INFEASIBLE, run
        if found == UNDECIDED:
            verdict = UNDECIDED
        else:
            for position in range(len(run)):
                order[first + position] = run[inner[position]]
        first = last + 1
    return verdict, order


@kernel
def earliest_starts(release: Ints, duration: Ints, order: Ints) -> Ints:
    """Each job's start when those in `order` run in turn; any other starts at its release."""
    start, time = release.copy(), NO_MISS
    for job in order:
        start[job] = max(time, release[job])
        time = start[job] + duration[job]
    return start


def on_time_starts(release: Ints, duration: Ints, due: Ints, time_limit: float) -> Ints | None:
    """Starts that put every job on time, or None if there are none."""
    if (release + duration > due).any():
        return None
    busy = np.flatnonzero(duration)
    budget = Deadline(time_limit).budget()
    verdict, order = sequence_all(release[busy], duration[busy], due[busy], ENDLESS, budget)
    if verdict == UNDECIDED:
        raise UndecidedError("the time limit ended before it was decided whether the jobs fit")
    return earliest_starts(release, duration, busy[order]) if verdict == FEASIBLE else None
