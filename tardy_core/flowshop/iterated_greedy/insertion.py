"""Inserts jobs where they add least, by Taillard's acceleration: all places in O(nm) together."""

import numpy as np
from numpy.random import Generator

from tardy_core.flowshop.iterated_greedy.local_search import Scanner, descend
from tardy_core.flowshop.iterated_greedy.sequence import Sequence, move, refresh, span
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import ENDLESS, WORK, Budget, out_of_time
from tardy_core.runtime.jit import inlined, kernel, leaf


@kernel
def destroy_and_repair(
    sequence: Sequence, count: int, ceiling: int, scanner: Scanner, rng: Generator, budget: Budget
) -> bool:
    """Take out `count` random jobs, improve the rest, and put each back at its best place.

    If time is up or a makespan passes `ceiling`, this returns False and the sequence is spoilt.
    """
    length = prefix = suffix = len(sequence.order)
    for _ in range(min(count, length - 1)):
        place, length = int(rng.random() * length), length - 1
        move(sequence.order, place, length)
        prefix, suffix = min(prefix, place), min(suffix, length - place)
    refresh(sequence, length, prefix, suffix, budget)
    descend(sequence, length, scanner, rng, budget)
    return insert_rest(sequence, length, ceiling, budget)


@leaf
def insert_rest(sequence: Sequence, length: int, ceiling: int, budget: Budget) -> bool:
    """Insert the jobs past `length` in turn; False if time is up or a makespan passes `ceiling`."""
    for place in range(length, len(sequence.order)):
        if out_of_time(budget) or span(sequence, place) > ceiling:
            return False
        best = _best_place(sequence, place, sequence.order[place])
        move(sequence.order, place, best)
        refresh(sequence, place + 1, best, place - best, budget)
        budget[WORK] += place * (sequence.line.shape[2] + 4) * 2 // 3
    return span(sequence, len(sequence.order)) <= ceiling


@leaf
def _best_place(sequence: Sequence, length: int, job: int) -> int:
    """The place of least makespan; among equals, that which leaves machines idle least."""
    forward, backward = sequence.line[0, job], sequence.line[1, job]
    best, least, least_idle = 0, ENDLESS, 0.0
    for place in range(length + 1):
        head, tail = sequence.fronts[0, place], sequence.fronts[1, length - place]
        end = longest = 0
        for machine in range(len(forward)):
            end = max(end, head[machine]) + forward[machine]
            longest = max(longest, end + tail[np.uint64(len(tail) - 1 - machine)])
        if longest <= least:
            idle = _idle(head, forward) + _idle(tail, backward)
            if longest < least or idle < least_idle:
                best, least, least_idle = place, longest, idle
    return best


@inlined
def _idle(front: Times, durations: Times) -> float:
    """How long the machines wait, together, for a job that follows this front."""
    end, idle = 0, 0.0
    for machine in range(len(front)):
        start = max(end, front[machine])
        end, idle = start + durations[machine], idle + (start - front[machine])
    return idle
