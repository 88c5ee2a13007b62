"""Anneals a sequence by taking a few jobs out and putting them back (Schrimpf and others, 2000).

A *partial* sequence has only jobs that are on time, and is judged by the weight that it leaves out.
A *complete* one has the late jobs too, and is judged by its makespan and its late weight.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.due_dates.problem import Problem, weight_if_late
from tardy_core.flowshop.due_dates.sequence import (
    LENGTH,
    NOWHERE,
    Sequence,
    best_place,
    changed,
    extend_prefix,
    insert,
    remove,
)
from tardy_core.flowshop.model import NEVER
from tardy_core.runtime.budget import WORK, Budget, out_of_time, spent
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.random import Random, below, uniform
from tardy_core.runtime.sorting import argsort_descending

REACH = 24
"""Most steps keep within so many places on either side of a centre."""
_MOST_REMOVED, _MOST_CANDIDATES = 7, 10
"""In a step: the jobs that are taken out, and the left-out jobs that are tried."""
_STRING_SHARE = 0.5
"""The share of steps whose removed jobs are neighbours."""
_NEAR_CANDIDATE_CHANCE = 0.5
"""In a step that keeps near its centre, the chance of each left-out job that is due next."""
_NOISE = 1.0
"""The most by which chance raises a job's priority, as a share of it."""
_RANDOM_ORDER_SHARE = 0.5
"""The share of steps that put jobs back in a random order."""
_PENALTY_FACTOR, _LEAST_PENALTY, _MOST_PENALTY = 1.05, 0.01, 1000.0
"""The penalty rises by this factor in each step with too much late weight, and otherwise falls."""
_BY_MAKESPAN_SHARE = 0.5
"""In a complete sequence, the share of steps that place even on-time jobs by the makespan."""
_GIVING_UP_CHANCE = 0.05
"""In a complete sequence, the chance that a job is placed without regard to its due date."""
_STEP_WORK = 600


class Chain(NamedTuple):
    """The state of one annealing."""

    complete: bool
    sequence: Sequence
    best: Ints
    record: Ints
    """The best sequence's late weight, makespan and length."""
    penalty: Floats
    """One number: what a job of mean weight costs if it is late, in units of the temperature."""
    random: Random


class Cooling(NamedTuple):
    """The temperature falls geometrically over a run. Its unit is a mean weight or duration."""

    first: float
    last: float
    time_price: float
    """What the time that a mean job uses costs, in that unit."""


@kernel
def anneal(problem: Problem, chain: Chain, cooling: Cooling, work: int, budget: Budget) -> None:
    """Take steps for about so much `work`, and keep the best sequence."""
    sequence, random, began = chain.sequence, chain.random, budget[WORK]
    late_weight, rest = _judged(problem, chain, cooling, budget)
    order, deadline = sequence.order.copy(), sequence.deadline.copy()
    jobs = np.empty(_MOST_REMOVED + _MOST_CANDIDATES, np.int64)
    while not spent(budget, began + work):
        length = sequence.counts[LENGTH]
        centre = below(random, length + 1)
        reach = len(order) if uniform(random) * length < REACH else REACH
        count = 0 if chain.complete else _candidates(problem, chain, centre, reach, jobs)
        count = _ruin(sequence, centre, reach, jobs, count, random)
        chosen = _by_priority(problem, chain, jobs[:count])
        recreate(problem, chain, chosen, centre + reach, 2 * reach + 1, budget)
        new_late_weight, new_rest = _judged(problem, chain, cooling, budget)
        rise = chain.penalty[0] * (new_late_weight - late_weight) / problem.mean_weight
        cooled = (cooling.last / cooling.first) ** ((budget[WORK] - began) / work)
        if rise + new_rest - rest <= -cooling.first * cooled * np.log(1 - uniform(random)):
            late_weight, rest = new_late_weight, new_rest
            _copy(sequence.order, order, sequence.deadline, deadline, chosen)
        else:
            _note_undoing(sequence, order, length)
            _copy(order, sequence.order, deadline, sequence.deadline, chosen)
        if chain.complete:
            factor = _PENALTY_FACTOR if late_weight > chain.record[0] else 1 / _PENALTY_FACTOR
            chain.penalty[0] = min(max(chain.penalty[0] * factor, _LEAST_PENALTY), _MOST_PENALTY)
        budget[WORK] += _STEP_WORK + 4 * length


