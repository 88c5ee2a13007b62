"""A chain of sequences: rebuild a part, descend, and accept the outcome unless it is much worse."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.beam.estimate import Guide
from tardy_core.flowshop.beam.search import fill
from tardy_core.flowshop.beam.subproblem import gap_of
from tardy_core.flowshop.iterated_greedy.insertion import insert_rest
from tardy_core.flowshop.iterated_greedy.local_search import Scanner, descend, scanner_for
from tardy_core.flowshop.iterated_greedy.sequence import (
    Sequence,
    copy,
    move,
    refresh,
    sequence_of,
    span,
)
from tardy_core.flowshop.parameters import Tuning
from tardy_core.flowshop.shop import Shop
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import kernel


class Chain(NamedTuple):
    """Where the chain stands, the best that it has met, and room to work."""

    current: Sequence
    best: Sequence
    trial: Sequence
    scanner: Scanner
    owed: Floats
    """The work that is due to windows, less what they have had."""
    ceiling: int
    mean_duration: float


def chain_from(shop: Shop, order: Ints, budget: Budget) -> Chain:
    """A chain that starts at this order."""
    current, best, trial = (sequence_of(shop.line, order, len(order), budget) for _ in range(3))
    scanner = scanner_for(shop.line)
    return Chain(current, best, trial, scanner, np.zeros(1), shop.ceiling, shop.mean_duration)


@kernel
def walk(
    chain: Chain, tuning: Tuning, goal: int, until: int, random: Generator, budget: Budget
) -> None:
    """Go on until the work is spent, or a makespan is as short as `goal`."""
    trial, jobs = chain.trial, len(chain.trial.order)
    while span(chain.best, jobs) > goal and not spent(budget, until):
        copy(chain.current, trial)
        worsening = -tuning.temperature * chain.mean_duration * np.log(1 - random.random())
        limit = min(span(trial, jobs) + int(worsening) + 1, chain.ceiling)
        began, in_window = budget[WORK], chain.owed[0] >= 0
        if in_window:
            size = min(int(tuning.window * 3 ** (random.random() - 0.5)), jobs)
            first = min(max(int(random.random() * jobs) - size // 2, 0), jobs - size)
            groups = int(tuning.groups + random.random())
            target = span(trial, jobs) - int(tuning.aim / 3 * chain.mean_duration * random.random())
            rebuilt = reorder(
                trial, first, size, groups, target, limit, tuning.guide, random, budget
            )
        else:
            count = int(tuning.removed + random.random())
            rebuilt = reinsert(trial, count, chain.ceiling, chain.scanner, random, budget)
        if rebuilt:
            descend(trial, jobs, chain.scanner, random, budget)
            if span(trial, jobs) < limit:
                copy(trial, chain.current)
            if span(trial, jobs) < span(chain.best, jobs):
                copy(trial, chain.best)
        budget[WORK] += 200 + trial.fronts.size // 8
        chain.owed[0] += (budget[WORK] - began) * (tuning.window_share - in_window)


@kernel
def reinsert(
    sequence: Sequence,
    count: int,
    ceiling: int,
    scanner: Scanner,
    random: Generator,
    budget: Budget,
) -> bool:
    """Iterated greedy's step: take out some jobs, improve the rest, and put each back at best.

    If this returns False, the sequence is spoilt.
    """
    length = prefix = suffix = len(sequence.order)
    for _ in range(min(count, length - 1)):
        place, length = int(random.random() * length), length - 1
        move(sequence.order, place, length)
        prefix, suffix = min(prefix, place), min(suffix, length - place)
    refresh(sequence, length, prefix, suffix, budget)
    descend(sequence, length, scanner, random, budget)
    return insert_rest(sequence, length, ceiling, budget)


@kernel
def reorder(
    sequence: Sequence,
    first: int,
    size: int,
    groups: int,
    target: int,
    limit: int,
    guide: Guide,
    random: Generator,
    budget: Budget,
) -> bool:
    """Have the beam reorder a window of jobs; return whether it found a makespan below `limit`."""
    (_, length, machines), jobs = sequence.line.shape, sequence.order[first : first + size].copy()
    durations, fronts = np.empty((size, machines), np.int64), np.empty((2, machines), np.int64)
    for machine in range(machines):
        fronts[0, machine] = sequence.fronts[0, first, machine]
        fronts[1, machine] = sequence.fronts[1, length - first - size, machine]
        for index in range(size):
            durations[index, machine] = sequence.line[0, jobs[index], machine]
    gap = gap_of(durations, fronts, target, limit, guide, random)
    order = fill(gap, groups, guide, budget)
    if not len(order):
        return False
    for index in range(size):
        sequence.order[first + index] = jobs[order[index]]
    refresh(sequence, length, first, length - first - size, budget)
    return span(sequence, length) < limit
