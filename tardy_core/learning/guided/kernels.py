"""Compiled measurements of each window against the others, from which features are made."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import argsort, bisect_left
from tardy_core.single.heuristics.insertion import new_timing
from tardy_core.single.problem import Problem


@kernel
def earlier_open(opens: Ints, closes: Ints) -> Ints:
    """For each window, how many that opened before it are still open when it opens."""
    by_open, by_close, count = argsort(opens), argsort(closes), np.empty_like(opens)
    opened = closed = 0
    for window in by_open:
        while opens[by_open[opened]] < opens[window]:
            opened += 1
        while closes[by_close[closed]] <= opens[window]:
            closed += 1
        count[window] = opened - closed
    return count


class Tightest(NamedTuple):
    """For each window, the period around it that a sequence's own windows fill the most."""

    opens: Ints
    closes: Ints
    slack: Ints
    """The period's length, less the work of the sequence's windows that lie inside it."""


@kernel
def tightest_periods(problem: Problem, sequence: Ints) -> Tightest:
    """Try every release with every due date, keeping each due date's tightest period so far."""
    count, by_due = len(problem.job), argsort(problem.due)
    work, due = np.zeros(count, np.int64), problem.due[by_due]
    for window in sequence:
        work[window] = problem.duration[window]
    found = Tightest(np.empty_like(due), np.empty_like(due), np.full(count, 2**62))
    least, opened = np.full(count, 2**62), np.empty_like(due)
    for window, release in enumerate(problem.release):
        inside = 0
        for position, other in enumerate(by_due):
            inside += work[other] * (problem.release[other] >= release)
            if due[position] - release - inside <= least[position]:
                least[position], opened[position] = due[position] - release - inside, release
        for position in range(bisect_left(due, problem.due[window]), count):
            if least[position] < found.slack[window]:
                found.opens[window], found.closes[window] = opened[position], due[position]
                found.slack[window] = least[position]
    return found


class Idle(NamedTuple):
    """For each window, the idle time that it meets in a sequence whose order stays as it is."""

    widest: Ints
    """The longest job that could go in between two others."""
    before: Ints
    """From its release to the start of the first job that ends after that; may be below 0."""
    after: Ints
    """The same, mirrored, at the due date."""


@kernel
def idle_times(problem: Problem, sequence: Ints) -> Idle:
    """Measure each window against the earliest and the latest that the sequence can run."""
    draft, size = new_timing(problem, sequence), len(sequence)
    free, latest = draft.free[: size + 1], draft.latest[: size + 1]
    widest = np.zeros_like(problem.due)
    before, after = widest.copy(), widest.copy()
    for window, release in enumerate(problem.release):
        due, first = problem.due[window], bisect_left(latest, release)
        stop = bisect_left(free, due)
        for position in range(first, stop):
            width = min(latest[position], due) - max(free[position], release)
            widest[window] = max(widest[window], width)
        following = bisect_left(free, release + 1) - 1
        preceding = bisect_left(latest, due) - 1
        if following < size:
            start = free[following + 1] - problem.duration[sequence[following]]
            before[window] = start - release
        if preceding >= 0:
            after[window] = due - latest[preceding] - problem.duration[sequence[preceding]]
    return Idle(widest, before, after)