@leaf
def recreate(
    problem: Problem, chain: Chain, jobs: Ints, last: int, places: int, budget: Budget
) -> None:
    """Insert the jobs in turn, on time if they can be; `last` and `places` are `best_place`'s."""
    sequence, random, complete = chain.sequence, chain.random, chain.complete
    by_makespan = complete and uniform(random) < _BY_MAKESPAN_SHARE
    for job in jobs:
        deadline, place, in_time = problem.due[job], NOWHERE, not out_of_time(budget)
        if in_time and deadline != NEVER and not (complete and uniform(random) < _GIVING_UP_CHANCE):
            place = best_place(
                problem, sequence, job, deadline, last, places, by_makespan, random, budget
            )
        if in_time and complete and place == NOWHERE:
            deadline = NEVER
            place = best_place(problem, sequence, job, NEVER, last, places, True, random, budget)
        if place != NOWHERE:
            insert(sequence, place, job, deadline)
        elif complete:
            insert(sequence, sequence.counts[LENGTH], job, NEVER)


@leaf
def _judged(problem: Problem, chain: Chain, cooling: Cooling, budget: Budget) -> tuple[int, float]:
    """The sequence's late weight, and the rest of its energy. It is kept if it is the best yet."""
    sequence, record = chain.sequence, chain.record
    length, late_weight = sequence.counts[LENGTH], sum(problem.weight)
    extend_prefix(problem, sequence, length, budget)
    for place in range(length):
        job = sequence.order[place]
        late_weight -= problem.weight[job]
        late_weight += weight_if_late(problem, job, sequence.fronts[place + 1, -1])
    makespan = sequence.fronts[length, -1]
    if (late_weight, makespan) < (record[0], record[1]):
        record[0], record[1], record[2] = late_weight, makespan, length
        for place in range(length):
            chain.best[place] = sequence.order[place]
    rest = cooling.time_price * sequence.used[length]
    return late_weight, rest + chain.complete * makespan / problem.mean_duration


@leaf
def _candidates(problem: Problem, chain: Chain, centre: int, reach: int, jobs: Ints) -> int:
    """Write some left-out jobs that could run near the centre, and return how many."""
    sequence, by_due, random = chain.sequence, problem.by_due, chain.random
    length, count = sequence.counts[LENGTH], 0
    if reach >= length:
        left_out = len(by_due) - length
        for job in by_due:
            if sequence.deadline[job] == NEVER:
                if below(random, left_out) < _MOST_CANDIDATES - count:
                    jobs[count] = job
                    count += 1
                left_out -= 1
        return count
    due = problem.due[sequence.order[max(centre - below(random, reach) - 1, 0)]]
    low, high = 0, len(by_due)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if problem.due[by_due[middle]] < due else (low, middle)
    for job in by_due[low:]:
        if sequence.deadline[job] == NEVER and uniform(random) < _NEAR_CANDIDATE_CHANCE:
            jobs[count] = job
            count += 1
            if count == _MOST_CANDIDATES:
                break
    return count


@leaf
def _ruin(
    sequence: Sequence, centre: int, reach: int, jobs: Ints, count: int, random: Random
) -> int:
    """Take out a string of jobs at the centre, or some within reach; add them to `count` `jobs`."""
    removed = min(1 + below(random, _MOST_REMOVED), sequence.counts[LENGTH])
    spread = 1 if uniform(random) < _STRING_SHARE else reach
    for index in range(count, count + removed):
        low, high = max(centre - spread, 0), min(centre + spread, sequence.counts[LENGTH])
        low = min(low, high - 1)
        jobs[index] = remove(sequence, low + below(random, high - low))
    return int(count + removed)


@kernel
def _by_priority(problem: Problem, chain: Chain, jobs: Ints) -> Ints:
    """The jobs in the order of their insertion, and no longer held on time.

    For a partial sequence those go first that weigh most for their size, and for a complete one
    those that were on time.
    """
    priority, deadline = np.empty(len(jobs)), chain.sequence.deadline
    at_random = uniform(chain.random) < _RANDOM_ORDER_SHARE
    for index, job in enumerate(jobs):
        chance = uniform(chain.random)
        if at_random:
            priority[index] = chance
        elif chain.complete:
            priority[index] = chance + (deadline[job] != NEVER)
        else:
            priority[index] = problem.density[job] * (1 + _NOISE * chance)
        deadline[job] = NEVER
    ordered: Ints = jobs[argsort_descending(priority)]
    return ordered


@leaf
def _note_undoing(sequence: Sequence, order: Ints, length: int) -> None:
    """Keep the fronts that will still hold when the sequence is this `order` again."""
    now, prefix = sequence.counts[LENGTH], 0
    while prefix < min(now, length) and sequence.order[prefix] == order[prefix]:
        prefix += 1
    changed(sequence, length, prefix, 0)


@leaf
def _copy(order: Ints, to_order: Ints, deadline: Ints, to_deadline: Ints, jobs: Ints) -> None:
    """Copy an order, and the deadlines of these jobs."""
    for place in range(len(order)):
        to_order[place] = order[place]
    for job in jobs:
        to_deadline[job] = deadline[job]
