"""Checks a flow shop's schedule independently: it shares no code with any method."""

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.errors import ScheduleError
from tardy_core.flowshop.model import Result, checked


def check(times: ArrayLike, result: Result) -> None:
    """Verify that a result is a full, valid schedule of the stated makespan.

    Args:
        times: The durations, as `times[job][machine]`.
        result: What `solve` returned for them, or a schedule from elsewhere.

    Raises:
        ScheduleError: It is not; the message names the faults.
        InputError: `times` is not a table of durations.
    """
    durations = checked(times)
    if result.start.shape != durations.shape or sorted(result.order) != [*range(len(durations))]:
        raise ScheduleError(f"the schedule does not have each of {len(durations)} jobs once")
    start = result.start[result.order]
    end = start + durations[result.order]
    found = {
        "an operation starts before 0": np.any(start < 0),
        "a job is on two machines at once": np.any(start[:, 1:] < end[:, :-1]),
        "a job does not wait its turn on a machine": np.any(start[1:] < end[:-1]),
        "the objective is not the makespan": result.objective != end.max(initial=0),
        "the bound exceeds the objective": result.lower_bound > result.objective,
    }
    if broken := [fault for fault, present in found.items() if present]:
        raise ScheduleError("; ".join(broken))
