"""Simulated annealing over steps that each remove a few strings of jobs and insert jobs again.

After J. Christiaens and G. Vanden Berghe, "Slack induction by string removals for vehicle routing
problems", Transportation Science 54 (2020).
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.random import Random, below, uniform
from tardy_core.shop.heuristics.insertion import Costs, best_place
from tardy_core.shop.heuristics.parameters import Parameters
from tardy_core.shop.heuristics.routes import (
    Routes,
    copy_route,
    first_place,
    insert,
    remove,
    routes_of,
    schedule_of,
)
from tardy_core.shop.machines import setup
from tardy_core.shop.problem import Problem, Schedule, Windows

_LATE, _TOUCHED, _HOLES, _CANDIDATES, _REMOVED, _VALUE, _TIME, _DURATION = range(8)
_MOST_HOLES = 16
_LEAST_TIME = 0.05
"""Added to a candidate's time, in mean times, lest one that needs next to none always be first."""
_ROOM = 500
"""How many jobs the longest route may gain in one call."""


class _Step(NamedTuple):
    """The routes being changed, those to return to, and the lists that a step keeps."""

    routes: Routes
    saved: Routes
    counts: Ints
    """The lengths of the lists below; and the step's change in value, time and durations."""
    late: Windows
    """The windows of the jobs that `saved` does not run."""
    touched: Ints
    is_touched: Flags
    every: Flags
    """True for each machine."""
    holes: Ints
    """Rows (machine, time) at which strings were removed."""
    candidates: Ints
    """The jobs to insert: first those removed, and then late ones."""
    cost: Floats
    """For each job, the least machine time that it is seen to need; infinite unless a candidate."""
    was_running: Flags
    keys: Floats
    """For each candidate, its priority; and once it has been tried, its window or -1."""
    near: Ints
    """Room for positions in `late`."""


@kernel
def anneal(
    problem: Problem,
    schedule: Schedule,
    parameters: Parameters,
    temperatures: tuple[float, float],
    work: int,
    goal: int,
    random: Random,
    budget: Budget,
) -> tuple[Schedule, Schedule]:
    """The best schedule met and the last, cooling between two `temperatures` in mean weights.

    It ends after so much `work`, or once a schedule's value is `goal`.
    """
    jobs, count = len(problem.weight), len(problem.machines.each)
    step = _Step(
        routes_of(problem, schedule, min(jobs, _ROOM)),
        routes_of(problem, schedule, min(jobs, _ROOM)),
        np.zeros(8, np.int64),
        np.empty_like(problem.windows),
        np.empty(count, np.int64),
        np.zeros(count, np.bool_),
        np.ones(count, np.bool_),
        np.empty((_MOST_HOLES, 2), np.int64),
        np.empty(jobs + 1, np.int64),
        np.full(jobs, np.inf),
        np.zeros(jobs, np.bool_),
        np.empty(jobs),
        np.empty(len(problem.windows) + 1, np.int64),
    )
    best, value = routes_of(problem, schedule, min(jobs, _ROOM)), 0
    for job, window in enumerate(schedule.window):
        if window >= 0:
            value += problem.windows[window]["weight"]
        else:
            _add_late(problem, step, job)
    _run(problem, step, best, parameters, temperatures, work, goal - value, random, budget)
    return schedule_of(best, jobs), schedule_of(step.routes, jobs)


