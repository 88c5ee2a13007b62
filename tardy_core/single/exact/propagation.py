"""Constraint propagation: what follows for the others once some jobs are on time, or tardy."""

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.single.exact.occurrences import Occurrences, count_by_job, mirrored, remaining
from tardy_core.single.problem import Problem

MAX_COMPARED = 2000
"""The most windows, or forced jobs, that the rules of quadratic cost look at."""
_REPEAT_BELOW = 0.9
"""The rules are applied again if they leave less than this share of the occurrences."""


@kernel
def propagate(
    problem: Problem, occurrences: Occurrences, forced: Flags, budget: Budget
) -> tuple[Occurrences, bool]:
    """Apply every rule, adding to `forced`; also say whether each forced job can still run."""
    while True:
        before = len(occurrences)
        budget[WORK] += 40 * before
        if len(problem.job) <= MAX_COMPARED:
            _follow_dominance(problem, occurrences, forced, budget)
        for _ in range(2):
            _wait_for_forced(occurrences, forced)
            occurrences = mirrored(remaining(occurrences))
        _precede_own(problem, occurrences)
        occurrences = remaining(occurrences)
        counts = count_by_job(occurrences, len(forced))
        for job in range(len(forced)):
            if forced[job] and not counts[job]:
                return occurrences, False
        if len(occurrences) >= _REPEAT_BELOW * before or out_of_time(budget):
            return occurrences, True


@leaf
def _precede_own(problem: Problem, occurrences: Occurrences) -> None:
    """A job under an earlier deadline precedes one that is due then and released later."""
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
    busy_from = end = 0  # The last busy period, when the finished jobs run by `head`.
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
        finished[position], count = job, count + 1
        if head[job] >= busy_from and count > 1:
            busy_from = head[job] if head[job] > end else busy_from
            end = max(end, head[job]) + length[job]
        else:
            end = -(2**62)
            for done in finished[oldest:count]:
                busy_from = head[done] if head[done] > end else busy_from
                end = max(end, head[done]) + length[done]
        free, oldest = max(free, end), max(count - MAX_COMPARED, 0)


@kernel
def _follow_dominance(
    problem: Problem, occurrences: Occurrences, forced: Flags, budget: Budget
) -> None:
    """Force the jobs that dominate a forced job, and drop those that a dropped job dominates.

    A job dominates another if it weighs no less and fits inside any slot that the other could
    take. Exchanging them loses nothing, so some best sequence never prefers the dominated one.
    """
    counts, choices = count_by_job(occurrences, len(forced)), np.zeros(len(forced), np.int64)
    for job in problem.job:
        choices[job] += 1
    count = len(problem.job)
    criteria = np.empty((4, count), np.int64)
    kept, gone = np.empty(count, np.bool_), np.empty(count, np.bool_)
    for window, job in enumerate(problem.job):
        duration = problem.duration[window]
        criteria[0, window], criteria[1, window] = problem.weight[job], -duration
        criteria[2, window] = -problem.release[window] - duration
        criteria[3, window] = problem.due[window] - duration
        kept[window] = choices[job] == 1 and forced[job] and not problem.required[job]
        gone[window] = choices[job] == 1 and not counts[job]
    dropped = np.zeros(len(forced), np.bool_)
    for window, job in enumerate(problem.job):
        if choices[job] == 1 and counts[job] and not forced[job]:
            budget[WORK] += count
            forced[job], dropped[job] = _compare(criteria, window, kept, gone)
    for each in occurrences:
        if dropped[each["job"]]:
            each["latest"] = each["earliest"] - 1


@leaf
def _compare(criteria: Ints, window: int, kept: Flags, gone: Flags) -> tuple[bool, bool]:
    """Whether the window dominates one that is `kept`, and whether one that is `gone` dominates it.

    Of two that are alike in every criterion, the first dominates.
    """
    above = below = 0
    for rival in range(len(kept)):
        no_worse = no_better = True
        for criterion in range(4):
            no_worse &= criteria[criterion, window] >= criteria[criterion, rival]
            no_better &= criteria[criterion, window] <= criteria[criterion, rival]
        above |= kept[rival] & no_worse & ((window < rival) | (not no_better))
        below |= gone[rival] & no_better & ((rival < window) | (not no_worse))
    return above > 0, below > 0
