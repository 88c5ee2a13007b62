"""Prepares the beam's subproblem: some jobs to order between a fixed prefix and suffix."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.parameters import EstimateParameters
from tardy_core.runtime.jit import kernel

Reals = NDArray[np.float32]

_KEY_RANGE = 2**40
"""Keys lie below this: enough that sums seldom collide, and too little for them to overflow."""
_LEAST_DEVIATION = 0.1
"""Stands in for a smaller standard deviation, so that equal durations still have a unit."""


class Subproblem(NamedTuple):
    """Time is in standard deviations of a duration, so that its unit does not matter."""

    line: Reals
    """`[side, job, machine]`: the durations."""
    fronts: Reals
    """`[side, machine]`: those of the fixed prefix and suffix."""
    lead_time: Reals
    """`[side, machine]`: the mean time that a job needs to reach the middle of a machine."""
    difficulty: Reals
    """For each job, what the estimate adds for as long as the job is left."""
    key: Ints
    """`[side, job]`: random numbers, whose sum is a hash of a node's jobs."""
    target: float
    """The makespan hoped for; a node whose bound is past it ranks lower."""
    limit: float
    """Only makespans below this are of use."""


@kernel
def subproblem_of(
    times: Ints, fronts: Ints, target: int, limit: int, estimate: EstimateParameters, rng: Generator
) -> Subproblem:
    """Scale `times[job, machine]`, and the `fronts`, `target` and `limit` of a `Subproblem`.

    The jobs' difficulties follow the parameters in `estimate`.
    """
    jobs, machines = times.shape
    mean, unit = _moments(times)
    line, difficulty = np.empty((2, jobs, machines), np.float32), np.empty(jobs, np.float32)
    key = np.empty((2, jobs), np.int64)
    for job in range(jobs):
        total = squares = 0.0
        for machine in range(machines):
            duration = times[job, machine] / unit
            line[0, job, machine] = line[1, job, machines - 1 - machine] = duration
            total += duration - mean[machine] / unit
            squares += (duration - mean[machine] / unit) ** 2
        length = total / machines
        unevenness = max(squares / machines - length**2, 0) ** 0.5
        noise = estimate.noise * rng.random()
        difficulty[job] = estimate.length * length + estimate.unevenness * unevenness + noise
        key[0, job], key[1, job] = rng.random() * _KEY_RANGE, rng.random() * _KEY_RANGE
    ends, lead_time = np.empty((2, machines), np.float32), np.empty((2, machines), np.float32)
    for side in range(2):
        reached = 0.0
        for machine in range(machines):
            usual = mean[machines - 1 - machine if side else machine] / unit
            lead_time[side, machine], reached = reached + usual / 2, reached + usual
            ends[side, machine] = (fronts[side, machine] - fronts[side, 0]) / unit
    origin = fronts[0, 0] + fronts[1, 0]
    scaled_target, scaled_limit = (target - origin) / unit, (limit - origin - 0.5) / unit
    return Subproblem(line, ends, lead_time, difficulty, key, scaled_target, scaled_limit)


@kernel
def _moments(times: Ints) -> tuple[Floats, float]:
    """Each machine's mean duration, and the standard deviation from those means."""
    jobs, machines = times.shape
    mean, squares = np.zeros(machines), 0.0
    for job in range(jobs):
        for machine in range(machines):
            mean[machine] += times[job, machine] / jobs
    for job in range(jobs):
        for machine in range(machines):
            squares += (times[job, machine] - mean[machine]) ** 2
    return mean, max((squares / times.size) ** 0.5, _LEAST_DEVIATION)
