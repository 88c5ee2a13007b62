"""The constants by which the beam ranks nodes, and how they change as jobs are placed."""

from typing import NamedTuple

import numpy as np

from tardy_core.jit import leaf


class Guide(NamedTuple):
    """Time is in standard deviations of a duration.

    A constant holds when 30 jobs are left, and its `trend` is its change for each factor of e.
    """

    softness: float = 3.2
    """Of the maximum over critical paths."""
    softness_trend: float = 0.5
    step: float = 0.85
    """What passing a machine takes, beyond its mean duration."""
    step_trend: float = 0.28
    crossing: float = 0.3
    """What a path gains by changing machines at all."""
    crossing_trend: float = -1.4
    length: float = 0.23
    """A waiting job's burden, for each unit of its mean duration."""
    unevenness: float = 0.19
    """The same, for the standard deviation of its durations."""
    burden_trend: float = -0.3
    load: float = 0.0
    """The weight of the machines' mean bound."""
    strain: float = 0.5
    """The weight of the amount by which the largest bound is past the target."""
    strain_trend: float = 0.5
    noise: float = 0.05
    """The most that chance adds to a burden, so that the same jobs give other orders."""


class Level(NamedTuple):
    """The guide's constants for one number of jobs left, as the kernels use them."""

    softness: float
    step: float
    crossing: float
    burden: float
    load: float
    strain: float


@leaf
def level_of(guide: Guide, left: int) -> Level:
    """The constants when this many jobs are left."""
    scale = np.log(left / 30)
    softness = guide.softness * np.exp(guide.softness_trend * scale)
    return Level(
        softness * np.log(2),
        guide.step + guide.step_trend * scale,
        np.exp((guide.crossing + guide.crossing_trend * scale) / softness),
        np.exp(guide.burden_trend * scale),
        guide.load,
        guide.strain * np.exp(guide.strain_trend * scale),
    )
