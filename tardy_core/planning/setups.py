"""Finds the set-ups that a schedule needs, and what is left of it if late jobs are dropped."""

from collections.abc import Sequence

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.model.instance import Instance
from tardy_core.model.result import Result
from tardy_core.planning.sequences import NEVER, Machine, Run, by_machine, machines_of, runs_of


def set_ups(instance: Instance, result: Result, start: Ints, kept: Flags) -> tuple[Ints, Ints]:
    """For each job that is `kept`, the length of its set-up, and the latest start for that."""
    length, begin = np.zeros_like(start), start.copy()
    busy = np.flatnonzero(kept & (result.end > result.start))
    orders = by_machine(busy, result.machine, start, instance.machines)
    for machine, jobs in zip(machines_of(instance), orders, strict=True):
        length[jobs], begin[jobs] = machine.set_up(instance.family[jobs], start[jobs])
    return length, begin


def without_late(instance: Instance, result: Result) -> tuple[Ints, Flags]:
    """The starts once the late jobs are dropped, and which jobs are kept.

    Dropping a job can lengthen the next set-up. Jobs then start later, and a late job is kept only
    as a shortcut, without which an on-time job that follows it would be late.
    """
    start, kept = result.start.copy(), ~result.tardy
    if not instance.setups.any():
        return start, kept
    busy = np.flatnonzero(result.end > result.start)
    orders = by_machine(busy, result.machine, start, instance.machines)
    for machine, jobs in zip(machines_of(instance), orders, strict=True):
        on_time = jobs[kept[jobs]]
        begin = machine.set_up(instance.family[on_time], start[on_time])[1]
        if (begin >= np.r_[machine.free, result.end[on_time]][:-1]).all():
            continue
        jobs = jobs[start[jobs] <= start[on_time[-1]]]
        runs = [
            run._replace(release=int(start[run.job]), due=run.due if kept[run.job] else NEVER)
            for run in runs_of(machine, result.window[jobs])
        ]
        runs = _with_shortcuts(machine, runs)
        for run, end in zip(runs, machine.ends(runs)[1:], strict=True):
            start[run.job], kept[run.job] = end - run.duration, True
    return start, kept


def _with_shortcuts(machine: Machine, runs: Sequence[Run]) -> list[Run]:
    """The on-time runs, and the late ones that cannot be skipped. The last is on time."""
    latest, on_time = [run.due for run in runs], list(range(len(runs)))
    for position in reversed(range(len(runs) - 1)):
        following = {position + 1, on_time[position + 1]}
        latest[position] = max(
            machine.latest_end(runs[position], runs[each], latest[each]) for each in following
        )
        if runs[position].due == NEVER:
            on_time[position] = on_time[position + 1]
    kept, free, family, position = [], machine.free, machine.family, 0
    while position < len(runs):
        farthest = next(
            each
            for each in range(on_time[position], position - 1, -1)
            if machine.end(free, family, runs[each]) <= latest[each]
        )
        kept.append(run := runs[farthest])
        free, family, position = machine.end(free, family, run), run.family, farthest + 1
    return kept
