"""Computes when each operation ends, and the makespan, for a given order of jobs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Ints
from tardy_core.runtime.jit import inlined, kernel


@inlined
def advance(front: NDArray[Any], durations: NDArray[Any], after: NDArray[Any]) -> int:
    """Write when each machine is free `after` one more job, and return when that job is done."""
    return advance_from(0, front, durations, after)


@inlined
def advance_from(
    release: int, front: NDArray[Any], durations: NDArray[Any], after: NDArray[Any]
) -> int:
    """The same, for a job that cannot start before its `release`."""
    end = release
    for machine in range(len(front)):
        end = max(end, front[machine]) + durations[machine]
        after[machine] = end
    return end


@kernel
def ends(times: Ints, order: Ints, release: Ints) -> Ints:
    """When each operation ends, if none waits longer than it must; shaped as `times`."""
    end, front = np.zeros(times.shape, np.int64), np.zeros(times.shape[1], np.int64)
    for job in order:
        advance_from(release[job], front, times[job], end[job])
        front = end[job]
    return end


@kernel
def makespan(times: Ints, order: Ints) -> int:
    """When the last of these jobs leaves the last machine."""
    front, ready = np.zeros(times.shape[1], np.int64), 0
    for job in order:
        ready = advance(front, times[job], front)
    return ready
