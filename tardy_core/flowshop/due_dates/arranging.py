"""Chooses among equal orders: less weighted lateness, and then heavy and urgent work first.

It is a descent of fixed effort that raises neither the late weight nor the makespan.
"""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.model import NEVER, Line
from tardy_core.flowshop.schedule import advance_from
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.random import Random, below, uniform

_SWAP_SHARE, _FURTHER_MOVE_CHANCE = 0.5, 0.4
"""The share of moves that swap two jobs, not shift one; and the chance of one more in a step."""
_STEP_WORK = 60


@kernel
def arranged(line: Line, order: Ints, work: int, random: Random, budget: Budget) -> Ints:
    """The order after about so much `work`. Short moves are tried more often than long ones."""
    jobs, until = len(order), budget[WORK] + work
    order, trial = order.copy(), order.copy()
    fronts = np.zeros((jobs + 1, line.times.shape[1]), np.int64)
    trial_fronts = fronts.copy()
    for place, job in enumerate(order):
        advance_from(line.release[job], fronts[place], line.times[job], fronts[place + 1])
    while jobs > 1 and not spent(budget, until):
        length = min(int(2 * jobs ** uniform(random)), jobs)
        first = below(random, jobs - length + 1)
        _move(trial, first, first + length - 1, random)
        while uniform(random) < _FURTHER_MOVE_CHANCE:
            _move(trial, first + below(random, length), first + below(random, length), random)
        stop = _no_worse_until(line, order, fronts, trial, trial_fronts, first, length, budget)
        for place in range(first, stop):
            order[place] = trial[place]
            for machine in range(fronts.shape[1]):
                fronts[place + 1, machine] = trial_fronts[place + 1, machine]
        for place in range(first, first + length):
            trial[place] = order[place]
        budget[WORK] += _STEP_WORK
    return order


@leaf
def _move(order: Ints, one: int, other: int, random: Random) -> None:
    """Swap the jobs at two places, or shift either to the other's place."""
    if uniform(random) < _SWAP_SHARE:
        order[one], order[other] = order[other], order[one]
        return
    source, target = (one, other) if below(random, 2) else (other, one)
    job, step = order[source], 1 if source < target else -1
    for place in range(source, target, step):
        order[place] = order[place + step]
    order[target] = job


@leaf
def _no_worse_until(
    line: Line,
    order: Ints,
    fronts: Ints,
    trial: Ints,
    trial_fronts: Ints,
    first: int,
    length: int,
    budget: Budget,
) -> int:
    """Time a trial that differs in so many places from `first` on, until the fronts agree again.

    Return the place at which they do, or 0 if the trial is worse.
    """
    late_weight, makespan, lateness, waiting = 0, 0, 0.0, 0.0
    place, front = first, fronts[first]
    while place < len(order):
        job, after = trial[place], trial_fronts[place + 1]
        end = advance_from(line.release[job], front, line.times[job], after)
        new, old = _costs(line, job, end), _costs(line, order[place], fronts[place + 1, -1])
        late_weight += new[0] - old[0]
        lateness, waiting = lateness + (new[1] - old[1]), waiting + (new[2] - old[2])
        makespan, place, front = end - fronts[place + 1, -1], place + 1, after
        budget[WORK] += 2 * len(front) + 10
        if place >= first + length and _same(front, fronts[place]):
            break
    return place if (late_weight, makespan, lateness, waiting) <= (0, 0, 0.0, 0.0) else 0


@inlined
def _costs(line: Line, job: int, end: int) -> tuple[int, float, float]:
    """The job's late weight, its weighted lateness, and its end times its urgency."""
    weight, due = line.weight[job], line.due[job]
    urgency = 0.0 if due == NEVER else weight / max(due, 1)
    return weight * (end > due), float(weight) * max(end - due, 0), urgency * end


@inlined
def _same(front: Ints, other: Ints) -> bool:
    same = True
    for machine in range(len(front)):
        same &= front[machine] == other[machine]
    return same
