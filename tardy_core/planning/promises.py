"""The earliest dates that can be promised for the late jobs, all at once."""

from contextlib import suppress
from dataclasses import replace
from time import monotonic

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import UndecidedError
from tardy_core.instance import Instance
from tardy_core.result import Result
from tardy_core.search.feasibility import on_time_starts


def starts_by(release: Ints, duration: Ints, due: Ints, deadline: float) -> Ints | None:
    """`on_time_starts`, given a share of the time left, so that one hard set does not use it all."""
    left = deadline - monotonic()
    if left <= 0:
        raise UndecidedError
    return on_time_starts(release, duration, due, max(left / 10, min(left, 0.1)))


def bring_forward(instance: Instance, result: Result, deadline: float) -> tuple[Result, Flags]:
    """End each late job as early as the others allow, the heaviest first; on-time jobs may move.

    Each late job is held to its end so far, so the schedule always keeps every promise. Holds only
    ever tighten, so an end that was shown to be the earliest stays so; the flags say which were.
    """
    _, release, duration, due = (column[result.window] for column in instance.windows)
    start, busy = result.start.copy(), duration > 0
    held = np.where(result.tardy, start + duration, due)
    earliest = np.maximum(release + duration, due)
    late = np.flatnonzero(result.tardy & busy)
    with suppress(KeyboardInterrupt):
        for job in late[np.lexsort((held[late], -instance.weight[late]))]:
            if monotonic() > deadline:
                break
            end = max(start[job] + duration[job], due[job])
            trial = end - 1  # Most ends cannot be bettered, which one test shows.
            with suppress(UndecidedError):
                while earliest[job] < end:
                    held[job] = trial
                    found = starts_by(release[busy], duration[busy], held[busy], deadline)
                    if found is None:
                        earliest[job] = trial + 1
                    else:
                        start[busy] = found
                        end = max(start[job] + duration[job], due[job])
                    trial = earliest[job] + (end - earliest[job]) // 2
            held[job] = end
    tardy = start + duration > due
    objective = int(instance.weight[tardy].sum())
    return replace(
        result, start=start, tardy=tardy, objective=objective
    ), start + duration <= earliest
