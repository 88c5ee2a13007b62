"""Places the late jobs anew, where the machines' clocks differ.

The solver compares ends in working time, in which a machine that works on Mondays alone looks as
good as one that works all week.
"""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.model.result import Result
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.sequences import Machine, Run, by_machine, machines_of, runs_of
from tardy_core.planning.setups import without_late

_MOST_WINDOWS = 100_000
"""If the late jobs have more windows, one a machine, they stay where the solver put them."""
_GAPS_TRIED = 300_000
"""In all; each window gets an equal share of them."""


def place_by_the_clock(jobs: Jobs, result: Result) -> Result:
    """The result with each late job, by release, where it ends first on the clock.

    No on-time job becomes late, so the objective cannot rise.
    """
    instance, windows = jobs.instance, jobs.instance.windows
    if not (jobs.working.differ and 0 < result.tardy[windows.job].sum() <= _MOST_WINDOWS):
        return result
    start, kept = without_late(instance, result)
    window, machine, busy = result.window.copy(), result.machine.copy(), result.end > result.start
    machines, allowed = machines_of(instance), instance.window_machine
    orders = by_machine(np.flatnonzero(kept & busy), machine, start, len(machines))
    lanes = [
        _Lane(own, window[order], start[order]) for own, order in zip(machines, orders, strict=True)
    ]
    asked = np.flatnonzero((busy & ~kept)[windows.job] & (windows.duration > 0))
    asked = asked[np.argsort(jobs.windows["release"].to_numpy()[asked], kind="stable")]
    choices: dict[int, list[Run]] = {}
    for run in runs_of(machines[0], asked):
        choices.setdefault(run.job, []).append(run)

    def offer(run: Run) -> tuple[bool, int, int, int, Run]:
        index = allowed[run.window]
        position, end = lanes[index].first_gap(run, _GAPS_TRIED // len(asked))
        moment = jobs.working.clocks[index].ending(np.array([end]))[0]
        return end > run.due, moment, position, end, run

    for job, runs in choices.items():
        *_, position, end, run = min(map(offer, runs))
        window[job], machine[job], start[job] = run.window, allowed[run.window], end - run.duration
        lanes[machine[job]].insert(position, run, end)
    ends = start + windows.duration[window]
    tardy = ends > windows.due[window]
    placed = replace(result, start=start, end=ends, window=window, machine=machine, tardy=tardy)
    return replace(placed, objective=int(instance.weight[tardy].sum()))


class _Lane:
    """A machine's runs in their order, with the `ends` from which they do not move."""

    def __init__(self, machine: Machine, windows: Ints, start: Ints) -> None:
        self.machine, self.runs = machine, runs_of(machine, windows)
        self.ends: list[int] = (start + machine.windows.duration[windows]).tolist()

    def first_gap(self, run: Run, tries: int) -> tuple[int, int]:
        """Where the run first fits, of so many gaps after its release and the last, and its end."""
        first, last = bisect_right(self.ends, run.release), len(self.runs)
        for position in range(first, min(first + tries, last)):
            end, following = self._end_at(position, run), self.runs[position]
            if self.machine.end(end, run.family, following) <= self.ends[position]:
                return position, end
        return last, self._end_at(last, run)

    def insert(self, position: int, run: Run, end: int) -> None:
        self.runs.insert(position, run)
        self.ends.insert(position, end)

    def _end_at(self, position: int, run: Run) -> int:
        if not position:
            return self.machine.end(self.machine.free, self.machine.family, run)
        return self.machine.end(self.ends[position - 1], self.runs[position - 1].family, run)
