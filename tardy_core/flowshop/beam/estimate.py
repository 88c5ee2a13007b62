"""Ranks the beam's nodes by an estimate of the makespan that each will end with.

The critical path leaves a node's prefix on some machine k, and enters its suffix on a machine
l ≥ k. Between them it crosses the jobs that are left, for about the mean of the two machines'
remaining work plus a step for each machine passed. The estimate is a soft maximum of that length
over all pairs. It is softer the more jobs are left, since their order can still change much.

A child is scored by its parent's estimate, plus the estimate's slope times the child's idle time
and work. That costs O(m) a child, and errors do not add up, as each kept node is estimated anew.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.flowshop.beam.nodes import FAR, NEAR, REST
from tardy_core.flowshop.beam.subproblem import Reals
from tardy_core.flowshop.parameters import EstimateParameters
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.simd import (
    LANES,
    Vector,
    broadcast,
    lane,
    load,
    power_of_two,
    store,
    truncated,
)

IDLE, BUSY, BEHIND, _LEAVE, _ENTER, _FADE = range(6)
"""The slopes' rows: for idle time, for work, and the time that follows a machine's front."""
SLOPE_ROWS = 6

_REFERENCE_JOBS = 30
"""The number of jobs left at which the parameters hold as they are given."""
_LEAST_EXPONENT = -30
"""Smaller powers of two are raised to this one, so that their products do not underflow."""


class Level(NamedTuple):
    """One level of the beam: the side that grows, and the estimate's parameters there."""

    side: int
    softness: float
    step: float
    crossing: float
    difficulty: float
    load: float
    penalty: float


@leaf
def level_of(parameters: EstimateParameters, jobs: int, depth: int) -> Level:
    """The level at which `depth` of the `jobs` are placed."""
    scale = np.log((jobs - depth) / _REFERENCE_JOBS)
    softness = parameters.softness * np.exp(parameters.softness_trend * scale)
    return Level(
        depth % 2,
        softness * np.log(2),
        parameters.step + parameters.step_trend * scale,
        np.exp((parameters.crossing + parameters.crossing_trend * scale) / softness),
        np.exp(parameters.difficulty_trend * scale),
        parameters.load,
        parameters.penalty * np.exp(parameters.penalty_trend * scale),
    )


@leaf
def estimate(group: Reals, lead_time: Reals, level: Level, slopes: Reals) -> Vector:
    """Estimate the makespan for each of a `group` of nodes, and write the estimates' `slopes`.

    `lead_time[k]` is the mean time that a job needs to reach the middle of machine k. Sums of
    powers are kept relative to the longest way so far, so that none overflows.
    """
    half, sharpness = broadcast(group, 0.5), broadcast(group, 1 / level.softness)
    longest = top = broadcast(group, -1e30)
    for machine in range(len(lead_time)):
        at = machine * LANES
        middle = load(group[REST], at) * half
        steps = broadcast(group, lead_time[machine] + level.step * machine)
        leave = (load(group[NEAR], at) + middle - steps) * sharpness
        before, longest = longest, max(longest, leave)
        enter = (load(group[FAR], at) + middle + steps) * sharpness + longest
        top = max(top, enter)
        store(slopes[_LEAVE], at, _power(slopes, leave - longest))
        store(slopes[_FADE], at, _power(slopes, before - longest))
        store(slopes[_ENTER], at, enter)
    crossing = broadcast(group, level.crossing)
    total = earlier = broadcast(group, 0)
    for at in range(0, len(lead_time) * LANES, LANES):
        leave, enter = load(slopes[_LEAVE], at), _power(slopes, load(slopes[_ENTER], at) - top)
        earlier *= load(slopes[_FADE], at)
        entering = enter * (leave + crossing * earlier)
        store(slopes[_ENTER], at, enter)
        store(slopes[BUSY], at, entering)
        earlier += leave
        total += entering
    for index in range(LANES):
        slopes[IDLE, 0, index] = 1 / lane(total, index)
        slopes[BEHIND, 0, index] = np.log2(lane(total, index))
    share = load(slopes[IDLE], 0)
    value = (top + load(slopes[BEHIND], 0)) * broadcast(group, level.softness)
    later, even = broadcast(group, 0), broadcast(group, level.load / len(lead_time))
    for at in range((len(lead_time) - 1) * LANES, -1, -LANES):
        enter = load(slopes[_ENTER], at)
        leaving = load(slopes[_LEAVE], at) * (enter + crossing * later) * share
        later = (later + enter) * load(slopes[_FADE], at)
        behind = load(group[REST], at) + load(group[FAR], at)
        store(slopes[IDLE], at, leaving + even)
        store(slopes[BUSY], at, (leaving - load(slopes[BUSY], at) * share) * half)
        store(slopes[BEHIND], at, behind)
        value += even * behind - leaving * load(group[NEAR], at)
    return value


@inlined
def _power(like: Reals, exponent: Vector) -> Vector:
    """Two to a power of at most 0, within 0.02%, by a cubic fitted to the fraction."""
    exponent = max(exponent, broadcast(like, _LEAST_EXPONENT))
    whole = truncated(exponent)
    fraction = exponent - whole
    curve = broadcast(like, 0.03948) * fraction + broadcast(like, 0.23069)
    curve = curve * fraction + broadcast(like, 0.69121)
    return power_of_two(whole) * (curve * fraction + broadcast(like, 1))
