"""Ranks the beam's nodes by a guess at the makespan that each will end with.

The critical path leaves a node's prefix on some machine k, and enters its suffix on a machine
l ≥ k. Between them it crosses the jobs that are left, for about the mean of the two machines'
remaining work plus a step for each machine passed. The guess is a soft maximum of that length
over all pairs. It is softer the more jobs are left, since their order can still change much.

A child is scored by its parent's guess, plus the guess's slope times the child's idle time and
work. That costs O(m) a child, and errors do not add up, as each kept node is guessed afresh.
"""

import numpy as np

from tardy_core.flowshop.search.gap import Reals
from tardy_core.flowshop.search.guide import Level
from tardy_core.flowshop.search.nodes import FAR, NEAR, REST
from tardy_core.jit import inlined, leaf
from tardy_core.search.lanes import (
    LANES,
    Vector,
    lane,
    load,
    power_of_two,
    spread,
    store,
    truncated,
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
    half, sharpness = spread(group, 0.5), spread(group, 1 / level.softness)
    longest = top = spread(group, -1e30)
    for machine in range(len(passage)):
        at = machine * LANES
        middle = load(group[REST], at) * half
        steps = spread(group, passage[machine] + level.step * machine)
        leave = (load(group[NEAR], at) + middle - steps) * sharpness
        before, longest = longest, max(longest, leave)
        enter = (load(group[FAR], at) + middle + steps) * sharpness + longest
        top = max(top, enter)
        store(slopes[_LEAVE], at, _power(slopes, leave - longest))
        store(slopes[_FADE], at, _power(slopes, before - longest))
        store(slopes[_ENTER], at, enter)
    crossing = spread(group, level.crossing)
    total = earlier = spread(group, 0)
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
    value = (top + load(slopes[BEHIND], 0)) * spread(group, level.softness)
    later, even = spread(group, 0), spread(group, level.load / len(passage))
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
    exponent = max(exponent, spread(like, -30))
    whole = truncated(exponent)
    part = exponent - whole
    curve = (spread(like, 0.03948) * part + spread(like, 0.23069)) * part + spread(like, 0.69121)
    return power_of_two(whole) * (curve * part + spread(like, 1))
