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
    """`on_time_starts`, given a share of the time left, lest one hard set use it all."""
    left = deadline - monotonic()
    if left <= 0:
        raise UndecidedError
    return on_time_starts(release, duration, due, max(left / 10, min(left, 0.1)))


def bring_forward(instance: Instance, result: Result, time_limit: float) -> tuple[Result, Flags]:
    """End each late job as early as the others allow, the heaviest first; on-time jobs may move.

    Each late job is held to its end so far, so the schedule always keeps every promise. Holds only
    ever tighten, so an end that was shown to be the earliest stays so; the flags say which were.
    """
    deadline = monotonic() + time_limit
    _, release, duration, due = (column[result.window] for column in instance.windows)
    start = result.start
    held = np.where(result.tardy, start + duration, due)
    earliest = np.maximum(release + duration, due)
    late = np.flatnonzero(result.tardy)

    def bisect(job: int) -> None:
        nonlocal start
        trial = start[job] + duration[job] - 1  # Most ends cannot be bettered; one test shows it.
        while earliest[job] <= trial:
            held[job] = trial
            if (found := starts_by(release, duration, held, deadline)) is None:
                earliest[job] = trial + 1
            else:
                start = found
            trial = earliest[job] + (start[job] + duration[job] - 1 - earliest[job]) // 2

    with suppress(KeyboardInterrupt):
        for job in late[np.lexsort((held[late], -instance.weight[late]))]:
            if monotonic() > deadline:
                break
            with suppress(UndecidedError):
                bisect(job)
            held[job] = max(start[job] + duration[job], due[job])
    end = start + duration
    objective = int(instance.weight[end > due].sum())
    return replace(result, start=start, tardy=end > due, objective=objective), end <= earliest
