"""The dynamic program over the occurrences of all machines at once, where there are no set-ups.

It takes occurrences by deadline, whichever machine they are on, so a job is soon forgotten. A state
is a partial schedule: when each machine is free, its value, and which of its jobs could still
occur. It is dropped if its Lagrangian bound misses the target, or if another with the same such
jobs is worth no less and frees no machine later. A pass that cuts no state for room is a proof.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.sorting import argsort
from tardy_core.shop.bounds.end_to_end import Line
from tardy_core.single.bounds.lagrangian import NO_BOUND, Relaxation
from tardy_core.single.bounds.paths import Values, undo
from tardy_core.single.exact.dynamic_program import BITS, bit_slots
from tardy_core.single.exact.nodes import Node
from tardy_core.single.exact.occurrences import count_by_job
from tardy_core.single.exact.states import (
    BOUND,
    CREDIT,
    STEP,
    USED,
    VALUE,
    Steps,
    best_sequence,
    compact_steps,
    copy_state,
    new_states,
)

_RIVALS = 48
"""A state is compared with this many of the best that have the same jobs."""

_NEXT = 0
"""The field that links such states."""


class _Stage(NamedTuple):
    """What turns a state into a bound, between two occurrences."""

    best: Values
    grid: int
    floor: Ints
    """For each machine: being free before this gains nothing."""
    times: int
    """The first of a state's fields that hold times."""
    needed: int