@leaf
def _run(
    problem: Problem,
    step: _Step,
    best: Routes,
    parameters: Parameters,
    temperatures: tuple[float, float],
    work: int,
    wanted: int,
    random: Random,
    budget: Budget,
) -> None:
    weight, time = _units(problem, step.routes)
    until, counts = budget[WORK] + work, step.counts
    noise, places = parameters.place_noise * time, int(parameters.most_places)
    costs = Costs(parameters.waiting_cost, parameters.slack_cost, noise, places)
    (hot, cold), gain, most = temperatures, 0, 0
    while most < wanted and not spent(budget, until):
        temperature = weight * cold * (hot / cold) ** ((until - budget[WORK]) / work)
        allowed = temperature * np.log(1 - uniform(random))
        counts[_TOUCHED:] = 0
        valid = _ruin(problem, step, parameters, random, budget)
        if valid:
            _gather_late(problem, step, parameters, budget)
            _order(problem, step, parameters, time, random, budget)
            hopeless = allowed - parameters.optimism * weight
            valid = _recreate(problem, step, costs, parameters, hopeless, random, budget)
        better = gain + counts[_VALUE] > most
        cost = parameters.time_price * counts[_TIME]
        cost += parameters.setup_price * (counts[_TIME] - counts[_DURATION])
        accepted = valid and (better or counts[_VALUE] - cost * weight / time >= allowed)
        _conclude(problem, step, accepted, budget)
        gain += counts[_VALUE] * accepted
        if gain > most:
            most = gain
            for machine in range(len(best.size)):
                copy_route(step.routes, best, machine)


@leaf
def _units(problem: Problem, routes: Routes) -> tuple[float, float]:
    """The mean weight of a job, and the mean machine time that one in the routes takes."""
    weight = jobs = time = runs = 0.0
    for each in problem.weight:
        weight, jobs = weight + each, jobs + (each > 0)
    for machine, size in enumerate(routes.size):
        for position in range(1, size + 1):
            before, slot = routes.slots[machine, position - 1], routes.slots[machine, position]
            time += slot["duration"]
            time += setup(problem.machines, machine, before["family"], slot["family"])
        runs += size
    return max(weight, 1) / max(jobs, 1), max(time, 1) / max(runs, 1)


@inlined
def _ruin(
    problem: Problem, step: _Step, parameters: Parameters, random: Random, budget: Budget
) -> bool:
    """Remove strings: the first around a job drawn at random, the others where it could run too.

    Returns whether the jobs that are left are still on time.
    """
    routes, counts, count = step.routes, step.counts, len(step.routes.size)
    wanted = 1 + int(uniform(random) * parameters.most_removed)
    machine = below(random, count)
    if counts[_LATE] and (uniform(random) < parameters.late_share or not routes.size[machine]):
        anchor = step.late[below(random, counts[_LATE])]
        machine = machine if anchor["machine"] < 0 else anchor["machine"]
        time = anchor["release"] + below(random, anchor["due"] - anchor["release"])
        family, job = anchor["family"], anchor["job"]
        position = _nearest(problem, routes, machine, family, time, parameters)
    elif routes.size[machine]:
        position = 1 + below(random, routes.size[machine])
        slot = routes.slots[machine, position]
        time, family, job = slot["end"], slot["family"], slot["job"]
    else:
        budget[WORK] += 20
        return False
    while True:
        size = routes.size[machine]
        length = 1 + int(
            uniform(random) * min(parameters.longest_string, wanted - counts[_REMOVED])
        )
        length = min(length, size)
        first = min(max(position - below(random, length), 1), size - length + 1)
        if not _remove_string(problem, step, machine, first, first + length):
            return False
        budget[WORK] += 100 + 5 * size
        if counts[_REMOVED] >= wanted or counts[_HOLES] == _MOST_HOLES:
            return True
        if counts[_REMOVED] and uniform(random) < parameters.chain_share:
            job = step.candidates[below(random, counts[_REMOVED])]
        options = problem.first[job + 1] - problem.first[job]
        anchor = problem.windows[problem.first[job] + below(random, options)]
        machine = below(random, count) if anchor["machine"] < 0 else anchor["machine"]
        if (
            uniform(random) < parameters.jump_share
            or not anchor["release"] <= time <= anchor["due"]
        ):
            time = anchor["release"] + below(random, anchor["due"] - anchor["release"])
        position = _nearest(problem, routes, machine, anchor["family"], time, parameters)


@inlined
def _nearest(
    problem: Problem, routes: Routes, machine: int, family: int, time: int, parameters: Parameters
) -> int:
    """The position of a job near `time` whose set-up from `family` is short."""
    route, size = routes.slots[machine], routes.size[machine]
    middle, reach = first_place(route, size, time), int(parameters.reach)
    best, least = middle, np.inf
    for position in range(max(middle - reach, 1), min(middle + reach, size) + 1):
        slot = route[np.uint64(position)]
        away = max(slot["end"] - slot["duration"] - time, time - slot["end"])
        distance = setup(problem.machines, machine, family, slot["family"])
        if distance + parameters.time_distance * away < least:
            best, least = position, distance + parameters.time_distance * away
    return best


