"""Finds the earliest dates that can be promised for the late jobs, all at once.

A late job's window is long. One test of all of it multiplies the choices in spans of the schedule
that have nothing to do with each other. So where that test is not quick, the window is halved, down
to stretches that are tried among the jobs that run near them.
"""

from contextlib import suppress
from dataclasses import replace
from time import monotonic

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import UndecidedError
from tardy_core.model.instance import Instance
from tardy_core.model.result import Result
from tardy_core.single.downtime import occupancy
from tardy_core.single.exact.feasibility import on_time_starts

_FEW_JOBS = 16
"""A stretch in which at most so many jobs start is not halved, but tried among so many more."""
_WINDOW_SECONDS, _HALF_SECONDS, _NEARBY_SECONDS = 0.02, 0.0001, 0.05
"""The seconds for one test: of a whole window, of a halved stretch, and among the jobs nearby."""


def bring_forward(instance: Instance, result: Result, time_limit: float) -> tuple[Result, Flags]:
    """End each late job as early as the others allow, the heaviest first; on-time jobs may move.

    Each late job is held to its end so far, so the schedule always keeps every promise. Holds only
    ever tighten, so an end that was shown to be the earliest stays so; the flags say which were.
    """
    (_, release, duration, due), start = occupancy(instance, result)
    held, jobs = np.maximum(start + duration, due), len(instance)
    schedule = _Schedule(release, duration, held, start, monotonic() + time_limit)
    late = np.flatnonzero((held > due) & (duration > 0))
    with suppress(KeyboardInterrupt):
        for job in late[np.lexsort((held[late], -instance.weight[late]))]:
            schedule.advance(job, due[job])
    start, tardy = schedule.start[:jobs], (schedule.start + duration > due)[:jobs]
    objective = int(instance.weight[tardy].sum())
    earliest = (start <= schedule.soonest[:jobs]) | ~tardy
    return replace(
        result, start=start, end=start + duration[:jobs], tardy=tardy, objective=objective
    ), earliest


class _Schedule:
    """Starts that end each job by the time that it is `held` to. None can be before `soonest`."""

    def __init__(
        self, release: Ints, duration: Ints, held: Ints, start: Ints, deadline: float
    ) -> None:
        self.release, self.duration, self.held, self.start = release, duration, held, start
        self.soonest, self.deadline = release.copy(), deadline
        self.busy = np.flatnonzero(duration)

    def advance(self, job: int, due: int) -> None:
        """Move the job to the earliest start that can be found, or to any that is on time."""
        stretches = [(self.release[job], self.start[job] - 1, _WINDOW_SECONDS)]
        while stretches and self._end(job) > due and monotonic() < self.deadline:
            first, last, seconds = stretches.pop()
            last = min(last, self.start[job] - 1)
            if first <= last and self._try_stretch(job, first, last, seconds):
                middle = first + (min(last, self.start[job] - 1) - first) // 2
                stretches += [(middle + 1, last, _HALF_SECONDS), (first, middle, _HALF_SECONDS)]
        self.held[job] = max(self._end(job), due)

    def _try_stretch(self, job: int, first: int, last: int, seconds: float) -> bool:
        """Try to start the job in this stretch, and say whether its halves are worth trying."""
        try:
            moved = self._move(job, first, last, seconds)
        except UndecidedError:
            starts = self.start[self.busy]
            if np.count_nonzero((first <= starts) & (starts <= last)) > _FEW_JOBS:
                return True
            try:
                moved = self._move_nearby(job, first, last)
            except UndecidedError:
                return False
        if not moved and self.soonest[job] == first:
            self.soonest[job] = last + 1
        return moved

    def _move(self, job: int, first: int, last: int, seconds: float) -> bool:
        release, due = self.release.copy(), self.held.copy()
        release[job], due[job] = first, last + self.duration[job]
        if (found := on_time_starts(release, self.duration, due, seconds)) is not None:
            self.start = found
        return found is not None

    def _move_nearby(self, job: int, first: int, last: int) -> bool:
        """Decide by ever more neighbours. If they alone have no room, none exists; if they have
        room between the jobs that are left in place, the whole schedule has."""
        others = self.busy[self.busy != job]
        others = others[np.argsort(self.start[others])]
        low, high = np.searchsorted(self.start[others], [first, last + self.duration[job]])
        margin, found = _FEW_JOBS, None
        while found is None:
            low, high, margin = max(low - margin, 0), high + margin, 2 * margin
            near = np.append(others[low:high], job)
            release, duration, due = self.soonest[near], self.duration[near], self.held[near]
            release[-1], due[-1] = first, last + duration[-1]
            if on_time_starts(release, duration, due, _NEARBY_SECONDS) is None:
                return False
            if low:
                release = np.maximum(release, self._end(others[low - 1]))
            if high < len(others):
                due = np.minimum(due, self.start[others[high]])
            found = on_time_starts(release, duration, due, _NEARBY_SECONDS)
        self.start[near] = found
        return True

    def _end(self, job: int) -> int:
        return int(self.start[job] + self.duration[job])
