"""The dynamic program over the occurrences, which is exact as it takes no job twice.

A state is a partial sequence: when it frees the machine, its value, and which of its jobs could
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
    compact_steps,
    copy_state,
    merge,
    new_states,
    truncate,
)
from tardy_core.single.problem import Problem

BITS = 62
"""The jobs that one word of a state records."""
_KEPT_SHARE = 0.75
"""A list that outgrows its width is cut to this share of it."""


class _Choice(NamedTuple):
    """One occurrence, as the states see it."""

    window: int
    earliest: int
    latest: int
    duration: int
    weight: int
    profit: int
    last: bool
    forfeit: int
    """What a state loses if it ends without the job."""
    word: int
    bit: int


class _ToGo(NamedTuple):
    """The value-to-go: the most that later occurrences add to a state, and what it must reach."""

    best: Values
    grid: int
    floor: int
    needed: int


@kernel
def search_states(
    problem: Problem, node: Node, value: int, relaxation: Relaxation, width: int, budget: Budget
) -> tuple[Ints, int]:
    """The best sequence found that beats `value`, or an empty one; and a bound on those cut.

    At most `width` states are kept at a time. The relaxation's sweep is used up.
    """
    if relaxation.bound == NO_BOUND:
        return np.empty(0, np.int64), node.bound
    scale, grid, cells, sweep, profit, residual, _, _ = relaxation
    needed, highest_cut = ceil((value + 1) * scale), 0
    left = count_by_job(node.occurrences, len(profit))
    slot, words = bit_slots(node.occurrences, left.copy())
    states, spare = new_states(2 * width, words), new_states(2 * width, words)
    taken, had = new_states(width, words), new_states(width, words)
    states[0] = 0
    states[0, CREDIT], count = sum(residual), 1
    steps: Steps = np.zeros((16 * width + 256, 2), np.int32)
    step_count = 1
    for index, each in enumerate(node.occurrences):
        job = each["job"]
        left[job] -= 1
        times = each["earliest"], each["latest"], each["duration"]
        forfeit = NO_BOUND if node.forced[job] else residual[job]
        gains = problem.weight[job], profit[job], not left[job], forfeit
        word, bit = USED + slot[job] // BITS, 1 << slot[job] % BITS
        choice = _Choice(each["window"], *times, *gains, word, bit)
        undo(cells, sweep, index)
        to_go = _ToGo(sweep.best, grid, cells.floor[index + 1] * grid, needed)
        if step_count + count > len(steps):
            steps, step_count = compact_steps(steps, step_count, states, count)
        budget[WORK] += 50 + (10 + 2 * words) * count
        taking = _take(states, count, choice, to_go, taken, steps, step_count)
        count, having = _skip(states, count, choice, to_go, had)
        step_count += taking
        for others, length in ((taken, taking), (had, having)):
            if length:
                count = merge(states, count, others, length, spare, words)
                states, spare = spare, states
                budget[WORK] += (6 + 2 * words) * count
        if count > width:
            count, cut = truncate(states, count, ceil(_KEPT_SHARE * width))
            highest_cut = max(highest_cut, cut)
        if out_of_time(budget):
            return np.empty(0, np.int64), node.bound
        if not count:
            break
    return best_sequence(states, count, steps, value + 1), int(highest_cut / scale)


@leaf
def _take(
    states: Ints, count: int, choice: _Choice, to_go: _ToGo, taken: Ints, steps: Steps, step: int
) -> int:
    """Fill `taken` with the states that go on by running the occurrence; return how many."""
    taking = 0
    for state in range(count):
        time = states[state, TIME]
        if (states[state, choice.word] & choice.bit != 0) | (time > choice.latest):
            continue
        time = max(max(time, choice.earliest) + choice.duration, to_go.floor)
        credit = states[state, CREDIT] + choice.profit
        bound = credit + to_go.best[np.uint64(time) // np.uint64(to_go.grid)]
        if bound >= to_go.needed:
            copy_state(states, state, taken, taking)
            taken[taking, TIME], taken[taking, CREDIT], taken[taking, BOUND] = time, credit, bound
            taken[taking, VALUE] += choice.weight
            taken[taking, choice.word] |= 0 if choice.last else choice.bit
            steps[step + taking, 0], steps[step + taking, 1] = states[state, STEP], choice.window
            taken[taking, STEP] = step + taking
            taking += 1
    return taking


@leaf
def _skip(states: Ints, count: int, choice: _Choice, to_go: _ToGo, had: Ints) -> tuple[int, int]:
    """Keep the states that can pass the occurrence over; return how many, and how many `had` it.

    After a job's last occurrence its bit is cleared, which changes the order: the states that
    had it go to a list of their own.
    """
    staying = having = 0
    for state in range(count):
        used = states[state, choice.word] & choice.bit
        time = max(states[state, TIME], to_go.floor)
        credit = states[state, CREDIT] - (choice.forfeit if choice.last and not used else 0)
        bound = credit + to_go.best[np.uint64(time) // np.uint64(to_go.grid)]
        if choice.last and used:
            copy_state(states, state, had, having)
            had[having, TIME], had[having, BOUND] = time, bound
            had[having, choice.word] ^= used
            having += bound >= to_go.needed
        else:
            copy_state(states, state, states, staying)
            states[staying, TIME], states[staying, CREDIT] = time, credit
            states[staying, BOUND] = bound
            staying += bound >= to_go.needed
    return staying, having


@kernel
def bit_slots(occurrences: Occurrences, left: Ints) -> tuple[Ints, int]:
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
    return slot, slots // BITS + 1
