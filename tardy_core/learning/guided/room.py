"""How much room a sequence leaves in each window."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Floats, Ints
from tardy_core.learning.guided.features import Scaled
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import argsort, bisect_left
from tardy_core.single.heuristics.insertion import new_draft
from tardy_core.single.problem import Problem

ROOM_TRAITS = 10


class Room(NamedTuple):
    """In the problem's own units."""

    traits: Floats
    """(windows, ROOM_TRAITS)"""
    facts: NDArray[np.float32]
    """(windows, 8): release, due date, both ends of the tightest period around, duration, the
    room lacking, weight, and 1 if on time."""


def room_left(problem: Problem, sequence: Ints, units: Scaled) -> Room:
    """What each window has to spare or lacks, in time and at the bound's price."""
    duration, weight, price, unit, _ = units
    tightest, gap = tightest_periods(problem, sequence), gaps(problem, sequence)
    left_out = np.ones(len(duration))
    left_out[sequence] = 0
    room, needed = tightest.room / unit, duration * left_out
    columns = [
        4 * room,
        4 * room * price,
        4 * (needed - room),
        (needed - room) / duration,
        4 * (weight - (needed - room) * price) * left_out,
        4 * gap.widest / unit,
        4 * (needed - gap.widest / unit),
        4 * gap.before / unit,
        4 * gap.after / unit,
        (tightest.closes - tightest.opens) / (problem.due - problem.release) - 1,
    ]
    times = np.array([problem.release, problem.due, tightest.opens, tightest.closes]) / unit
    facts = np.array([*times, duration, needed - room, weight.clip(max=100), 1 - left_out], "f4")
    return Room(np.arcsinh(columns).T.clip(-6, 6), facts.T)


class Tightest(NamedTuple):
    """For each window, the period around it that a sequence's own windows fill the most."""

    opens: Ints
    closes: Ints
    room: Ints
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
            if least[position] < found.room[window]:
                found.opens[window], found.closes[window] = opened[position], due[position]
                found.room[window] = least[position]
    return found


class Gaps(NamedTuple):
    """For each window, what it meets in a sequence whose order stays as it is."""

    widest: Ints
    """The longest job that could go in between two others."""
    before: Ints
    """From its release to the start of the first job that ends after that; may be below 0."""
    after: Ints
    """The same, mirrored, at the due date."""


@kernel
def gaps(problem: Problem, sequence: Ints) -> Gaps:
    """Measure each window against the earliest and the latest that the sequence can run."""
    draft, size = new_draft(problem, sequence), len(sequence)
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
    return Gaps(widest, before, after)
