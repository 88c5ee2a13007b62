"""Ranks the beam's nodes by a guess at the makespan that each will end with.

The critical path leaves a node's prefix on some machine k, and enters its suffix on a machine
l ≥ k. Between them it crosses the jobs that are left, for about the mean of the two machines'
remaining work plus a step for each machine passed. The guess is a soft maximum of that length
over all pairs. It is softer the more jobs are left, since their order can still change much.

A child is scored by its parent's guess, plus the guess's slope times the child's idle time and
work. That costs O(m) a child, and errors do not add up, as each kept node is guessed afresh.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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

Reals = NDArray[np.float32]


NEAR, FAR, REST = range(3)
"""A group's rows: the front that grows, the other front, and the work left."""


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


IDLE, BUSY, BEHIND, _LEAVE, _ENTER, _FADE = range(6)
"""The slopes' rows: for idle time, for work, and the time that follows a machine's front."""
SLOPE_ROWS = 6


@leaf
def guess(group: Reals, passage: Reals, level: Level, slopes: Reals) -> Vector:
    """Guess for a group of nodes, and write the slopes.

    `passage[k]` is the mean time that a job needs to reach the middle of machine k. Sums of
    powers are kept relative to the longest way so far, so that none overflows.
    """
    half, sharpness = broadcast(group, 0.5), broadcast(group, 1 / level.softness)
    longest = top = broadcast(group, -1e30)
    for machine in range(len(passage)):
        at = machine * LANES
        middle = load(group[REST], at) * half
        steps = broadcast(group, passage[machine] + level.step * machine)
        leave = (load(group[NEAR], at) + middle - steps) * sharpness
        before, longest = longest, max(longest, leave)
        enter = (load(group[FAR], at) + middle + steps) * sharpness + longest
        top = max(top, enter)
        store(slopes[_LEAVE], at, _power(slopes, leave - longest))
        store(slopes[_FADE], at, _power(slopes, before - longest))
        store(slopes[_ENTER], at, enter)
    crossing = broadcast(group, level.crossing)
    total = earlier = broadcast(group, 0)
    for at in range(0, len(passage) * LANES, LANES):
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
    later, even = broadcast(group, 0), broadcast(group, level.load / len(passage))
    for at in range((len(passage) - 1) * LANES, -1, -LANES):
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
    """Two to a power of at most 0, within 0.02%; never so small that products underflow."""
    exponent = max(exponent, broadcast(like, -30))
    whole = truncated(exponent)
    part = exponent - whole
    curve = (broadcast(like, 0.03948) * part + broadcast(like, 0.23069)) * part + broadcast(
        like, 0.69121
    )
    return power_of_two(whole) * (curve * part + broadcast(like, 1))
