"""The exact pass over the occurrences, which takes no job twice.

A label is a partial sequence: when it frees the machine, its value, and which of its jobs could
still occur. It is dropped if its bound misses the target, or if another with the same such jobs
is no later and worth no less. Only if too many are left are the least promising cut, and a pass
that cuts none has seen every sequence that reaches the target.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.single.bounds.lagrangian import NO_BOUND, Relaxation
from tardy_core.single.bounds.paths import Values, undo
from tardy_core.single.exact.nodes import Node
from tardy_core.single.exact.occurrences import Occurrences, count_by_job
from tardy_core.single.exact.states import (
    BOUND,
    CREDIT,
    STEP,
    TIME,
    USED,
    VALUE,
    Steps,
    best_sequence,
    collected,
    copy_label,
    cut_to,
    merge,
    new_list,
)
from tardy_core.single.problem import Problem

_BITS = 62


class _Choice(NamedTuple):
    """One occurrence, as the labels see it."""

    window: int
    earliest: int
    latest: int
    duration: int
    weight: int
    profit: int
    last: bool
    forfeit: int
    """What a label loses if it ends without the job."""
    word: int
    bit: int


class _Outlook(NamedTuple):
    """What the occurrences still to come can add to a label, and what it must reach."""

    best: Values
    grid: int
    floor: int
    needed: int


@kernel
def search_labels(
    problem: Problem, node: Node, value: int, relaxation: Relaxation, width: int, budget: Budget
) -> tuple[Ints, int]:
    """The best sequence found that beats `value`, or an empty one; and a bound on those cut.

    The relaxation's sweep is used up.
    """
    if relaxation.bound == NO_BOUND:
        return np.empty(0, np.int64), node.bound
    scale, grid, cells, sweep, profit, rest, _ = relaxation
    needed, highest_cut = ceil((value + 1) * scale), 0
    left = count_by_job(node.occurrences, len(profit))
    slot, words = _slots(node.occurrences, left.copy())
    labels, spare = new_list(2 * width, words), new_list(2 * width, words)
    taken, had = new_list(width, words), new_list(width, words)
    labels[0] = 0
    labels[0, CREDIT], count = sum(rest), 1
    steps: Steps = np.zeros((16 * width + 256, 2), np.int32)
    step_count = 1
    for index, each in enumerate(node.occurrences):
        job = each["job"]
        left[job] -= 1
        times = each["earliest"], each["latest"], each["duration"]
        gains = (
            problem.weight[job],
            profit[job],
            not left[job],
            NO_BOUND if node.forced[job] else rest[job],
        )
        choice = _Choice(
            each["window"], *times, *gains, USED + slot[job] // _BITS, 1 << slot[job] % _BITS
        )
        undo(cells, sweep, index)
        outlook = _Outlook(sweep.best, grid, cells.floor[index + 1] * grid, needed)
        if step_count + count > len(steps):
            steps, step_count = collected(steps, step_count, labels, count)
        budget[WORK] += 50 + (10 + 2 * words) * count
        taking = _take(labels, count, choice, outlook, taken, steps, step_count)
        count, having = _skip(labels, count, choice, outlook, had)
        step_count += taking
        for others, length in ((taken, taking), (had, having)):
            if length:
                count = merge(labels, count, others, length, spare, words)
                labels, spare = spare, labels
                budget[WORK] += (6 + 2 * words) * count
        if count > width:
            count, cut = cut_to(labels, count, (3 * width + 3) // 4)
            highest_cut = max(highest_cut, cut)
        if out_of_time(budget):
            return np.empty(0, np.int64), node.bound
        if not count:
            break
    return best_sequence(labels, count, steps, value + 1), int(highest_cut / scale)


@leaf
def _take(
    labels: Ints,
    count: int,
    choice: _Choice,
    outlook: _Outlook,
    taken: Ints,
    steps: Steps,
    step: int,
) -> int:
    """Fill `taken` with the labels that go on by running the occurrence; return how many."""
    taking = 0
    for label in range(count):
        time = labels[label, TIME]
        if (labels[label, choice.word] & choice.bit != 0) | (time > choice.latest):
            continue
        time = max(max(time, choice.earliest) + choice.duration, outlook.floor)
        credit = labels[label, CREDIT] + choice.profit
        bound = credit + outlook.best[np.uint64(time) // np.uint64(outlook.grid)]
        if bound >= outlook.needed:
            copy_label(labels, label, taken, taking)
            taken[taking, TIME], taken[taking, CREDIT], taken[taking, BOUND] = time, credit, bound
            taken[taking, VALUE] += choice.weight
            taken[taking, choice.word] |= 0 if choice.last else choice.bit
            steps[step + taking, 0], steps[step + taking, 1] = labels[label, STEP], choice.window
            taken[taking, STEP] = step + taking
            taking += 1
    return taking


@leaf
def _skip(
    labels: Ints, count: int, choice: _Choice, outlook: _Outlook, had: Ints
) -> tuple[int, int]:
    """Keep the labels that can pass the occurrence over; return how many, and how many `had` it.

    After a job's last occurrence its bit is cleared, which changes the order: the labels that
    had it go to a list of their own.
    """
    staying = having = 0
    for label in range(count):
        used = labels[label, choice.word] & choice.bit
        time = max(labels[label, TIME], outlook.floor)
        credit = labels[label, CREDIT] - (choice.forfeit if choice.last and not used else 0)
        bound = credit + outlook.best[np.uint64(time) // np.uint64(outlook.grid)]
        if choice.last and used:
            copy_label(labels, label, had, having)
            had[having, TIME], had[having, BOUND] = time, bound
            had[having, choice.word] ^= used
            having += bound >= outlook.needed
        else:
            copy_label(labels, label, labels, staying)
            labels[staying, TIME], labels[staying, CREDIT], labels[staying, BOUND] = (
                time,
                credit,
                bound,
            )
            staying += bound >= outlook.needed
    return staying, having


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
