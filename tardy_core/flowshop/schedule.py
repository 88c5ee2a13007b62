"""From an order of jobs to the moments at which their operations run."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.jit import kernel


@kernel
def ends(times: Ints, order: Ints) -> Ints:
    """When each operation ends, if none waits longer than it must; shaped as `times`."""
    end, front = np.zeros(times.shape, np.int64), np.zeros(times.shape[1], np.int64)
    for job in order:
        ready = 0
        for machine in range(len(front)):
            ready = max(ready, front[machine]) + times[job, machine]
            end[job, machine] = front[machine] = ready
    return end


@kernel
def makespan(times: Ints, order: Ints) -> int:
    """When the last of these jobs leaves the last machine."""
    return ends(times, order)[order[-1], -1] if len(order) and times.shape[1] else 0
