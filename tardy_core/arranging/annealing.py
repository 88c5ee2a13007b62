"""Simulated annealing on one criterion, while those that come before it get no worse."""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from tardy_core.arranging.moves import Snapshot, move, take_snapshot
from tardy_core.arranging.problem import MOVES, NONE, URGENCY, Placement, Problem
from tardy_core.arranging.sequences import LOGGED, Sequences, keep, recount, retime, store, undo
from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.random import Random, uniform

_WORK_A_MOVE, _WORK_A_JOB = 150, 12
_LAST_ACCEPTANCE = 0.0005
"""The share of worsening moves that are accepted at the end."""
_GAIN = 0.1
"""How quickly the temperature follows the share that is accepted."""
_DESCENT = 0.1
"""The last share of the work, in which nothing worse is accepted."""
_LEAST_EPOCH = 50
"""The moves between two snapshots are as many as the jobs, but at least so many."""
_TIES = 0.1
"""The share that is accepted of the moves that only put urgent work back."""
_PENALTY_STEP, _PENALTY_RANGE = 1.05, 100.0
_ROUNDING = 1e-12


class Goal(NamedTuple):
    """Minimise the last of the `criteria`. No criterion counts below its `floor`."""

    criteria: Ints
    floor: Floats
    acceptance: float
    """The share of worsening moves that are accepted at first. `MOVES` come in whole steps, so for
    them it is the temperature itself, and stays."""
    soft: int
    """An earlier criterion that may get worse on the way, at a price that adapts; or `NONE`."""
    penalty: float
    """That price at first."""


@kernel
def anneal(
    problem: Problem,
    sequences: Sequences,
    snapshot: Snapshot,
    goal: Goal,
    best: Placement,
    best_cost: Floats,
    random: Random,
    work: int,
    budget: Budget,
) -> None:
    """Go on from the `sequences` for so much work, and keep the best schedule and its cost."""
    jobs, cost, change = len(snapshot.job), sequences.cost, sequences.change
    criterion, soft = goal.criteria[-1], goal.soft
    price, slack = np.zeros(len(cost)), np.full(len(cost), inf)
    price[criterion], temperature, began, stored = 1.0, 0.0, budget[WORK], -inf
    if soft != NONE:
        price[soft] = goal.penalty
    while not (spent(budget, began + work) or _is_at_floor(goal, best_cost)):
        recount(problem, sequences)
        take_snapshot(problem, sequences, snapshot)
        budget[WORK] += _WORK_A_JOB * jobs
        done = (budget[WORK] - began) / (work * (1 - _DESCENT))
        acceptance = goal.acceptance * (_LAST_ACCEPTANCE / goal.acceptance) ** done
        if soft != NONE:
            over = cost[soft] > max(best_cost[soft], goal.floor[soft])
            penalty = price[soft] / goal.penalty * (_PENALTY_STEP if over else 1 / _PENALTY_STEP)
            price[soft] = goal.penalty * min(max(penalty, 1 / _PENALTY_RANGE), _PENALTY_RANGE)
        cooler, warmer = exp(-_GAIN * (1 - acceptance)), exp(_GAIN * acceptance)
        _set_slack(goal, cost, slack)
        for _ in range(max(jobs, _LEAST_EPOCH)):
            threshold = -temperature * log(1 - uniform(random)) * (done < 1)
            moved = move(problem, sequences, snapshot, random)
            timed = moved and retime(problem, sequences, price, slack, threshold)
            budget[WORK] += _WORK_A_MOVE + _WORK_A_JOB * sequences.counts[LOGGED]
            energy, allowed, gains = 0.0, moved, False
            for each in range(len(cost)):
                energy += price[each] * change[each]
                allowed = allowed and change[each] <= slack[each]
                gains = gains or (
                    slack[each] == 0 and change[each] < 0 and cost[each] > goal.floor[each]
                )
            accepted = timed and allowed and (energy <= threshold or gains)
            if accepted and criterion != MOVES and not (energy or gains) and change[URGENCY] > 0:
                accepted = uniform(random) < _TIES
            if criterion == MOVES:
                temperature = goal.acceptance
            elif allowed and energy > 0 and not gains:
                temperature = (temperature or energy * acceptance) * (
                    cooler if accepted else warmer
                )
            if not accepted:
                undo(sequences)
                if spent(budget, began + work):
                    break
                continue
            keep(sequences)
            _set_slack(goal, cost, slack)
            if budget[WORK] > stored + _WORK_A_JOB * jobs and is_better(goal, cost, best_cost):
                stored = budget[WORK]
                _keep_best(sequences, best, best_cost)
    if is_better(goal, cost, best_cost):
        _keep_best(sequences, best, best_cost)


@leaf
def is_better(goal: Goal, cost: Floats, other: Floats) -> bool:
    """Whether a cost is less than another, by the first criterion in which they differ."""
    for criterion in goal.criteria:
        floor = goal.floor[criterion]
        one, two = max(cost[criterion], floor), max(other[criterion], floor)
        if abs(one - two) > (_ROUNDING * one if one % 1 or two % 1 else 0):
            return bool(one < two)
    return False


@inlined
def _is_at_floor(goal: Goal, cost: Floats) -> bool:
    above = cost[goal.criteria[-1]] > goal.floor[goal.criteria[-1]]
    return not (above or (goal.soft != NONE and cost[goal.soft] > goal.floor[goal.soft]))


@inlined
def _set_slack(goal: Goal, cost: Floats, slack: Floats) -> None:
    for criterion in goal.criteria[:-1]:
        if criterion != goal.soft:
            slack[criterion] = max(goal.floor[criterion] - cost[criterion], 0)


@inlined
def _keep_best(sequences: Sequences, best: Placement, best_cost: Floats) -> None:
    store(sequences, best)
    for criterion in range(len(best_cost)):
        best_cost[criterion] = sequences.cost[criterion]
