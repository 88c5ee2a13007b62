"""The constants of the beam's guess, and how they change as jobs are placed."""

from typing import NamedTuple

import numpy as np

from tardy_core.jit import leaf


class Guide(NamedTuple):
    """The guess's constants, with time in standard deviations of a duration.

    A `trend` is the change for each factor of e in the jobs left, from 30.
    """

    softness: float = 3.2
    softness_trend: float = 0.48
    step: float = 0.6
    step_trend: float = 0.4
    crossing: float = -0.35
    crossing_trend: float = -1.0
    bound: float = 0.25
    bound_trend: float = -0.03
    length: float = 0.15
    unevenness: float = 0.14
    burden_trend: float = -0.4
    load: float = -0.1


class Level(NamedTuple):
    """The guide's constants for one number of jobs left."""

    softness: float
    step: float
    crossing: float
    bound: float
    burden: float
    load: float


@leaf
def level_of(guide: Guide, left: int) -> Level:
    """The constants when this many jobs are left."""
    scale = np.log(left / 30)
    softness = guide.softness * np.exp(guide.softness_trend * scale)
    return Level(
        softness * np.log(2),
        guide.step + guide.step_trend * scale,
        np.exp((guide.crossing + guide.crossing_trend * scale) / softness),
        guide.bound + guide.bound_trend * scale,
        np.exp(guide.burden_trend * scale),
        guide.load,
    )
