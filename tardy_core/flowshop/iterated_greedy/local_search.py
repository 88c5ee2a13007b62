"""Local search: moves single jobs until no move shortens the makespan.

A *scan* tries every later place for a run of neighbouring jobs, one to a lane. Each lane carries
the front without its own job. All else is shared: the jobs that are passed, and the suffixes.
Moves to earlier places are the same scan from the other side.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.flowshop.iterated_greedy.sequence import Sequence, job_at, move, refresh, span
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.simd import (
    BYTES,
    Vector,
    below,
    broadcast,
    lane,
    lanes_of,
    load,
    lowest_bit,
    store,
)


class Scanner(NamedTuple):
    """Room for a scan, and two masks that slide along the lanes."""

    own: Times
    """`[machine, lane]`: the durations of each lane's job."""
    fronts: Times
    """`[machine, lane]`: the front of the jobs passed, without the lane's own."""
    spans: Times
    """`[place, lane]`: the makespan if the lane's job follows the one at this place."""
    hole: Times
    """0 in the lane whose own job is being passed."""
    step: Times
    """The largest number in the lanes whose job has not been passed yet."""


def scanner_for(line: Times) -> Scanner:
    """Room to scan this shop's sequences."""
    (_, jobs, machines), lanes = line.shape, BYTES // line.itemsize
    own, fronts = np.zeros((2, machines * lanes), line.dtype)
    slide = np.arange(2 * lanes + 1)
    hole, step = np.array([slide != lanes, slide >= lanes], line.dtype) * np.iinfo(line.dtype).max
    return Scanner(own, fronts, np.zeros(jobs * lanes, line.dtype), hole, step)


@kernel
def descend(
    sequence: Sequence, length: int, scanner: Scanner, rng: Generator, budget: Budget
) -> None:
    """Improve the first `length` jobs: make each scan's best move, even a tie, until none gains."""
    lanes = lanes_of(sequence.line)
    scans = 2 * ((length + lanes - 2) // lanes)
    turn, fruitless = int(rng.random() * scans), 0
    while fruitless < scans and not out_of_time(budget):
        turn = (turn + 1) % scans
        side, first = turn % 2, turn // 2 * lanes
        before = span(sequence, length)
        best = _scan(sequence, length, side, first, scanner)
        budget[WORK] += (length - first) * (sequence.line.shape[2] + 4) + 50
        least = before + 1
        for index in range(lanes):
            least = min(least, lane(best, index))
        if least <= before:
            source, target = _drawn(scanner.spans, first, length, least, rng.random())
            if side:
                source, target = length - 1 - source, length - 1 - target
            move(sequence.order, source, target)
            refresh(sequence, length, min(source, target), length - 1 - max(source, target), budget)
        fruitless = 0 if least < before else fruitless + 1


@leaf
def _scan(sequence: Sequence, length: int, side: int, first: int, scanner: Scanner) -> Vector:
    """For each job from `first` on, the least makespan of a later place; `spans` gets them all."""
    times, without, lanes = sequence.line[side], scanner.fronts, lanes_of(sequence.line)
    machines, zero = times.shape[1], broadcast(times, 0)
    for machine in range(machines):
        store(without, machine * lanes, broadcast(times, sequence.fronts[side, first, machine]))
    best = load(scanner.step, lanes)
    for index in range(lanes):
        job = job_at(sequence, length, side, min(first + index, length - 1))
        for machine in range(machines):
            scanner.own[machine * lanes + index] = times[job, machine]
    for place in range(first, length):
        passed = times[job_at(sequence, length, side, place)]
        tail = sequence.fronts[1 - side, length - 1 - place]
        slide = max(lanes - (place - first), 0)
        others, longest = load(scanner.hole, slide), load(scanner.step, slide)
        front = end = zero
        for machine in range(machines):
            at = machine * lanes
            front = max(front, load(without, at)) + min(broadcast(times, passed[machine]), others)
            store(without, at, front)
            end = max(end, front) + load(scanner.own, at)
            longest = max(longest, end + broadcast(times, tail[np.uint64(machines - 1 - machine)]))
        store(scanner.spans, place * lanes, longest)
        best = min(best, longest)
    return best


@leaf
def _drawn(spans: Times, first: int, length: int, least: int, chance: float) -> tuple[int, int]:
    """One of the scan's moves of this least makespan, at random: from where, and to where."""
    lanes, limit = lanes_of(spans), broadcast(spans, least + 1)
    count = 0
    for place in range(first, length):
        count += below(load(spans, place * lanes), limit) != 0
    skipped = int(chance * count)
    for place in range(first, length):
        ties = below(load(spans, place * lanes), limit)
        skipped -= ties != 0
        if skipped < 0:
            break
    return first + lowest_bit(ties), place
