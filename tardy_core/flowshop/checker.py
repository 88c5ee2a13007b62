"""Checks a flow shop's schedule independently: it shares no code with any method."""

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.errors import ScheduleError
from tardy_core.flowshop.model import Dues, Result, checked_line


def check(
    times: ArrayLike,
    result: Result,
    *,
    release: ArrayLike | None = None,
    due: Dues | None = None,
    weight: ArrayLike | None = None,
) -> None:
    """Verify that a result is a full, valid schedule of the stated makespan and late weight.

    Args:
        times: The durations, as `times[job][machine]`.
        result: What `solve` returned for them, or a schedule from elsewhere.
        release: As in `solve`.
        due: As in `solve`.
        weight: As in `solve`.

    Raises:
        ScheduleError: It is not; the message names the faults.
        InputError: `times` is not a table of durations, or another argument does not fit it.
    """
    line = checked_line(times, release, due, weight)
    durations = line.times
    if result.start.shape != durations.shape or sorted(result.order) != [*range(len(durations))]:
        raise ScheduleError(f"the schedule does not have each of {len(durations)} jobs once")
    start = result.start[result.order]
    end = start + durations[result.order]
    done = np.maximum(line.release, (result.start + durations).max(axis=1, initial=0))
    tardy, makespan = done > line.due, done.max(initial=0)
    measure = "late weight" if line.has_due_dates else "makespan"
    objective = line.weight[tardy].sum() if line.has_due_dates else makespan
    found = {
        "an operation starts before 0": np.any(start < 0),
        "a job starts before its release": np.any(result.start < line.release[:, None]),
        "a job is on two machines at once": np.any(start[:, 1:] < end[:, :-1]),
        "a job does not wait its turn on a machine": np.any(start[1:] < end[:-1]),
        f"the objective is not the {measure}": result.objective != objective,
        "the makespan is not the last end": result.makespan != makespan,
        "the tardy jobs are not those that end late": not np.array_equal(result.tardy, tardy),
        "the makespan's bound exceeds it": result.makespan_bound > result.makespan,
        "the bound exceeds the objective": result.lower_bound > result.objective,
    }
    if broken := [fault for fault, present in found.items() if present]:
        raise ScheduleError("; ".join(broken))
