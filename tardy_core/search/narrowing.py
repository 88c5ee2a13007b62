"""What follows for the other jobs and occurrences once some jobs are forced on time, or out."""

import numpy as np

from tardy_core.arrays import Flags
from tardy_core.jit import kernel
from tardy_core.search.meter import WORK, Meter, out_of_time
from tardy_core.search.occurrences import Occurrences, count_by_job, mirrored, remaining
from tardy_core.search.problem import Problem

MAX_COMPARED = 2000


@kernel
def narrow(
    problem: Problem, occurrences: Occurrences, forced: Flags, meter: Meter
) -> tuple[Occurrences, bool]:
    """Apply every rule, adding to `forced`; also say whether each forced job can still run."""
    while True:
        before = len(occurrences)
        meter[WORK] += 40 * before
        if len(problem.job) <= MAX_COMPARED:
            _follow_dominance(problem, occurrences, forced, meter)
        for _ in range(2):
            _wait_for_forced(occurrences, forced)
            occurrences = mirrored(remaining(occurrences), 0)
        _precede_own(problem, occurrences)
        occurrences = remaining(occurrences)
        counts = count_by_job(occurrences, len(forced))
        for job in range(len(forced)):
            if forced[job] and not counts[job]:
                return occurrences, False
        if len(occurrences) >= 0.9 * before or out_of_time(meter):
            return occurrences, True


@kernel
def _precede_own(problem: Problem, occurrences: Occurrences) -> None:
    """A job that runs under an earlier deadline precedes one that is due then and released later."""
    deadline, last_release, last_start = -1, 0, 0
    for index in range(len(occurrences) - 1, -1, -1):
        each = occurrences[index]
        if each["deadline"] != deadline:
            deadline, last_release, last_start = each["deadline"], -1, -1
        if problem.due[each["window"]] == deadline:
            last_release = max(last_release, problem.release[each["window"]])
            last_start = max(last_start, each["latest"])
        else:
            each["latest"] = min(each["latest"], last_release - 1, last_start - each["duration"])


@kernel
def _wait_for_forced(occurrences: Occurrences, forced: Flags) -> None:
    """Nothing starts before the forced jobs that have no later occurrence can all be done."""
    left = count_by_job(occurrences, len(forced))
    head, length = np.full(len(forced), 2**61), np.full(len(forced), 2**61)
    finished, oldest, count, free = np.empty(len(forced), np.int64), 0, 0, -(2**62)
    for each in occurrences:
        job = each["job"]
        each["earliest"] = max(each["earliest"], free)
        left[job] -= 1
        if not forced[job]:
            continue
        if each["earliest"] <= each["latest"]:
            head[job] = min(head[job], each["earliest"])
            length[job] = min(length[job], each["duration"])
        if left[job] or head[job] == 2**61:
            continue
        position = count
        while position > oldest and head[finished[position - 1]] > head[job]:
            finished[position] = finished[position - 1]
            position -= 1
        finished[position], count, end = job, count + 1, -(2**62)
        oldest = max(oldest, count - MAX_COMPARED)
        for position in range(oldest, count):
            if head[finished[position]] >= end and count - position > 64:
                oldest = (
                    position  # Leaving out the jobs before a long-past pause only weakens this.
                )
            end = max(end, head[finished[position]]) + length[finished[position]]
        free = max(free, end)


@kernel
def _follow_dominance(
    problem: Problem, occurrences: Occurrences, forced: Flags, meter: Meter
) -> None:
    """Force the jobs that dominate a forced job, and drop those that a dropped job dominates.

    A job dominates another if it weighs no less and fits inside any slot that the other could
    take. Exchanging them loses nothing, so some best sequence never prefers the dominated one.
    """
    counts, choices = count_by_job(occurrences, len(forced)), np.zeros(len(forced), np.int64)
    for job in problem.job:
        choices[job] += 1
    dropped = np.zeros(len(forced), np.bool_)
    for window, job in enumerate(problem.job):
        if choices[job] > 1 or forced[job] or not counts[job]:
            continue
        meter[WORK] += 2 * len(problem.job)
        for rival, other in enumerate(problem.job):
            if choices[other] == 1 and forced[other]:
                forced[job] |= _dominates(problem, window, rival)
            elif choices[other] == 1 and not counts[other]:
                dropped[job] |= _dominates(problem, rival, window)
    for each in occurrences:
        if dropped[each["job"]]:
            each["latest"] = each["earliest"] - 1


@kernel
def _dominates(problem: Problem, strong: int, weak: int) -> bool:
    shorter = problem.duration[weak] - problem.duration[strong]
    sooner = problem.release[weak] - problem.release[strong] + shorter
    later = problem.due[strong] - problem.due[weak] + shorter
    heavier = problem.weight[problem.job[strong]] - problem.weight[problem.job[weak]]
    if min(shorter, sooner, later, heavier) < 0 or problem.required[problem.job[weak]]:
        return False
    return bool(max(shorter, sooner, later, heavier) > 0 or strong < weak)
