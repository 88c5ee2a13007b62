"""The most profitable path of one machine with set-ups, on which a forgotten job may recur.

This is the ng-route relaxation of Baldacci, Mingozzi and Roberti (Operations Research 59, 2011).
A path remembers a job for as long as each later job on it has that one among its *neighbours*.
Every schedule is such a path, whatever the neighbours are; they grow where paths repeat jobs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.sorting import pop, push
from tardy_core.shop.bounds.options import Options
from tardy_core.shop.machines import Machines, earliest_start, setup

MOST_REMEMBERED = 63
_CELLS = 128


class Memory(NamedTuple):
    """For each job, its `bit` or 0, and the bits of its `neighbours`."""

    bit: Ints
    neighbours: Ints


class States(NamedTuple):
    """Room for partial paths."""

    end: Ints
    profit: Floats
    remembered: Ints
    option: Ints
    previous: Ints
    heap: Ints
    settled_profit: NDArray[Any]
    """`[option, place]`: the undominated paths that end with the option, by rising profit."""
    settled_memory: NDArray[Any]
    settled: Ints
    pending: Ints
    """`[option, cell]`: a good path that ends at about some time, and may not be settled yet."""


@kernel
def new_states(options: int, room: int) -> States:
    """Room for this many paths."""
    each = 4 * room // (options + 8) + 8
    return States(
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room + 1, np.int64),
        np.empty((options, each)),
        np.empty((options, each), np.int64),
        np.empty(options, np.int64),
        np.empty((options, _CELLS), np.int64),
    )


@leaf
def best_path(
    machines: Machines,
    options: Options,
    profit: Floats,
    memory: Memory,
    states: States,
    budget: Budget,
) -> int:
    """The last state of the best path through one machine's options; -1 if room or time ran out.

    Where no downtime can part them, two jobs of one family in a row can be swapped so that the one
    due first runs first, if it was released when the other started. So only that order is tried.
    """
    machine = options[0]["machine"]
    own = machines.each[machine]
    unbroken = own["first_stop"] == own["last_stop"]
    states.end[0], states.profit[0], states.remembered[0], states.option[0] = own["free"], 0, 0, -1
    states.settled[: len(options)], states.pending[: len(options)] = 0, 0
    shift, longest = 0, 0
    for option in options:
        longest = max(
            longest,
            option["duration"] + setup(machines, machine, option["family"], options[0]["family"]),
        )
    while longest >> shift > _CELLS:
        shift += 1
    count, waiting, best, first = 1, push(states.heap, 0, states.end, 0), 0, 0
    while waiting:
        state = states.heap[0]
        waiting = pop(states.heap, waiting, states.end)
        time, gained, last = states.end[state], states.profit[state], states.option[state]
        family, job, started, due = own["family"], -1, -1, 0
        budget[WORK] += 40
        if last >= 0:
            if _dominated(states, last, gained, states.remembered[state], budget):
                continue
            if not _settle(states, last, gained, states.remembered[state]) or out_of_time(budget):
                return -1
            before = options[last]
            family, job, due = (
                before["family"],
                before["job"],
                before["latest"] + before["duration"],
            )
            started = time - before["duration"] if unbroken else -1
        best = state if gained > states.profit[best] else best
        while first < len(options) and options[first]["latest"] < time:
            first += 1
        budget[WORK] += 5 * (len(options) - first)
        for index in range(first, len(options)):
            option = options[np.uint64(index)]
            other, earliest, latest = np.uint64(option["job"]), option["earliest"], option["latest"]
            if (
                (latest < time)
                | (states.remembered[state] & memory.bit[other] != 0)
                | (option["job"] == job)
            ):
                continue
            if profit[np.uint64(index)] <= 0 and not option["shortcut"]:
                continue
            if (
                option["family"] == family
                and earliest <= started
                and (latest + option["duration"], option["job"]) < (due, job)
            ):
                continue
            pause = setup(machines, machine, family, option["family"])
            start = max(earliest_start(machines, machine, time, pause) + pause, earliest)
            if start > latest:
                continue
            end, total = start + option["duration"], gained + profit[np.uint64(index)]
            remembered = states.remembered[state] & memory.neighbours[other] | memory.bit[other]
            cell = np.uint64(end >> shift & _CELLS - 1)
            rival = np.uint64(states.pending[np.uint64(index), cell])
            ahead = (states.end[rival] <= end) & (states.profit[rival] >= total) & (rival > 0)
            if ahead & (states.remembered[rival] & ~remembered == 0):
                continue
            if _dominated(states, index, total, remembered, budget):
                continue
            if not ahead:
                states.pending[index, cell] = count
            budget[WORK] += 30
            if count == len(states.end):
                return -1
            states.end[count], states.profit[count] = end, total
            states.remembered[count], states.option[count], states.previous[count] = (
                remembered,
                index,
                state,
            )
            count, waiting = count + 1, push(states.heap, waiting, states.end, count)
    return best


@inlined
def _dominated(states: States, option: int, profit: float, remembered: int, budget: Budget) -> bool:
    """Whether a settled path, which ends no later, gains no less and remembers no more."""
    row, place = np.uint64(option), states.settled[np.uint64(option)] - 1
    while place >= 0 and states.settled_profit[row, np.uint64(place)] >= profit:
        if not states.settled_memory[row, np.uint64(place)] & ~remembered:
            break
        place -= 1
    budget[WORK] += 3 + states.settled[row] - place
    return bool(place >= 0 and states.settled_profit[row, np.uint64(place)] >= profit)


@inlined
def _settle(states: States, option: int, profit: float, remembered: int) -> bool:
    """Add a path to its option's list, if there is room."""
    profits, memories, place = (
        states.settled_profit[option],
        states.settled_memory[option],
        states.settled[option],
    )
    if place == len(profits):
        return False
    states.settled[option] += 1
    while place and profits[place - 1] > profit:
        profits[place], memories[place], place = profits[place - 1], memories[place - 1], place - 1
    profits[place], memories[place] = profit, remembered
    return True


@leaf
def forbid_cycles(
    options: Options, states: States, state: int, memory: Memory, longest: int
) -> None:
    """Let the jobs within each cycle of the path, up to the `longest`, remember its first."""
    used = 0
    for bit in memory.bit:
        used |= bit
    while state:
        earlier, length = states.previous[state], 1
        job = options[states.option[state]]["job"]
        while earlier and options[states.option[earlier]]["job"] != job:
            earlier, length = states.previous[earlier], length + 1
        if earlier and length <= longest:
            if not memory.bit[job] and used < 2**MOST_REMEMBERED - 1:
                memory.bit[job], used = used + 1, 2 * used + 1
            inner = state
            for _ in range(length):
                inner = states.previous[inner]
                memory.neighbours[options[states.option[inner]]["job"]] |= memory.bit[job]
        state = states.previous[state]
