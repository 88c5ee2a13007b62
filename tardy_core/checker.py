"""The independent check of a schedule. It shares no code with any method."""

import numpy as np

from tardy_core.arrays import Flags, Ints, sums
from tardy_core.batch import Batch
from tardy_core.errors import ScheduleError
from tardy_core.instance import Instance
from tardy_core.result import Result


def check(instance: Instance, result: Result) -> None:
    """Raise `ScheduleError` unless the result is a full, valid schedule of the stated value."""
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
    found["a required job is tardy"] = instance.required & result.tardy
    found["the bound exceeds the objective"] = np.array([result.lower_bound > result.objective])
    if broken := [fault for fault, where in found.items() if where.any()]:
        raise ScheduleError("; ".join(broken))


def faults(batch: Batch, start: Ints, tardy: Flags, objective: Ints) -> dict[str, Flags]:
    """For each kind of fault, which of the batch's schedules have it."""
    end = start + batch.duration
    late = end > batch.due

    def anywhere(jobs: Flags) -> Flags:
        return sums(jobs.astype(np.int64), batch.offsets) > 0

    return {
        "a job starts before its release": anywhere((start < batch.release) | (end < start)),
        "two jobs overlap": anywhere(_overlaps(batch, start, end)),
        "a tardy flag is wrong": anywhere(late != tardy),
        "the objective is not the tardy weight": np.not_equal(
            sums(batch.weight * late, batch.offsets), objective
        ),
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
