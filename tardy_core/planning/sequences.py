"""Times a sequence of jobs on one machine of an instance, with its set-ups and its downtime.

Set-ups need not obey the triangle inequality, so a job can be a *shortcut* between two others.
"""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints, merged
from tardy_core.model.instance import ANY, MAX_SPAN, Instance, Windows

NEVER = 2**64
"""Later than any time."""


class Run(NamedTuple):
    """A job in one of its windows."""

    job: int
    window: int
    release: int
    duration: int
    due: int
    family: int


class Machine:
    """One machine, which is `free` from some time and is then set up for `family`."""

    def __init__(self, instance: Instance, index: int, windows: Windows, first: int) -> None:
        self.instance, self.index, self.windows = instance, index, windows
        self.downtime = np.flatnonzero(instance.downtime[:, 0] == index)
        self.stops = merged(*instance.downtime[self.downtime, 1:].T)
        self._opens, self._closes = (edge.tolist() for edge in self.stops)
        state = instance.initial_state[instance.initial_state[:, 0] == index, 1:].tolist()
        self.family: int = state[0][0] if state else ANY
        self.free: int = state[0][1] if state else first
        self.setups = instance.setups[index] if instance.setups.ndim == 3 else instance.setups
        self._detours: dict[int, Ints] = {}

    def setup(self, before: int, after: int) -> int:
        """The set-up between two families."""
        return int(self.setups[before, after]) if before != ANY and self.setups.size else 0

    def end(self, free: int, before: int, run: Run) -> int:
        """The run's earliest end, if it directly follows a job of the family `before`."""
        pause = self.setup(before, run.family)
        ready = max(self._earliest(free, pause) + pause, run.release)
        return self._earliest(ready, run.duration) + run.duration

    def soonest_end(self, free: int, before: int, run: Run) -> int:
        """A bound on `end` that holds whichever other jobs run in between."""
        ready = max(free + int(self.detours(before)[run.family]), run.release)
        return min(self.end(free, before, run), self._earliest(ready, run.duration) + run.duration)

    def detours(self, before: int) -> Ints:
        """For each family, the least time to get from `before` to it by way of other jobs."""
        if before == ANY or not self.setups.size:
            return np.zeros(max(len(self.setups), 1), np.int64)
        if before not in self._detours:
            least, shorter = np.full(len(self.setups), MAX_SPAN), np.full(len(self.setups), True)
            while shorter.any():
                done = (np.minimum(least, self.setups[before]) + self._shortest)[shorter]
                found = (done[:, None] + self.setups[shorter]).min(axis=0)
                least, shorter = np.minimum(least, found), found < least
            self._detours[before] = least
        return self._detours[before]

    def least_setups(self, before: int) -> Ints:
        """For each family, the least time to get from `before` to it in any way."""
        detours = self.detours(before)
        return np.minimum(detours, self.setups[before]) if self.setups.size else detours

    def set_up(self, family: Ints, start: Ints) -> tuple[Ints, Ints]:
        """The length and latest start of each set-up, for jobs that run in this order."""
        length = self.instance.setup_times(self.index, np.r_[self.family, family][:-1], family)
        opens, closes = (-edge[::-1] for edge in reversed(self.stops))
        return length, -first_fit(opens, closes, -start, length) - length

    @cached_property
    def _shortest(self) -> Ints:
        """For each family, the shortest of its jobs that could run here."""
        job, _, duration, _ = self.windows
        here = np.isin(self.instance.window_machine, (ANY, self.index)) & (duration > 0)
        shortest = np.full(len(self.setups), MAX_SPAN)
        np.minimum.at(shortest, self.instance.family[job[here]], duration[here])
        return shortest

    def _earliest(self, start: int, length: int) -> int:
        stop = bisect_right(self._closes, start)
        while length and stop < len(self._opens) and self._opens[stop] < start + length:
            start, stop = self._closes[stop], stop + 1
        return start


def machines_of(instance: Instance) -> list[Machine]:
    """The instance's machines."""
    windows = instance.windows
    first = int(windows.release.min()) if len(instance) else 0
    return [Machine(instance, index, windows, first) for index in range(instance.machines)]


def runs_of(machine: Machine, windows: Ints) -> list[Run]:
    """The runs in these windows."""
    job, *times = (column[windows] for column in machine.windows)
    rows = np.column_stack([job, windows, *times, machine.instance.family[job]])
    return list(map(Run._make, rows.tolist()))


def by_machine(jobs: Ints, machine: Ints, start: Ints, count: int) -> list[Ints]:
    """For each of so many machines, those of the `jobs` that run on it, in their order."""
    jobs = jobs[np.lexsort((start[jobs], machine[jobs]))]
    return np.split(jobs, np.searchsorted(machine[jobs], np.arange(1, count)))


def first_fit(opens: Ints, closes: Ints, start: Ints, length: Ints) -> Ints:
    """From each `start`, the first at which its `length` meets none of the periods, in order."""
    ahead = np.searchsorted(closes, start, side="right")
    waiting = np.flatnonzero((length > 0) & (ahead < len(opens)))
    waiting = waiting[start[waiting] + length[waiting] > opens[ahead[waiting]]]
    idle = np.r_[opens[1:] - closes[:-1], np.iinfo(np.int64).max]
    start = start.copy()
    start[waiting] = closes[_first_at_least(idle, ahead[waiting], length[waiting])]
    return start


def _first_at_least(values: Ints, first: Ints, needed: Ints) -> Ints:
    """For each need, the next position from `first` whose value meets it; the last meets all.

    A sparse table of maxima answers each in O(log n).
    """
    widest = [values]  # At level k, the largest of the 2^k values from each position on.
    while (step := 2 ** (len(widest) - 1)) < len(values):
        widest.append(np.maximum(widest[-1], np.r_[widest[-1][step:], values[-1:].repeat(step)]))
    for level in reversed(range(len(widest))):
        first = first + 2**level * (widest[level][first] < needed)
    return first
