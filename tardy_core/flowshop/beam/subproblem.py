"""Some jobs and the fronts on either side of them, as the beam sees them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.beam.estimate import Guide, Reals
from tardy_core.runtime.jit import kernel


class Gap(NamedTuple):
    """Time is in standard deviations of a duration, so that its unit does not matter."""

    line: Reals
    fronts: Reals
    passage: Reals
    """`[side, machine]`: the mean time that a job needs to reach the middle of a machine."""
    burden: Reals
    """For each job, what the guess adds for as long as the job is left."""
    key: Ints
    """`[side, job]`: random numbers, whose sum tells one node's jobs from another's."""
    target: float
    """The makespan hoped for; a node whose bound is past it ranks lower."""
    limit: float
    """Only makespans below this are of use."""


@kernel
def gap_of(
    durations: Ints, fronts: Ints, target: int, limit: int, guide: Guide, random: Generator
) -> Gap:
    """The beam's view of `durations[job, machine]` between two fronts, to end below `limit`."""
    jobs, machines = durations.shape
    mean, unit = _moments(durations)
    line, burden = np.empty((2, jobs, machines), np.float32), np.empty(jobs, np.float32)
    key = np.empty((2, jobs), np.int64)
    for job in range(jobs):
        total = squares = 0.0
        for machine in range(machines):
            duration = durations[job, machine] / unit
            line[0, job, machine] = line[1, job, machines - 1 - machine] = duration
            total += duration - mean[machine] / unit
            squares += (duration - mean[machine] / unit) ** 2
        length = total / machines
        unevenness = max(squares / machines - length**2, 0) ** 0.5
        burden[job] = (
            guide.length * length + guide.unevenness * unevenness + guide.noise * random.random()
        )
        key[0, job], key[1, job] = random.random() * 2**40, random.random() * 2**40
    ends, passage = np.empty((2, machines), np.float32), np.empty((2, machines), np.float32)
    for side in range(2):
        reached = 0.0
        for machine in range(machines):
            usual = mean[machines - 1 - machine if side else machine] / unit
            passage[side, machine], reached = reached + usual / 2, reached + usual
            ends[side, machine] = (fronts[side, machine] - fronts[side, 0]) / unit
    origin = fronts[0, 0] + fronts[1, 0]
    return Gap(
        line, ends, passage, burden, key, (target - origin) / unit, (limit - origin - 0.5) / unit
    )


@kernel
def _moments(durations: Ints) -> tuple[Floats, float]:
    """Each machine's mean duration, and the standard deviation from those means."""
    jobs, machines = durations.shape
    mean, squares = np.zeros(machines), 0.0
    for job in range(jobs):
        for machine in range(machines):
            mean[machine] += durations[job, machine] / jobs
    for job in range(jobs):
        for machine in range(machines):
            squares += (durations[job, machine] - mean[machine]) ** 2
    return mean, max((squares / durations.size) ** 0.5, 0.1)
