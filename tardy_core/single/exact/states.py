"""Stores and merges the dynamic program's states: one a row, by their jobs' bits and then time.

CREDIT is a state's profits and the residuals that it can still get. STEP points into a shared array
of (previous step, window) pairs. From USED on come the bits of its jobs that could still occur,
which take `words` integers. A list is an array with spare rows, so its length is passed beside it.
"""

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Ints
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.simd import LANES, load, store

TIME, VALUE, CREDIT, BOUND, STEP, USED = range(6)
Steps = NDArray[np.int32]
_AT_ONCE = LANES // 2


@kernel
def new_states(room: int, words: int) -> Ints:
    """An empty list for `room` states, each with this many `words` of bits."""
    return np.empty((room, (USED + words + _AT_ONCE - 1) // _AT_ONCE * _AT_ONCE), np.int64)


@leaf
def copy_state(source: Ints, state: int, target: Ints, place: int) -> None:
    """Copy row `state` of `source` to row `place` of `target`."""
    fields = source.shape[1]
    store(target, place * fields, load(source, state * fields))
    store(target, place * fields + _AT_ONCE, load(source, state * fields + _AT_ONCE))
    for field in range(2 * _AT_ONCE, fields, _AT_ONCE):
        store(target, place * fields + field, load(source, state * fields + field))


@leaf
def _compare(first: Ints, one: int, second: Ints, other: int, words: int) -> int:
    """The sign of the difference between two states' bits."""
    difference, field = first[one, USED] - second[other, USED], USED + 1
    while field < USED + words and not difference:
        difference, field = first[one, field] - second[other, field], field + 1
    return int(difference)


@leaf
def merge(first: Ints, ones: int, second: Ints, others: int, merged: Ints, words: int) -> int:
    """Fill `merged` with the undominated states of two ordered lists; return how many.

    `ones` and `others` are the lengths of `first` and `second`.
    """
    one = other = count = 0
    while one < ones or other < others:
        if one < ones and other < others:
            order = _compare(first, one, second, other, words)
            from_first = order < 0 if order else first[one, TIME] <= second[other, TIME]
        else:
            from_first = one < ones
        if from_first:
            copy_state(first, one, merged, count)
            one += 1
        else:
            copy_state(second, other, merged, count)
            other += 1
        if count and not _compare(merged, count - 1, merged, count, words):
            if merged[count, VALUE] <= merged[count - 1, VALUE]:
                continue
            if merged[count, TIME] == merged[count - 1, TIME]:
                copy_state(merged, count, merged, count - 1)
                continue
        count += 1
    return count


@kernel
def truncate(states: Ints, count: int, keep: int) -> tuple[int, int]:
    """Keep at most `keep` states of about the highest bounds; also return the highest bound cut."""
    lowest = highest = states[0, BOUND]
    for state in range(count):
        lowest, highest = min(lowest, states[state, BOUND]), max(highest, states[state, BOUND])
    per_bin = (count - 1) / (highest - lowest + 1)
    histogram = np.zeros(count, np.int64)
    for state in range(count):
        histogram[int((highest - states[state, BOUND]) * per_bin)] += 1
    edge = 0
    while keep > histogram[edge]:
        keep, edge = keep - histogram[edge], edge + 1
    kept, highest_cut, due = 0, -1, 0
    for state in range(count):
        rank = int((highest - states[state, BOUND]) * per_bin)
        due += keep * (rank == edge)
        if rank < edge or due >= histogram[edge]:
            due %= histogram[edge]
            copy_state(states, state, states, kept)
            kept += 1
        else:
            highest_cut = max(highest_cut, states[state, BOUND])
    return kept, highest_cut


@kernel
def compact_steps(steps: Steps, step_count: int, states: Ints, count: int) -> tuple[Steps, int]:
    """Only the steps that lead to a state, renumbered, in an array that has room to spare."""
    number = np.zeros(step_count, np.int32)
    for state in range(count):
        number[states[state, STEP]] = 1
    for step in range(step_count - 1, 0, -1):
        number[steps[step, 0]] |= number[step]
    alive, kept = np.zeros((max(len(steps), 3 * sum(number) + count), 2), np.int32), 1
    number[0] = 0
    for step in range(1, step_count):
        if number[step]:
            alive[kept, 0], alive[kept, 1] = number[steps[step, 0]], steps[step, 1]
            number[step], kept = kept, kept + 1
    for state in range(count):
        states[state, STEP] = number[states[state, STEP]]
    return alive, kept


@kernel
def best_sequence(states: Ints, count: int, steps: Steps, target: int) -> Ints:
    """The windows of the best state, or none if it misses the `target` value."""
    step = 0
    for state in range(count):
        if states[state, VALUE] >= target:
            step, target = states[state, STEP], states[state, VALUE]
    backwards = []
    while step:
        backwards.append(np.int64(steps[step, 1]))
        step = steps[step, 0]
    return np.array(backwards[::-1])
