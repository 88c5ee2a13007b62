"""Runs iterated greedy: rebuild a piece of the order, search locally, and accept or reject.

There are two moves. `destroy_and_repair` takes a few jobs out and puts them back, as Ruiz and
Stützle do; `reorder_window` has the beam order a run of neighbouring jobs anew. The outcome is
accepted as in simulated annealing at a constant temperature.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.beam.search import beam_search
from tardy_core.flowshop.beam.subproblem import subproblem_of
from tardy_core.flowshop.iterated_greedy.insertion import destroy_and_repair
from tardy_core.flowshop.iterated_greedy.local_search import Scanner, descend, scanner_for
from tardy_core.flowshop.iterated_greedy.sequence import Sequence, copy, refresh, sequence_of, span
from tardy_core.flowshop.parameters import Parameters
from tardy_core.flowshop.shop import Shop
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import kernel

_WINDOW_SPREAD, _WINDOW_MARGIN_DIVISOR = 3, 3
"""The largest window over the smallest; and a restart's `target_margin` over a window's."""


class SearchState(NamedTuple):
    """A search's state: where it stands, the best that it has met, and room to work."""

    current: Sequence
    best: Sequence
    trial: Sequence
    scanner: Scanner
    window_credit: Floats
    """The work that is due to windows, less what they have had."""
    ceiling: int
    mean_duration: float


def start_at(shop: Shop, order: Ints, budget: Budget) -> SearchState:
    """A search that starts at this order."""
    current, best, trial = (sequence_of(shop.line, order, len(order), budget) for _ in range(3))
    scanner = scanner_for(shop.line)
    return SearchState(current, best, trial, scanner, np.zeros(1), shop.ceiling, shop.mean_duration)


@kernel
def iterate(
    state: SearchState,
    parameters: Parameters,
    goal: int,
    until: int,
    rng: Generator,
    budget: Budget,
) -> None:
    """Go on until the budget's work reaches `until`, or a makespan is as short as `goal`."""
    trial, jobs = state.trial, len(state.trial.order)
    while span(state.best, jobs) > goal and not spent(budget, until):
        copy(state.current, trial)
        worsening = -parameters.temperature * state.mean_duration * np.log(1 - rng.random())
        limit = min(span(trial, jobs) + int(worsening) + 1, state.ceiling)
        began, in_window = budget[WORK], state.window_credit[0] >= 0
        if in_window:
            rebuilt = reorder_window(state, parameters, limit, rng, budget)
        else:
            count = int(parameters.removed + rng.random())
            rebuilt = destroy_and_repair(trial, count, state.ceiling, state.scanner, rng, budget)
        if rebuilt:
            descend(trial, jobs, state.scanner, rng, budget)
            if span(trial, jobs) < limit:
                copy(trial, state.current)
            if span(trial, jobs) < span(state.best, jobs):
                copy(trial, state.best)
        budget[WORK] += 200 + trial.fronts.size // 8
        state.window_credit[0] += (budget[WORK] - began) * (parameters.window_share - in_window)


@kernel
def reorder_window(
    state: SearchState, parameters: Parameters, limit: int, rng: Generator, budget: Budget
) -> bool:
    """Have the beam reorder a random window of the trial; return whether it got below `limit`."""
    sequence, (_, length, machines) = state.trial, state.trial.line.shape
    size = min(int(parameters.window * _WINDOW_SPREAD ** (rng.random() - 0.5)), length)
    first = min(max(int(rng.random() * length) - size // 2, 0), length - size)
    groups = int(parameters.groups + rng.random())
    margin = parameters.target_margin / _WINDOW_MARGIN_DIVISOR * state.mean_duration
    target = span(sequence, length) - int(margin * rng.random())
    jobs = sequence.order[first : first + size].copy()
    durations, fronts = np.empty((size, machines), np.int64), np.empty((2, machines), np.int64)
    for machine in range(machines):
        fronts[0, machine] = sequence.fronts[0, first, machine]
        fronts[1, machine] = sequence.fronts[1, length - first - size, machine]
        for index in range(size):
            durations[index, machine] = sequence.line[0, jobs[index], machine]
    subproblem = subproblem_of(durations, fronts, target, limit, parameters.estimate, rng)
    order = beam_search(subproblem, groups, parameters.estimate, budget)
    if not len(order):
        return False
    for index in range(size):
        sequence.order[first + index] = jobs[order[index]]
    refresh(sequence, length, first, length - first - size, budget)
    return span(sequence, length) < limit
