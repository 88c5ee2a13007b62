"""Turns a sequence into a full schedule: the jobs that were left out go into its idle time."""

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.model.instance import Windows
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.sorting import argsort
from tardy_core.single.exact.feasibility import earliest_starts
from tardy_core.single.problem import Problem, fits


@kernel
def placed(windows: Windows, problem: Problem, sequence: Ints) -> tuple[Ints, Ints]:
    """Each job's start and window when the sequence runs as early as it can; -1 if left out."""
    start, used = np.zeros(len(problem.weight), np.int64), np.full(len(problem.weight), -1)
    order = problem.source[sequence]
    starts = earliest_starts(windows.release, windows.duration, order)
    for window in order:
        start[windows.job[window]], used[windows.job[window]] = starts[window], window
    return start, used


@kernel
def completed(windows: Windows, weight: Ints, start: Ints, used: Ints) -> tuple[Flags, int]:
    """Fill in `start` and `used`, as from `placed`; return which are tardy, and their weight."""
    _fill_idle_time(windows, start, used)
    tardy, objective = np.empty(len(weight), np.bool_), 0
    for job, window in enumerate(used):
        tardy[job] = start[job] + windows.duration[window] > windows.due[window]
        objective += weight[job] * tardy[job]
    return tardy, objective


@kernel
def _fill_idle_time(windows: Windows, start: Ints, used: Ints) -> None:
    """Place each job whose `used` window is -1 as early as it fits, moving no other job.

    Jobs are placed by release, so the idle time before a placed job is of no further use and
    an idle period only ever shrinks. A tree of lengths finds the first that is long enough.
    """
    for window, job in enumerate(windows.job):
        if used[job] < 0 and not windows.duration[window] and fits(windows, window):
            used[job], start[job] = window, windows.release[window]
    opens, closes = _idle_periods(windows, start, used)
    leaves = 1
    while leaves < len(opens):
        leaves *= 2
    longest = np.zeros(2 * leaves, np.int64)
    for idle in range(len(opens)):
        _resize(longest, idle, closes[idle] - opens[idle] if idle + 1 < len(opens) else 2**62)
    current = 0
    for job in argsort(windows.release[: len(used)]):
        if used[job] >= 0:
            continue
        release, duration = windows.release[job], windows.duration[job]
        used[job], start[job] = job, release
        if not duration:
            continue
        while closes[current] <= release:
            current += 1
        idle = current
        if max(opens[idle], release) + duration > closes[idle]:
            idle = _first_long_enough(longest, idle + 1, duration)
        start[job] = max(opens[idle], release)
        opens[idle] = start[job] + duration
        if idle + 1 < len(opens):
            _resize(longest, idle, closes[idle] - opens[idle])


@kernel
def _idle_periods(windows: Windows, start: Ints, used: Ints) -> tuple[Ints, Ints]:
    """When each idle period opens and closes; the last never closes."""
    opens, closes = np.empty(len(used) + 1, np.int64), np.empty(len(used) + 1, np.int64)
    count, free = 0, min(windows.release) if len(used) else 0
    for job in argsort(start):
        if used[job] >= 0 and windows.duration[used[job]]:
            if start[job] > free:
                opens[count], closes[count] = free, start[job]
                count += 1
            free = start[job] + windows.duration[used[job]]
    opens[count], closes[count] = free, 2**63 - 1
    return opens[: count + 1], closes[: count + 1]


@leaf
def _resize(longest: Ints, idle: int, length: int) -> None:
    node = len(longest) // 2 + idle
    longest[node] = length
    while node > 1:
        node >>= 1
        longest[node] = max(longest[2 * node], longest[2 * node + 1])


@leaf
def _first_long_enough(longest: Ints, idle: int, length: int) -> int:
    leaves = len(longest) // 2
    node = leaves + idle
    while longest[node] < length:
        while node & 1:
            node >>= 1
        node += 1
    while node < leaves:
        node = 2 * node + (longest[2 * node] < length)
    return node - leaves
