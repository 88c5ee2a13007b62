"""The Lagrangian bound with set-ups: "each job at most once" is priced, and each machine is a path.

Give each job a *price*, of 0 or more unless it is forced to run. A schedule's value is at most the
prices of all the jobs, plus the weights less the prices of those that it runs. The second sum is at
most that of each machine's best path. This holds for any prices.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import kernel
from tardy_core.shop.bounds.options import Options
from tardy_core.shop.bounds.paths import Memory, best_path, forbid_cycles, new_states
from tardy_core.shop.problem import Problem, Schedule, empty_schedule
from tardy_core.single.bounds.subgradient import (
    DURATION_EXPONENT,
    first_step,
    move,
    new_direction,
    shrunk,
)

_ROUNDING = 1e-12
"""More than the error of the sums, as a share of the sum of their terms' sizes."""

_RECENT = 0.08
"""The weight of the latest paths in the running means of `Relaxed`."""


class Groups(NamedTuple):
    """Group g is `copies[g]` machines that are alike, with the options from `first[g]` on."""

    options: Options
    first: Ints
    copies: Ints


class Relaxed(NamedTuple):
    """The best bound, infinite if none was found; and how recent paths used each option."""

    bound: float
    share: Floats
    start: Floats
    """The mean, weighted by the share, of the start less the option's `earliest`."""
    square: Floats
    """The same, of its square."""
    schedule: Schedule
    """The best paths that were a schedule, if any were."""


@kernel
def optimise_prices(
    problem: Problem,
    groups: Groups,
    forced: Flags,
    price: Floats,
    memory: Memory,
    value: int,
    effort: tuple[int, int, int],
    budget: Budget,
) -> Relaxed:
    """Take subgradient steps on `price`, hoping to bring the bound down to `value`.

    `effort` is the number of steps, the room for states, and the longest cycle that `memory` is
    grown to forbid.
    """
    (steps, room, longest), options, jobs = effort, groups.options, len(price)
    states, profit = new_states(len(options), room), np.empty(len(options))
    share, start, square = np.zeros(len(options)), np.zeros(len(options)), np.zeros(len(options))
    direction, uses, trial = new_direction(jobs), np.zeros(jobs), price.copy()
    present, found, kept = np.zeros(jobs, np.bool_), empty_schedule(jobs), empty_schedule(jobs)
    for option in options:
        present[option["job"]], direction.rate[option["job"]] = (
            True,
            option["duration"] ** DURATION_EXPONENT,
        )
    best, size = np.inf, 0.0
    for step in range(steps):
        bound, magnitude, gained, recent = 0.0, 0.0, 0, max(_RECENT, 1 / (step + 1))
        for job in range(jobs):
            trial[job] = (trial[job] if forced[job] else max(trial[job], 0)) * present[job]
            bound, magnitude = bound + trial[job], magnitude + abs(trial[job]) + problem.weight[job]
            uses[job], found.window[job] = 0, -1
        for index, option in enumerate(options):
            profit[index] = option["weight"] - trial[option["job"]]
            share[index] *= 1 - recent
            start[index] *= 1 - recent
            square[index] *= 1 - recent
        for group, copies in enumerate(groups.copies):
            first, stop = groups.first[group], groups.first[group + 1]
            own = options[first:stop]
            state = best_path(problem.machines, own, profit[first:stop], memory, states, budget)
            if state < 0:
                return Relaxed(best, share, start, square, kept)
            bound += copies * states.profit[state]
            if 2 * step >= steps and step % 2:
                forbid_cycles(own, states, state, memory, longest)
            while state:
                index = first + states.option[state]
                option, job = options[index], options[index]["job"]
                found.window[job], found.machine[job] = option["window"], option["machine"]
                found.start[job] = states.end[state] - option["duration"]
                uses[job], gained = uses[job] + copies, gained + option["weight"]
                wait = float(found.start[job] - option["earliest"])
                share[index] += recent * copies
                start[index] += recent * copies * wait
                square[index] += recent * copies * wait**2
                state = states.previous[state]
        bound += _ROUNDING * (abs(bound) + magnitude * len(problem.machines.each))
        valid = gained > value
        for job in range(jobs):
            valid &= problem.required[job] <= uses[job] <= 1
        if valid:
            kept, found, value = found, kept, gained
        if bound < best:
            best = bound
            for job in range(jobs):
                price[job] = trial[job]
        if best < value + 1:
            break
        size = shrunk(size, steps) if step else first_step(direction, best - value)
        for job in range(jobs):
            trial[job] += move(direction, job, uses[job] - 1, step, size)
    return Relaxed(best, share, start, square, kept)
