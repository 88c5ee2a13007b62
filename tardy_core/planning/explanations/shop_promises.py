"""Finds the dates that can be promised for a shop's late jobs, all at once.

A late job may take any of its windows and machines. The other jobs stay in theirs, and may change
their order. Ends are compared on the clock, as the machines' working times can differ.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from time import monotonic

import numpy as np

from tardy_core.arrays import Flags
from tardy_core.errors import UndecidedError
from tardy_core.model.instance import ANY
from tardy_core.model.result import Result
from tardy_core.planning.explanations.sequencing import on_time_order
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.sequences import Machine, Run, by_machine, machines_of, runs_of
from tardy_core.single.exact.feasibility import on_time_starts

_LEAST_TEST_SECONDS = 0.005
"""An exact test gets an equal share of the time left, but at least so many seconds."""


def bring_forward(jobs: Jobs, result: Result, time_limit: float) -> tuple[Result, Flags]:
    """End each late job as early as the others allow, the heaviest first, and say which are proven.

    Each late job is held to its end so far, so the schedule always keeps every promise. A job that
    changes its machine or window leaves room behind it, so that earlier proofs lapse.
    """
    shop = _Shop(jobs, result, monotonic() + time_limit)
    late = np.flatnonzero(result.tardy)
    late = late[np.lexsort((result.end[late], -jobs.instance.weight[late]))]
    earliest = ~result.tardy
    with suppress(KeyboardInterrupt):
        tried = earliest.copy()
        while len(waiting := late[~tried[late]]) and monotonic() < shop.deadline:
            for done, job in enumerate(waiting.tolist()):
                if monotonic() > shop.deadline:
                    break
                place, proofs = shop.place(job), earliest[late]
                earliest[late] = False  # Lest Ctrl-C come between a move and the lapse.
                proven = shop.advance(job, len(waiting) - done)
                if shop.place(job) == place:
                    earliest[late] = proofs
                else:
                    tried[late] = False
                earliest[job], tried[job] = proven, True
    return shop.result(), earliest


class _Lane:
    """A machine's runs in their order, each due when its job is held to."""

    def __init__(self, machine: Machine, runs: list[Run]) -> None:
        self.machine, self.runs = machine, runs

    @cached_property
    def ends(self) -> list[int]:
        return self.machine.ends(self.runs)

    @cached_property
    def latest_ends(self) -> list[int]:
        return self.machine.latest_ends(self.runs)

    def end_of(self, job: int) -> int:
        return next(
            end for run, end in zip(self.runs, self.ends[1:], strict=True) if run.job == job
        )

    def without(self, job: int) -> "_Lane":
        return _Lane(self.machine, [run for run in self.runs if run.job != job])

    def held(self, run: Run) -> "_Lane":
        return _Lane(self.machine, [run if each.job == run.job else each for each in self.runs])

    @property
    def holds(self) -> bool:
        """Whether every run is on time."""
        return all(end <= run.due for run, end in zip(self.runs, self.ends[1:], strict=True))

    def inserted(self, new: Run) -> "_Lane | None":
        """The lane with a run in the first place at which all are on time, if there is one."""
        machine, runs, before = self.machine, self.runs, self.machine.family
        for position, free in enumerate(self.ends):
            if free + new.duration > new.due or (position and free > runs[position - 1].due):
                break
            end, last = machine.end(free, before, new), position == len(runs)
            if end <= new.due and (
                last or machine.end(end, new.family, runs[position]) <= self.latest_ends[position]
            ):
                lane = _Lane(machine, [*runs[:position], new, *runs[position:]])
                return lane if lane.holds else None
            before = ANY if last else runs[position].family
        return None

    def reordered(self, seconds: float) -> "_Lane | None":
        """The lane in an order that holds, or None if none does; or `UndecidedError`."""
        machine, runs, (opens, closes) = self.machine, self.runs, self.machine.stops
        release, duration, due = np.array([run[2:5] for run in runs], np.int64).reshape(-1, 3).T
        release = np.r_[release.clip(machine.free), opens]
        start = on_time_starts(
            release, np.r_[duration, closes - opens], np.r_[due, closes], seconds
        )
        if start is None:
            return None
        lane = _Lane(machine, [runs[position] for position in np.argsort(start[: len(runs)])])
        if lane.holds:
            return lane
        order = on_time_order(machine, runs, monotonic() + seconds)
        return None if order is None else _Lane(machine, order)


