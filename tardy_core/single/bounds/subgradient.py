"""The subgradient steps of the Lagrangian bounds: smoothed, and scaled for each job."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats
from tardy_core.runtime.jit import inlined, kernel

FIRST_STEP, STEP_DECAY = 1.5, 0.05
"""The first step's size, as a multiple of the gap, and the share of it that is left at the end."""
DURATION_EXPONENT, EPSILON = 0.5, 1e-9
"""A job's step is scaled by this power of its duration; `EPSILON` keeps the scales' sum above 0."""
MEAN_RATE, VARIANCE_RATE, VARIANCE_FLOOR = 0.06, 0.1, 0.05
"""How fast the subgradient's running mean and variance follow it, and the least variance."""
MEAN_SHARE, LATEST_SHARE = 0.7, 0.3
"""A step's direction mixes the running mean and the latest subgradient in these shares."""


class Direction(NamedTuple):
    """For each job, the `rate` at which it moves, and its subgradient's running moments."""

    rate: Floats
    mean: Floats
    variance: Floats


@kernel
def new_direction(jobs: int) -> Direction:
    """A direction in which no job moves until it is given a rate."""
    return Direction(np.zeros(jobs), np.zeros(jobs), np.ones(jobs))


@kernel
def first_step(direction: Direction, gap: float) -> float:
    """The size of the first step, if the bound lies `gap` above the best known value."""
    return float(FIRST_STEP * gap / (sum(direction.rate) + EPSILON))


@inlined
def shrunk(size: float, steps: int) -> float:
    """The size of the next of so many `steps`."""
    return float(size * STEP_DECAY ** (1 / steps))


@inlined
def move(direction: Direction, job: int, subgradient: float, step: int, size: float) -> float:
    """How far the job's price rises. Long jobs move faster, and those whose uses vary slower."""
    mean, variance = direction.mean, direction.variance
    mean[job] += max(MEAN_RATE, 1 / (step + 1)) * (subgradient - mean[job])
    variance[job] += VARIANCE_RATE * (subgradient**2 + VARIANCE_FLOOR - variance[job])
    mixed = MEAN_SHARE * mean[job] + LATEST_SHARE * subgradient
    return float(size * direction.rate[job] * mixed / variance[job])
