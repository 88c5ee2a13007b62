"""The exact pass over the occurrences, which takes no job twice.

A label is a partial sequence: when it frees the machine, its value, and which of its jobs could
still occur. It is dropped if its bound misses the target, or if another with the same such jobs
is no later and worth no less. Only if too many are left are the least promising cut, and a pass
that cuts none has seen every sequence that reaches the target.
"""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.jit import kernel
from tardy_core.search.lagrange import NO_BOUND, Relaxation
from tardy_core.search.meter import WORK, Meter, out_of_time
from tardy_core.search.nodes import Node
from tardy_core.search.occurrences import Occurrences, count_by_job
from tardy_core.search.paths import undo
from tardy_core.search.problem import Problem

# A label's fields. CREDIT is its profits and the rests that it can still get; from USED on come
# the bits of its jobs. Labels are kept in order of those bits, then of time.
TIME, VALUE, CREDIT, BOUND, STEP, USED = range(6)
_BITS = 62


@kernel
def search_labels(
    problem: Problem,
    node: Node,
    value: int,
    relaxation: Relaxation,
    width: int,
    meter: Meter,
) -> tuple[Ints, int]:
    """The best sequence found that beats `value`, or an empty one; and a bound on those cut.

    The relaxation's sweep is used up.
    """
    if relaxation.bound == NO_BOUND:
        return np.empty(0, np.int64), node.bound
    occurrences, forced, target = node.occurrences, node.forced, value + 1
    cells, best, grid = relaxation.cells, relaxation.sweep.best, relaxation.grid
    needed, highest_cut = int(np.ceil(target * relaxation.scale)), 0
    left = count_by_job(occurrences, len(forced))
    slot, words = _slots(occurrences, left.copy())
    shape = (2 * width + 1, USED + words)
    labels, taken = np.empty(shape, np.int64), np.empty(shape, np.int64)
    done, spare = np.empty(shape, np.int64), np.empty(shape, np.int64)
    labels[0] = 0
    labels[0, CREDIT], count = relaxation.rest.sum(), 1
    steps, step_count = np.zeros((16 * width + 256, 2), np.int32), 1
    for index, each in enumerate(occurrences):
        job, duration, earliest, latest = (
            each["job"],
            each["duration"],
            each["earliest"],
            each["latest"],
        )
        undo(cells, relaxation.sweep, index)
        floor = cells.floor[index + 1] * grid
        left[job] -= 1
        last = not left[job]
        word, bit = USED + slot[job] // _BITS, 1 << slot[job] % _BITS
        if step_count + count > len(steps):
            steps, step_count = _collected(steps, step_count, labels, count)
        staying = taking = finished = 0
        for label in range(count):
            time, credit, used = (
                labels[label, TIME],
                labels[label, CREDIT],
                labels[label, word] & bit,
            )
            if not used and time <= latest:
                end = max(max(time, earliest) + duration, floor)
                bound = credit + relaxation.profit[job] + best[end // grid]
                if bound >= needed:
                    _copy(labels, label, taken, taking)
                    taken[taking, TIME], taken[taking, BOUND] = end, bound
                    taken[taking, VALUE] += problem.weight[job]
                    taken[taking, CREDIT] += relaxation.profit[job]
                    taken[taking, word] |= 0 if last else bit
                    steps[step_count, 0], steps[step_count, 1] = labels[label, STEP], each["window"]
                    taken[taking, STEP] = step_count
                    taking, step_count = taking + 1, step_count + 1
            if last and not used:
                if forced[job]:
                    continue
                credit -= relaxation.rest[job]
            time = max(time, floor)
            bound = credit + best[time // grid]
            if bound < needed:
                continue
            labels[label, TIME], labels[label, CREDIT], labels[label, BOUND] = time, credit, bound
            if last and used:
                labels[label, word] ^= bit
                _copy(labels, label, done, finished)
                finished += 1
            else:
                _copy(labels, label, labels, staying)
                staying += 1
        meter[WORK] += 50 + (8 + 2 * words) * (count + 2 * taking + finished)
        count = staying
        if taking:
            count = _merge(labels, count, taken, taking, spare)
            labels, spare = spare, labels
        if finished:
            count = _merge(labels, count, done, finished, spare)
            labels, spare = spare, labels
        if count > width:
            count, cut = _cut(labels, count, (3 * width + 3) // 4)
            highest_cut = max(highest_cut, cut)
        if out_of_time(meter):
            return np.empty(0, np.int64), node.bound
        if not count:
            break
    return _best_sequence(labels, count, steps, target), int(highest_cut / relaxation.scale)


@kernel
def _slots(occurrences: Occurrences, left: Ints) -> tuple[Ints, int]:
    """A bit for each job, shared among jobs whose occurrences do not interleave; and the words."""
    slot, vacant = np.full(len(left), -1), np.empty(len(left), np.int64)
    slots = vacancies = 0
    for each in occurrences:
        job = each["job"]
        if slot[job] < 0 and vacancies:
            vacancies -= 1
            slot[job] = vacant[vacancies]
        elif slot[job] < 0:
            slot[job], slots = slots, slots + 1
        left[job] -= 1
        if not left[job]:
            vacant[vacancies] = slot[job]
            vacancies += 1
    return slot, slots // _BITS + 1


@kernel
def _copy(source: Ints, label: int, target: Ints, place: int) -> None:
    for field in range(source.shape[1]):
        target[place, field] = source[label, field]


@kernel
def _compare(first: Ints, one: int, second: Ints, other: int) -> int:
    """The sign of the difference between two labels' bits."""
    for field in range(USED, first.shape[1]):
        if first[one, field] != second[other, field]:
            return int(first[one, field] - second[other, field])
    return 0


@kernel
def _merge(first: Ints, ones: int, second: Ints, others: int, merged: Ints) -> int:
    """Merge two ordered lists, leaving out dominated labels; return how many are left."""
    one = other = count = 0
    while one < ones or other < others:
        if one < ones and other < others:
            order = _compare(first, one, second, other)
            from_first = order < 0 if order else first[one, TIME] <= second[other, TIME]
        else:
            from_first = one < ones
        if from_first:
            _copy(first, one, merged, count)
            one += 1
        else:
            _copy(second, other, merged, count)
            other += 1
        if count and not _compare(merged, count - 1, merged, count):
            if merged[count, VALUE] <= merged[count - 1, VALUE]:
                continue
            if merged[count, TIME] == merged[count - 1, TIME]:
                _copy(merged, count, merged, count - 1)
                continue
        count += 1
    return count


@kernel
def _cut(labels: Ints, count: int, keep: int) -> tuple[int, int]:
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
            _copy(labels, label, labels, kept)
            kept += 1
        else:
            highest_cut = max(highest_cut, labels[label, BOUND])
    return kept, highest_cut


@kernel
def _collected(steps: Ints, step_count: int, labels: Ints, count: int) -> tuple[Ints, int]:
    """Only the steps that lead to a label, renumbered, in an array that has room to spare."""
    number = np.zeros(step_count, np.int32)
    for label in range(count):
        number[labels[label, STEP]] = 1
    for step in range(step_count - 1, 0, -1):
        number[steps[step, 0]] |= number[step]
    alive, kept = np.zeros((max(len(steps), 3 * number.sum() + count), 2), np.int32), 1
    number[0] = 0
    for step in range(1, step_count):
        if number[step]:
            alive[kept, 0], alive[kept, 1] = number[steps[step, 0]], steps[step, 1]
            number[step], kept = kept, kept + 1
    for label in range(count):
        labels[label, STEP] = number[labels[label, STEP]]
    return alive, kept


@kernel
def _best_sequence(labels: Ints, count: int, steps: Ints, target: int) -> Ints:
    step = 0
    for label in range(count):
        if labels[label, VALUE] >= target:
            step, target = labels[label, STEP], labels[label, VALUE]
    backwards = []
    while step:
        backwards.append(np.int64(steps[step, 1]))
        step = steps[step, 0]
    return np.array(backwards[::-1])
