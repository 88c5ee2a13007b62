"""Lists of labels, one a row, in order of their jobs' bits and then of time.

CREDIT is a label's profits and the rests that it can still get. STEP points into a shared array of
(previous step, window) pairs. From USED on come the bits of its jobs that could still occur.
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
def new_list(room: int, words: int) -> Ints:
    """Room for labels with this many words of bits."""
    return np.empty((room, (USED + words + _AT_ONCE - 1) // _AT_ONCE * _AT_ONCE), np.int64)


@leaf
def copy_label(source: Ints, label: int, target: Ints, place: int) -> None:
    """Copy one label to a place in a list."""
    fields = source.shape[1]
    store(target, place * fields, load(source, label * fields))
    store(target, place * fields + _AT_ONCE, load(source, label * fields + _AT_ONCE))
    for field in range(2 * _AT_ONCE, fields, _AT_ONCE):
        store(target, place * fields + field, load(source, label * fields + field))


@leaf
def _compare(first: Ints, one: int, second: Ints, other: int, words: int) -> int:
    """The sign of the difference between two labels' bits."""
    difference, field = first[one, USED] - second[other, USED], USED + 1
    while field < USED + words and not difference:
        difference, field = first[one, field] - second[other, field], field + 1
    return int(difference)


@leaf
def merge(first: Ints, ones: int, second: Ints, others: int, merged: Ints, words: int) -> int:
    """Merge two ordered lists, leaving out dominated labels; return how many are left."""
    one = other = count = 0
    while one < ones or other < others:
        if one < ones and other < others:
            order = _compare(first, one, second, other, words)
            from_first = order < 0 if order else first[one, TIME] <= second[other, TIME]
        else:
            from_first = one < ones
        if from_first:
            copy_label(first, one, merged, count)
            one += 1
        else:
            copy_label(second, other, merged, count)
            other += 1
        if count and not _compare(merged, count - 1, merged, count, words):
            if merged[count, VALUE] <= merged[count - 1, VALUE]:
                continue
            if merged[count, TIME] == merged[count - 1, TIME]:
                copy_label(merged, count, merged, count - 1)
                continue
        count += 1
    return count


@kernel
def cut_to(labels: Ints, count: int, keep: int) -> tuple[int, int]:
    """Keep at most `keep` labels of about the highest bounds; also return the highest bound cut."""
    lowest = highest = labels[0, BOUND]
    for label in range(count):
        lowest, highest = min(lowest, labels[label, BOUND]), max(highest, labels[label, BOUND])
    per_bin = (count - 1) / (highest - lowest + 1)
    histogram = np.zeros(count, np.int64)
    for label in range(count):
        histogram[int((highest - labels[label, BOUND]) * per_bin)] += 1
    edge = 0
    while keep > histogram[edge]:
        keep, edge = keep - histogram[edge], edge + 1
    kept, highest_cut, due = 0, -1, 0
    for label in range(count):
        rank = int((highest - labels[label, BOUND]) * per_bin)
        due += keep * (rank == edge)
        if rank < edge or due >= histogram[edge]:
            due %= histogram[edge]
            copy_label(labels, label, labels, kept)
            kept += 1
        else:
            highest_cut = max(highest_cut, labels[label, BOUND])
    return kept, highest_cut


@kernel
def collected(steps: Steps, step_count: int, labels: Ints, count: int) -> tuple[Steps, int]:
    """Only the steps that lead to a label, renumbered, in an array that has room to spare."""
    number = np.zeros(step_count, np.int32)
    for label in range(count):
        number[labels[label, STEP]] = 1
    for step in range(step_count - 1, 0, -1):
        number[steps[step, 0]] |= number[step]
    alive, kept = np.zeros((max(len(steps), 3 * sum(number) + count), 2), np.int32), 1
    number[0] = 0
    for step in range(1, step_count):
        if number[step]:
            alive[kept, 0], alive[kept, 1] = number[steps[step, 0]], steps[step, 1]
            number[step], kept = kept, kept + 1
    for label in range(count):
        labels[label, STEP] = number[labels[label, STEP]]
    return alive, kept


@kernel
def best_sequence(labels: Ints, count: int, steps: Steps, target: int) -> Ints:
    """The windows of the best label, or none if it misses the target."""
    step = 0
    for label in range(count):
        if labels[label, VALUE] >= target:
            step, target = labels[label, STEP], labels[label, VALUE]
    backwards = []
    while step:
        backwards.append(np.int64(steps[step, 1]))
        step = steps[step, 0]
    return np.array(backwards[::-1])