@inlined
def _remove_string(problem: Problem, step: _Step, machine: int, first: int, stop: int) -> bool:
    route, counts, machines = step.routes.slots[machine], step.counts, problem.machines
    _touch(step, machine)
    step.holes[counts[_HOLES], 0] = machine
    step.holes[counts[_HOLES], 1] = route[first - 1]["end"]
    counts[_HOLES] += 1
    counts[_TIME] += setup(machines, machine, route[first - 1]["family"], route[stop]["family"])
    for position in range(first, stop + 1):
        before, slot = route[np.uint64(position - 1)], route[np.uint64(position)]
        pause = setup(machines, machine, before["family"], slot["family"])
        counts[_TIME] -= pause
        if position < stop:
            counts[_TIME] -= slot["duration"]
            counts[_DURATION] -= slot["duration"]
            counts[_VALUE] -= problem.windows[slot["window"]]["weight"]
            step.candidates[counts[_REMOVED]] = slot["job"]
            step.cost[slot["job"]] = slot["duration"]
            counts[_REMOVED] += 1
    counts[_CANDIDATES] = counts[_REMOVED]
    return remove(machines, step.routes, machine, first, stop)


@inlined
def _touch(step: _Step, machine: int) -> None:
    if not step.is_touched[machine]:
        step.is_touched[machine], step.touched[step.counts[_TOUCHED]] = True, machine
        step.counts[_TOUCHED] += 1


@inlined
def _gather_late(problem: Problem, step: _Step, parameters: Parameters, budget: Budget) -> None:
    """Make candidates of the late jobs that fit in or near a hole, downtime aside."""
    counts, machines, reach = step.counts, problem.machines, int(parameters.hole_reach)
    for hole in range(counts[_HOLES]):
        machine, time = step.holes[hole, 0], step.holes[hole, 1]
        route, size = step.routes.slots[machine], step.routes.size[machine]
        table = machines.setups[machines.each[machine]["table"]]
        middle = first_place(route, size, time + 1)
        while middle <= size and route[middle]["end"] <= time:
            middle += 1
        first, last = max(middle - reach, 1), min(middle + reach, size + 1)
        opens, closes, near = route[first - 1]["end"], route[last]["latest"], 0
        for index in range(np.uint64(counts[_LATE])):
            window = step.late[index]
            room = min(window["due"], closes) - max(window["release"], opens)
            here = (window["machine"] == machine) | (window["machine"] < 0)
            step.near[np.uint64(near)] = index
            near += here & (room >= window["duration"])
        budget[WORK] += 20 + counts[_LATE] + (last + 1 - first) * (10 + 2 * near)
        for position in range(first, last + 1):
            before, after = route[position - 1], route[position]
            free, needed, into = before["end"], after["latest"], table[before["family"]]
            following = np.uint64(after["family"])
            for index in range(np.uint64(near)):
                window = step.late[np.uint64(step.near[index])]
                family, duration = np.uint64(window["family"]), window["duration"]
                out = table[family, following]
                end = max(free + into[family], window["release"]) + duration
                if end <= min(window["due"], needed - out):
                    job, added = (
                        np.uint64(window["job"]),
                        into[family] + duration + out - into[following],
                    )
                    step.candidates[counts[_CANDIDATES]] = job
                    counts[_CANDIDATES] += step.cost[job] == np.inf
                    step.cost[job] = min(step.cost[job], added)