@kernel
def search_states(
    line: Line, node: Node, value: int, relaxation: Relaxation, width: int, budget: Budget
) -> tuple[Ints, int]:
    """The best schedule found that beats `value`, and a bound on those that were cut.

    The schedule lists occurrences as `index * copies + rank`, where `rank` counts the copies of
    the machine from the one that is free first. At most `width` states are kept after each job.
    The relaxation's sweep is used up.
    """
    scale, grid, cells, sweep, profit, residual, copies, _ = relaxation
    occurrences, none = node.occurrences, np.empty(0, np.int64)
    if relaxation.bound == NO_BOUND or 3 * grid > line.stride - line.horizon:
        return none, node.bound
    deadline = np.empty(len(occurrences), np.int64)
    for index, each in enumerate(occurrences):
        deadline[index] = each["deadline"] % line.stride
    order, left = argsort(deadline), count_by_job(occurrences, len(profit))
    slot, words = bit_slots(occurrences[order], left.copy())
    count, size = 1, line.machines * copies
    stage = _Stage(
        sweep.best, grid, np.empty(size, np.int64), USED + words, ceil((value + 1) * scale)
    )
    states, spare = (
        new_states(3 * width + copies, words + size),
        new_states(3 * width + copies, words + size),
    )
    states[0] = 0
    states[0, CREDIT] = sum(residual)
    for machine in range(size):
        stage.floor[machine] = _end_of(line, machine // copies, cells.floor[-1] * grid)
        states[0, CREDIT] -= sweep.best[stage.floor[machine] // grid]
    for index in range(len(occurrences) - 1, -1, -1):
        machine = occurrences[index]["deadline"] // line.stride
        stage.floor[machine * copies : (machine + 1) * copies] = cells.floor[index] * grid
    steps: Steps = np.zeros((8 * len(states), 2), np.int32)
    step_count, highest_cut, thinned = 1, 0, 1
    for index in order:
        each = occurrences[index]
        job, machine = each["job"], each["deadline"] // line.stride
        undo(cells, sweep, index)
        floor = _end_of(line, machine, cells.floor[index + 1] * grid)
        stage.floor[machine * copies : (machine + 1) * copies] = floor
        if step_count + len(states) > len(steps):
            steps, step_count = compact_steps(steps, step_count, states, count)
        word, bit, left[job] = USED + slot[job] // BITS, 1 << slot[job] % BITS, left[job] - 1
        before, step = count, step_count - count
        times = each["earliest"], each["latest"], each["duration"]
        gains = line.problem.weight[job], profit[job]
        count, cut = _take(
            states,
            count,
            stage,
            machine * copies,
            copies,
            times,
            gains,
            word,
            bit,
            steps,
            step,
            index,
        )
        step_count += count - before
        highest_cut = max(highest_cut, cut)
        budget[WORK] += 30 + (2 + size) * before + 10 * (count - before)
        if not left[job]:
            _forget(states, count, word, bit, NO_BOUND if node.forced[job] else residual[job])
        if not left[job] or count > min(2 * thinned + 64, 3 * width // 2):
            count, cut = _thin(states, count, stage, spare, width, budget)
            states, spare, thinned, highest_cut = spare, states, count, max(highest_cut, cut)
        if out_of_time(budget):
            return none, node.bound
        if not count:
            break
    return best_sequence(states, count, steps, value + 1), int(highest_cut / scale)


@inlined
def _end_of(line: Line, machine: int, time: int) -> int:
    """The time, or a moment between the machine and the next if that is earlier."""
    return min(time, machine * line.stride + line.horizon + (line.stride - line.horizon) // 3)


@inlined
def _to_go(stage: _Stage, machine: int, time: int) -> int:
    time = max(time, stage.floor[np.uint64(machine)])
    return int(stage.best[np.uint64(time if stage.grid == 1 else time // stage.grid)])


@leaf
def _take(
    states: Ints,
    count: int,
    stage: _Stage,
    first: int,
    copies: int,
    times: tuple[int, int, int],
    gains: tuple[int, int],
    word: int,
    bit: int,
    steps: Steps,
    step: int,
    index: int,
) -> tuple[int, int]:
    """Append the states that run an occurrence on one of the machines from `first` on.

    Returns the new count, and the highest bound for which there was no room.
    """
    (earliest, latest, duration), (weight, profit) = times, gains
    total, cut, stop = count, 0, stage.times + first + copies
    for state in range(count):
        own = states[np.uint64(state)]
        if (own[np.uint64(word)] & bit != 0) | (own[np.uint64(stage.times + first)] > latest):
            continue
        bound = own[CREDIT] + profit
        for machine in range(len(stage.floor)):
            bound += _to_go(stage, machine, own[np.uint64(stage.times + machine)])
        for field in range(stage.times + first, stop):
            start = max(own[np.uint64(field)], earliest)
            if start > latest:
                break
            if field + 1 < stop and own[np.uint64(field + 1)] <= start:
                continue
            end = start + duration
            reached = (
                bound - _to_go(stage, first, own[np.uint64(field)]) + _to_go(stage, first, end)
            )
            if reached < stage.needed:
                continue
            if total == len(states):
                cut = max(cut, reached)
                continue
            copy_state(states, state, states, total)
            new, place = states[total], field
            while place + 1 < stop and new[place + 1] < end:
                new[place], place = new[place + 1], place + 1
            new[place], new[word], new[STEP] = end, own[word] | bit, step + total
            new[VALUE], new[CREDIT] = own[VALUE] + weight, own[CREDIT] + profit
            steps[step + total, 0] = own[STEP]
            steps[step + total, 1] = index * copies + field - stage.times - first
            total += 1
    return total, cut


@leaf
def _forget(states: Ints, count: int, word: int, bit: int, forfeit: int) -> None:
    """After a job's last occurrence, clear its bit; the states without it lose `forfeit`."""
    for state in range(count):
        states[state, CREDIT] -= 0 if states[state, word] & bit else forfeit
        states[state, word] &= ~bit


@kernel
def _thin(
    states: Ints, count: int, stage: _Stage, kept: Ints, width: int, budget: Budget
) -> tuple[int, int]:
    """Fill `kept` with the best undominated states; return how many, and the highest bound cut."""
    alive, keys, size = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for state in range(count):
        own = states[state]
        bound = own[CREDIT]
        for machine, floor in enumerate(stage.floor):
            time = own[stage.times + machine] = max(own[stage.times + machine], floor)
            bound += _to_go(stage, machine, time)
        own[BOUND], alive[size], keys[size] = bound, state, -bound
        size += bound >= stage.needed
    stop, bits = stage.times + len(stage.floor), 4
    while 1 << bits < 2 * min(size, width):
        bits += 1
    heads, twins = np.full(1 << bits, -1, np.int32), np.full(1 << bits, -1, np.int32)
    total, compared = 0, 0
    for position in argsort(keys[:size]):
        own = states[alive[position]]
        twin = _bucket(twins, kept, own, stop, bits)
        if twins[twin] >= 0:
            continue
        head = _bucket(heads, kept, own, stage.times, bits)
        rival, last, seen, dominated = heads[head], -1, 0, False
        while rival >= 0 and not dominated:
            other = kept[np.uint64(rival)]
            dominated = other[VALUE] >= own[VALUE]
            for field in range(np.uint64(stage.times), np.uint64(stop)):
                dominated &= other[field] <= own[field]
            rival, last, seen = other[_NEXT], rival, seen + 1
        compared += seen
        if dominated:
            continue
        if total == width:
            budget[WORK] += 60 * count + 3 * compared
            return total, own[BOUND]
        copy_state(states, alive[position], kept, total)
        kept[total, _NEXT], twins[twin] = -1, total
        if last < 0:
            heads[head] = total
        elif seen < _RIVALS:
            kept[last, _NEXT] = total
        total += 1
    budget[WORK] += 300 + 60 * count + 3 * compared
    return total, 0


@inlined
def _bucket(table: Values, kept: Ints, own: Ints, stop: int, bits: int) -> int:
    """The hash table's place for the states that agree with `own` up to field `stop`."""
    key = np.uint64(0)
    for field in range(np.uint64(USED), np.uint64(stop)):
        key = (key ^ key >> np.uint64(29) ^ np.uint64(own[field])) * np.uint64(0x9E3779B97F4A7C15)
    place = np.int64(key >> np.uint64(64 - bits))
    while table[place] >= 0:
        same = True
        for field in range(np.uint64(USED), np.uint64(stop)):
            same &= kept[table[place], field] == own[field]
        if same:
            break
        place = (place + 1) & (len(table) - 1)
    return int(place)
