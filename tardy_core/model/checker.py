"""The independent check of a schedule. It shares no code with any method."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

import numpy as np

from tardy_core.arrays import Flags, Ints, sums
from tardy_core.errors import ScheduleError
from tardy_core.model.batch import Batch
from tardy_core.model.instance import ANY, MAX_MACHINES, Instance
from tardy_core.model.result import Result, Results


class Fault(StrEnum):
    """What can be wrong with a schedule; the value is the sentence that says so."""

    BEFORE_RELEASE = "a job starts before its release"
    OVERLAP = "two jobs overlap"
    WRONG_WINDOW = "a job runs in a window that is not its own"
    WRONG_MACHINE = "a job runs on a machine that its window does not allow"
    END = "an end is not the start plus the duration"
    SETUP = "a machine is not ready for a job, or has no room for its set-up"
    IN_DOWNTIME = "a job runs during downtime"
    PRECEDENCE = "a job starts before its predecessor has ended"
    TARDY_FLAG = "a tardy flag is wrong"
    OBJECTIVE = "the objective is not the tardy weight"
    REQUIRED_TARDY = "a required job is tardy"
    BOUND = "the bound exceeds the objective"


def check(instance: Instance, result: Result) -> None:
    """Make sure that a result is a full, valid schedule of the stated value.

    Args:
        instance: What was to be scheduled.
        result: The schedule, from any source.

    Raises:
        ScheduleError: It is not; the message names each fault.
    """
    columns = result.start, result.end, result.tardy, result.machine, result.window
    if {*map(len, columns)} != {len(instance)}:
        raise ScheduleError(f"the schedule does not have {len(instance)} jobs")
    if broken := _broken(instance, result):
        raise ScheduleError("; ".join(broken))


def faults_of(instances: Sequence[Instance], results: Results) -> dict[Fault, Flags]:
    """For each kind of fault, which of the results have it. A batch is checked all at once."""
    if isinstance(instances, Batch):
        return faults(instances, results.start, results.tardy, results.objective)
    broken = [_broken(*pair) for pair in zip(instances, results, strict=True)]
    return {fault: np.array([fault in each for each in broken], np.bool_) for fault in Fault}


def _broken(instance: Instance, result: Result) -> list[Fault]:
    windows, used = instance.windows, result.window
    known = ((used >= 0) & (used < len(windows.job))).all()
    if not known or (windows.job[used] != np.arange(len(instance))).any():
        return [Fault.WRONG_WINDOW]
    machine, allowed = result.machine, instance.window_machine[used]
    if (
        (machine < 0) | (machine >= instance.machines) | (allowed != ANY) & (allowed != machine)
    ).any():
        return [Fault.WRONG_MACHINE]
    offsets = np.array([0, len(instance)])
    ran = Batch(
        offsets, windows.release[used], windows.duration[used], windows.due[used], instance.weight
    )
    found = faults(ran, result.start, result.tardy, np.array([result.objective]), machine)
    found[Fault.END] = result.end != result.start + ran.duration
    runs = _in_order(machine, result.start, ran.duration)
    times = result.start[runs], (result.start + ran.duration)[runs]
    found[Fault.IN_DOWNTIME], found[Fault.SETUP] = _machine_faults(
        instance, runs, machine[runs], *times
    )
    job, predecessor = instance.after.T
    start = _on_the_clock(instance, machine[job], result.start[job], "right")
    end = _on_the_clock(instance, machine[predecessor], result.end[predecessor], "left")
    found[Fault.PRECEDENCE] = start < end
    found[Fault.REQUIRED_TARDY] = instance.required & result.tardy
    found[Fault.BOUND] = np.array([result.lower_bound > result.objective])
    return [fault for fault, where in found.items() if where.any()]


def _on_the_clock(
    instance: Instance, machine: Ints, times: Ints, side: Literal["left", "right"]
) -> Ints:
    """The times with their machines' pauses added; one at the very time only on the `right`."""
    moments = times.copy()
    for each in np.unique(instance.pauses[:, 0]):
        own, chosen = instance.pauses[instance.pauses[:, 0] == each], machine == each
        at, length = own[np.argsort(own[:, 1]), 1:].T
        moments[chosen] += np.r_[0, np.cumsum(length)][np.searchsorted(at, times[chosen], side)]
    return moments


def faults(
    batch: Batch, start: Ints, tardy: Flags, objective: Ints, machine: Ints | int = 0
) -> dict[Fault, Flags]:
    """For each kind of fault, which of the batch's schedules have it."""
    end = start + batch.duration
    late = end > batch.due

    def anywhere(jobs: Flags) -> Flags:
        return sums(jobs.astype(np.int64), batch.offsets) > 0

    return {
        Fault.BEFORE_RELEASE: anywhere((start < batch.release) | (end < start)),
        Fault.OVERLAP: anywhere(_overlaps(batch, start, end, machine)),
        Fault.TARDY_FLAG: anywhere(late != tardy),
        Fault.OBJECTIVE: np.not_equal(sums(batch.weight * late, batch.offsets), objective),
    }


def _overlaps(batch: Batch, start: Ints, end: Ints, machine: Ints | int) -> Flags:
    """Which jobs start before the one ahead of them ends. A job of no length overlaps nothing."""
    owner = np.repeat(np.arange(len(batch)), batch.sizes) * MAX_MACHINES + machine
    order = _in_order(owner, start, batch.duration)
    ahead, behind = order[:-1], order[1:]
    overlaps = np.zeros(len(start), np.bool_)
    overlaps[behind] = (owner[ahead] == owner[behind]) & (start[behind] < end[ahead])
    return overlaps


def _in_order(machine: Ints, start: Ints, duration: Ints) -> Ints:
    """The jobs that take time, by machine and start."""
    order = np.lexsort((start, machine))
    return order[duration[order] > 0]


def _machine_faults(
    instance: Instance, jobs: Ints, machine: Ints, start: Ints, end: Ints
) -> tuple[Flags, Flags]:
    """Which of these jobs, by machine and start, meet downtime; and which lack their set-up."""
    in_downtime, unready = np.zeros((2, len(jobs)), np.bool_)
    states = {row[0]: row[1:] for row in instance.initial_state.tolist()}
    for own, first, count in zip(
        *np.unique(machine, return_index=True, return_counts=True), strict=True
    ):
        run, family = slice(first, first + count), instance.family[jobs[first : first + count]]
        before, free = states.get(own, (ANY, start[first]))
        pause = instance.setup_times(own, np.r_[before, family[:-1]], family)
        periods = instance.downtime[instance.downtime[:, 0] == own, 1:]
        opens, closes = np.sort(periods[periods[:, 0] < periods[:, 1]].T)
        begun, over = np.searchsorted(opens, end[run]), np.searchsorted(closes, start[run], "right")
        in_downtime[run] = begun > over
        unready[run] = (
            _longest_uptime(opens, closes, np.r_[free, end[run][:-1]], start[run]) < pause
        )
    return in_downtime, unready


def _longest_uptime(opens: Ints, closes: Ints, first: Ints, last: Ints) -> Ints:
    """For each period from `first` to `last`, its longest stretch without downtime.

    With both sorted, the machine is up from the k-th close to the next open after the k-th.
    """
    longest = last - first
    lows, highs = np.searchsorted(closes, first, "right"), np.searchsorted(opens, last)
    for index in np.flatnonzero((lows < highs) & (longest > 0)):
        met = slice(lows[index], highs[index])
        longest[index] = (np.r_[opens[met], last[index]] - np.r_[first[index], closes[met]]).max(
            initial=0
        )
    return longest