@inlined
def _order(
    problem: Problem,
    step: _Step,
    parameters: Parameters,
    time: float,
    random: Random,
    budget: Budget,
) -> None:
    """Sort the candidates by falling weight over powers of their time and room, with noise."""
    power = parameters.least_power + uniform(random) * parameters.power_range
    noise, removed = parameters.order_noise * uniform(random), step.counts[_REMOVED]
    usual = parameters.removed_setup * (problem.machines.setups.shape[1] > 1)
    budget[WORK] += 25 * step.counts[_CANDIDATES]
    for index in range(step.counts[_CANDIDATES]):
        job = step.candidates[index]
        cost = step.cost[job] + usual * max(time - step.cost[job], 0) * (index < removed)
        key = _log(problem.weight[job] + 0.01) - power * _log(max(cost, 0) + _LEAST_TIME * time)
        key += noise * uniform(random) + 1000 * problem.required[job]
        key += parameters.late_bonus * (index >= removed)
        first, window = problem.first[job], problem.windows[problem.first[job]]
        room = window["due"] - window["release"] - window["duration"] + time
        key -= parameters.urgency * _log(room * (problem.first[job + 1] - first))
        position, step.was_running[job] = index, index < removed
        while position and step.keys[position - 1] < key:
            step.keys[position] = step.keys[position - 1]
            step.candidates[position] = step.candidates[position - 1]
            position -= 1
        step.keys[position], step.candidates[position] = key, job


@inlined
def _log(value: float) -> float:
    """The logarithm, within 0.06 and but for a constant: a float's bits rise about as it does."""
    return float(np.float64(value).view(np.int64)) * (0.6931 * 2.0**-52)


@inlined
def _recreate(
    problem: Problem,
    step: _Step,
    costs: Costs,
    parameters: Parameters,
    hopeless: float,
    random: Random,
    budget: Budget,
) -> bool:
    """Insert each candidate that fits; return whether all the required ones did.

    It gives up if the step's gain would be `hopeless` even with all the waiting jobs put back.
    """
    counts, failures, lost, waiting = step.counts, 0, False, -step.counts[_VALUE]
    for index in range(counts[_CANDIDATES]):
        job = step.candidates[index]
        step.keys[index] = -1
        if failures >= parameters.most_failures and not step.was_running[job]:
            continue
        among = step.every if step.was_running[job] else step.is_touched
        place = best_place(problem, step.routes, job, among, costs, random, budget)
        step.keys[index], failures = place.window, failures + (place.window < 0)
        if place.window >= 0:
            _touch(step, place.machine)
            insert(problem, step.routes, place.machine, place.position, place.window, budget)
            counts[_VALUE] += problem.windows[place.window]["weight"]
            counts[_TIME] += place.added
            counts[_DURATION] += problem.windows[place.window]["duration"]
        elif problem.required[job]:
            return False
        waiting -= problem.weight[job] * step.was_running[job]
        lost |= step.was_running[job] and place.window < 0
        if lost and counts[_VALUE] + waiting < hopeless:
            return False
    return True


@inlined
def _conclude(problem: Problem, step: _Step, accepted: bool, budget: Budget) -> None:
    """Keep the step or undo it, and clear its lists."""
    counts, rescued = step.counts, False
    source, target = (step.routes, step.saved) if accepted else (step.saved, step.routes)
    for machine in step.touched[: counts[_TOUCHED]]:
        step.is_touched[machine] = False
        copy_route(source, target, machine)
        budget[WORK] += 20 + source.size[machine]
    if accepted:
        for index in range(counts[_CANDIDATES]):
            job, runs = step.candidates[index], step.keys[index] >= 0
            if step.was_running[job] and not runs:
                _add_late(problem, step, job)
            elif runs and not step.was_running[job]:
                step.cost[job], rescued = -np.inf, True
    if rescued:
        kept = 0
        for index in range(counts[_LATE]):
            step.late[kept] = step.late[index]
            kept += step.cost[step.late[index]["job"]] > -np.inf
        counts[_LATE] = kept
        budget[WORK] += 2 * kept
    for job in step.candidates[: counts[_CANDIDATES]]:
        step.cost[job] = np.inf


@inlined
def _add_late(problem: Problem, step: _Step, job: int) -> None:
    for window in range(problem.first[job], problem.first[job + 1]):
        step.late[step.counts[_LATE]] = problem.windows[window]
        step.counts[_LATE] += 1