class _Shop:
    """A schedule that ends each job by the time that it is held to."""

    def __init__(self, jobs: Jobs, result: Result, deadline: float) -> None:
        self.jobs, self.given, self.deadline = jobs, result, deadline
        self.machines, self.allowed = machines_of(jobs.instance), jobs.instance.window_machine
        self.windows = self.machines[0].windows
        self.by_job = np.argsort(self.windows.job, kind="stable")
        self.first = np.searchsorted(self.windows.job[self.by_job], np.arange(len(jobs) + 1))
        busy = np.flatnonzero(result.end > result.start)
        self.orders = by_machine(busy, result.machine, result.start, len(self.machines))
        self.state: tuple[dict[int, _Lane], dict[int, tuple[int, int]]] = {}, {}
        """The lanes that were looked at, and the window and machine of the jobs that moved."""

    def place(self, job: int) -> tuple[int, int]:
        """The job's window and machine."""
        return self.state[1].get(job, (self.given.window[job], self.given.machine[job]))

    def advance(self, job: int, waiting: int) -> bool:
        """Move a late job to the earliest end that is found, and say whether none is earlier."""
        places = [
            (run, machine.index)
            for run in runs_of(self.machines[0], self.by_job[self.first[job] : self.first[job + 1]])
            for machine in self.machines
            if self.allowed[run.window] in (ANY, machine.index)
        ]
        share = (self.deadline - monotonic()) / (2 * waiting * len(places))
        proven = True
        for seconds in (0, max(share, _LEAST_TEST_SECONDS)):
            for run, machine in places:
                try:
                    self._improve(run, machine, seconds)
                except UndecidedError:
                    proven = False
        window, machine = self.place(job)
        [run] = runs_of(self.machines[0], np.array([window]))
        if run.duration:
            lane = self._lane(machine)
            self.state[0][machine] = lane.held(run._replace(due=max(run.due, lane.end_of(job))))
        return proven

    def result(self) -> Result:
        """The schedule as it now stands."""
        given, (lanes, places) = self.given, self.state
        window, machine, start = given.window.copy(), given.machine.copy(), given.start.copy()
        for job, place in places.items():
            (window[job], machine[job]), start[job] = place, self.windows.release[place[0]]
        for lane in lanes.values():
            for run, done in zip(lane.runs, lane.ends[1:], strict=True):
                start[run.job] = done - run.duration
        end = start + self.windows.duration[window]
        tardy = end > self.windows.due[window]
        objective = int(self.jobs.instance.weight[tardy].sum())
        return replace(
            given,
            objective=objective,
            start=start,
            end=end,
            tardy=tardy,
            window=window,
            machine=machine,
        )

    def _improve(self, run: Run, machine: int, seconds: float) -> None:
        """End the job earlier in this place, by bisection; with no `seconds`, just insert it."""
        if self._is_on_time(run.job):
            return
        if not run.duration:
            if self.jobs.windows["release"][run.window] < self._moment(run.job):
                self._move(run, machine, seconds)
            return
        low, halving = run.release + run.duration, False
        while low <= (high := self._work(self._moment(run.job) - 1, machine)):
            due = (low + high) // 2 if halving else high
            if not self._move(run._replace(due=due), machine, seconds):
                low = due + 1
            elif not seconds or self._is_on_time(run.job):
                return
            halving = True

    def _move(self, run: Run, machine: int, seconds: float) -> bool:
        """Have the job end by the run's due date on this machine, if there is a way."""
        if monotonic() > self.deadline:
            raise UndecidedError
        source, lanes = self.place(run.job)[1], {}
        if run.duration:
            lane = self._lane(machine)
            lane = lane.without(run.job) if machine == source else lane
            found = lane.inserted(run)
            if found is None and seconds:
                found = _Lane(lane.machine, [*lane.runs, run]).reordered(seconds)
            if found is None:
                return False
            lanes[machine] = found
        if source not in lanes:
            left = self._lane(source).without(run.job)  # The job may have been a shortcut.
            found = left if left.holds else left.reordered(seconds) if seconds else None
            if found is None:
                return False
            lanes[source] = found
        self.state = self.state[0] | lanes, self.state[1] | {run.job: (run.window, machine)}
        return True

    def _lane(self, machine: int) -> _Lane:
        if machine not in self.state[0]:
            jobs, own = self.orders[machine], self.machines[machine]
            runs = zip(
                runs_of(own, self.given.window[jobs]), self.given.end[jobs].tolist(), strict=True
            )
            self.state[0][machine] = _Lane(
                own, [run._replace(due=max(run.due, end)) for run, end in runs]
            )
        return self.state[0][machine]

    def _is_on_time(self, job: int) -> bool:
        return bool(self._moment(job) <= self.jobs.windows["due"][int(self.place(job)[0])])

    def _moment(self, job: int) -> int:
        """When the job now ends, on the clock."""
        window, machine = self.place(job)
        if not self.windows.duration[window]:
            return int(self.jobs.windows["release"][int(window)])
        end = self._lane(machine).end_of(job)
        return int(self.jobs.working.ending(np.array([end]), np.array([machine]))[0])

    def _work(self, moment: int, machine: int) -> int:
        return int(self.jobs.working.elapsed(np.array([moment]), np.array([machine]))[0])
