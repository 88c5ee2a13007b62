"""The independent check of a schedule. It shares no code with any method."""

from enum import StrEnum

import numpy as np

from tardy_core.arrays import Flags, Ints, sums
from tardy_core.errors import ScheduleError
from tardy_core.model.batch import Batch
from tardy_core.model.instance import Instance
from tardy_core.model.result import Result


class Fault(StrEnum):
    """What can be wrong with a schedule; the value is the sentence that says so."""

    BEFORE_RELEASE = "a job starts before its release"
    OVERLAP = "two jobs overlap"
    IN_DOWNTIME = "a job runs during downtime"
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
    windows, used = instance.windows, result.window
    if not len(result.start) == len(result.tardy) == len(used) == len(instance):
        raise ScheduleError(f"the schedule does not have {len(instance)} jobs")
    known = ((used >= 0) & (used < len(windows.job))).all()
    if not known or (windows.job[used] != np.arange(len(instance))).any():
        raise ScheduleError("a job runs in a window that is not its own")
    offsets = np.array([0, len(instance)])
    ran = Batch(
        offsets, windows.release[used], windows.duration[used], windows.due[used], instance.weight
    )
    found = faults(ran, result.start, result.tardy, np.array([result.objective]))
    found[Fault.IN_DOWNTIME] = _in_downtime(instance.downtime, result.start, ran.duration)
    found[Fault.REQUIRED_TARDY] = instance.required & result.tardy
    found[Fault.BOUND] = np.array([result.lower_bound > result.objective])
    if broken := [fault for fault, where in found.items() if where.any()]:
        raise ScheduleError("; ".join(broken))


def faults(batch: Batch, start: Ints, tardy: Flags, objective: Ints) -> dict[Fault, Flags]:
    """For each kind of fault, which of the batch's schedules have it."""
    end = start + batch.duration
    late = end > batch.due

    def anywhere(jobs: Flags) -> Flags:
        return sums(jobs.astype(np.int64), batch.offsets) > 0

    return {
        Fault.BEFORE_RELEASE: anywhere((start < batch.release) | (end < start)),
        Fault.OVERLAP: anywhere(_overlaps(batch, start, end)),
        Fault.TARDY_FLAG: anywhere(late != tardy),
        Fault.OBJECTIVE: np.not_equal(sums(batch.weight * late, batch.offsets), objective),
    }


def _overlaps(batch: Batch, start: Ints, end: Ints) -> Flags:
    """Which jobs start before the one ahead of them ends. A job of no length overlaps nothing."""
    owner = np.repeat(np.arange(len(batch)), batch.sizes)
    order = np.lexsort((start, owner))
    order = order[batch.duration[order] > 0]
    ahead, behind = order[:-1], order[1:]
    overlaps = np.zeros(len(start), np.bool_)
    overlaps[behind] = (owner[ahead] == owner[behind]) & (start[behind] < end[ahead])
    return overlaps


def _in_downtime(downtime: Ints, start: Ints, duration: Ints) -> Flags:
    """Which jobs meet a period: more periods begin before they end than are over as they start."""
    opens, closes = np.sort(downtime[downtime[:, 1] < downtime[:, 2], 1:].T)
    begun, over = np.searchsorted(opens, start + duration), np.searchsorted(closes, start, "right")
    return (duration > 0) & (begun > over)
