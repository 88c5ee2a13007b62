"""Puts a job into the routes where it costs the least time."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.runtime.jit import inlined
from tardy_core.runtime.random import Random, below, uniform
from tardy_core.shop.heuristics.routes import Routes, first_place
from tardy_core.shop.machines import earliest_end, latest_start, setup
from tardy_core.shop.problem import Problem, eligible


class Costs(NamedTuple):
    """What a place costs beside the set-ups and the duration that it adds."""

    waiting: float
    """For each unit of time that the machine waits for the job's release."""
    slack: float
    """For each unit by which the job's end falls short of its due date."""
    noise: float
    """At most this much, at random."""
    places: int
    """Of more places than this for one window on one machine, only every so many are tried."""


class Place(NamedTuple):
    """Where a job could go; `window` is -1 if nowhere."""

    window: int
    machine: int
    position: int
    added: int
    """The machine time that it adds."""


@inlined
def best_place(
    problem: Problem,
    routes: Routes,
    job: int,
    among: Flags,
    costs: Costs,
    random: Random,
    budget: Budget,
) -> Place:
    """The cheapest place in the job's windows, `among` some machines; late only to save time."""
    machines, best, least, tried = problem.machines, Place(-1, 0, 0, 0), np.inf, 0
    for index in range(problem.first[job], problem.first[job + 1]):
        window = problem.windows[np.uint64(index)]
        release, duration, due = window["release"], window["duration"], window["due"]
        family, late = window["family"], window["weight"] < problem.weight[job]
        for machine in eligible(window["machine"], len(routes.size)):
            route, size = routes.slots[np.uint64(machine)], routes.size[np.uint64(machine)]
            if size + 2 == len(route) or not among[np.uint64(machine)]:
                continue
            position, stride = first_place(route, size, release + duration), 1
            if size - position > costs.places:
                stride += (first_place(route, size, due) - position) // costs.places
                position += below(random, stride) if costs.noise else 0
            tried += 4
            position -= stride
            while position + stride <= size + 1:
                position += stride
                before, after = route[np.uint64(position - 1)], route[np.uint64(position)]
                if before["end"] + duration > due:
                    break
                tried += 1
                into = setup(machines, machine, before["family"], family)
                out = setup(machines, machine, family, after["family"])
                end = max(before["end"] + into, release) + duration
                if end > min(due, after["latest"] - out):
                    continue
                if len(machines.stop_start):
                    end = earliest_end(machines, machine, before["end"], into, release, duration)
                    if end > min(due, latest_start(machines, machine, after["latest"], out)):
                        continue
                added = into + duration + out
                added -= setup(machines, machine, before["family"], after["family"])
                cost = added + costs.waiting * (end - duration - into - before["end"])
                cost += costs.slack * (min(due, after["latest"]) - end) + costs.noise * uniform(
                    random
                )
                if late or not window["weight"] + problem.required[job]:
                    cost = np.inf if added >= 0 else cost + 2.0**62 * late
                if cost < least:
                    best, least = Place(index, machine, position, added), cost
    budget[WORK] += 20 + 3 * tried
    return best
