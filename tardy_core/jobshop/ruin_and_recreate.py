"""Takes a few targets out of a graph, and puts in those that fit with no other job moved."""

from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.problem import NONE, Problem, arcs_of
from tardy_core.arrays import Floats, Ints
from tardy_core.jobshop.graph import (
    Graph,
    Value,
    end_behind,
    jobs_in,
    latest_before,
    link,
    max_lateness,
    moment,
    ready_time,
    retime,
    unlink,
)
from tardy_core.jobshop.parameters import Parameters
from tardy_core.jobshop.targets import Targets
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.random import Random, below, uniform
from tardy_core.runtime.sorting import insertion_sort
from tardy_core.shop.machines import FOREVER, setup
from tardy_core.shop.problem import eligible

WORK_A_JOB, _WORK_A_PLACE = 14, 10
_KEY_STEPS = 2.0**40


@leaf
def late_target(problem: Problem, graph: Graph, chosen: Ints, odds: Floats, random: Random) -> int:
    """One of the `chosen` targets that does not run, by its `odds` but a required one first.

    If all run, it is any.
    """
    found, total = chosen[below(random, len(chosen))], 0.0
    for job in chosen:
        if graph.nodes[job]["window"] == NONE:
            if problem.windows[problem.first[job]]["deadline"] < FOREVER and below(random, 2):
                return int(job)
            total += odds[job]
            found = job if uniform(random) * total <= odds[job] else found
    return int(found)


@leaf
def ruin(
    problem: Problem,
    targets: Targets,
    graph: Graph,
    chosen: Ints,
    odds: Floats,
    parameters: Parameters,
    stack: Ints,
    random: Random,
) -> int:
    """Take out jobs that run where a target's could; return that if it is to go in first."""
    nodes, jobs = graph.nodes, jobs_in(graph)
    seed = chosen[below(random, len(chosen))]
    if uniform(random) < parameters.forced:
        seed = late_target(problem, graph, chosen, odds, random)
    job, forced, share = seed, seed if nodes[seed]["window"] == NONE else NONE, uniform(random)
    time = nodes[seed]["end"]
    for _ in range(1 + int(uniform(random) * parameters.most_removed)):
        window = problem.windows[
            problem.first[job] + below(random, problem.first[job + 1] - problem.first[job])
        ]
        machine = (
            window["machine"]
            if window["machine"] >= 0
            else below(random, len(problem.machines.each))
        )
        if forced != NONE:
            time = targets.earliest[job] + int(
                share * (targets.latest[job] - targets.earliest[job])
            )
        elif nodes[job]["window"] != NONE or job != seed:
            time = nodes[job]["end"]
        aim = time + int((2 * uniform(random) - 1.5) * problem.mean_duration)
        other = nodes[jobs + machine]["after"]
        while other < jobs and nodes[other]["end"] < aim and nodes[other]["after"] < jobs:
            other = nodes[other]["after"]
        other = job if nodes[job]["window"] != NONE else other
        if other < jobs:
            remove(problem, nodes, other, stack)
        arcs = arcs_of(problem.predecessors, job)
        job = problem.predecessors.job[arcs.start + below(random, len(arcs))] if len(arcs) else seed
    return int(forced)


@leaf
def remove(problem: Problem, nodes: NDArray[Any], job: int, stack: Ints) -> None:
    """Take a job out with all that follow it, and those before them that are then of no use."""
    unlink(nodes, job)
    stack[0], size = job, 1
    while size:
        job, size = stack[size - 1], size - 1
        for arc in arcs_of(problem.successors, job):
            other = problem.successors.job[arc]
            if nodes[other]["window"] != NONE:
                unlink(nodes, other)
                stack[size], size = other, size + 1
        for arc in arcs_of(problem.predecessors, job):
            other = problem.predecessors.job[arc]
            needed = nodes[other]["window"] == NONE or nodes[other]["limit"] < FOREVER
            for onward in arcs_of(problem.successors, other):
                needed = needed or nodes[problem.successors.job[onward]]["window"] != NONE
            if not needed:
                unlink(nodes, other)
                stack[size], size = other, size + 1


@leaf
def in_turn(
    targets: Targets,
    graph: Graph,
    chosen: Ints,
    first: int,
    noise: float,
    keys: Ints,
    random: Random,
) -> int:
    """Sort the `chosen` targets: the `first`, then the late ones by weight over a power of work.

    Returns how many are late.
    """
    power, late = uniform(random), 0
    for job in chosen:
        keys[job] = FOREVER
        if graph.nodes[job]["window"] == NONE:
            key = log(targets.worth[job]) - power * log(targets.work[job] + 1)
            key += noise * (2 * uniform(random) - 1)
            keys[job], late = -FOREVER if job == first else int(-key * _KEY_STEPS), late + 1
    insertion_sort(chosen, keys)
    return late


@leaf
def recreate(
    problem: Problem,
    targets: Targets,
    graph: Graph,
    late: Ints,
    value: Value,
    parameters: Parameters,
    stack: Ints,
    random: Random,
    budget: Budget,
) -> Value:
    """Put in each target that fits: with care for the others if it can be, or else earliest."""
    nodes = graph.nodes
    push, length = (
        parameters.push_price * uniform(random),
        parameters.duration_price * uniform(random),
    )
    for target in late:
        steps = stack[: list_missing(problem, nodes, target, stack)]
        for attempt in range(3 * (len(steps) > 0)):
            careful, placed = attempt == 1, 0
            for job in steps:
                prices = push * careful, length * careful
                if not _insert(problem, targets, nodes, job, job == target, prices, budget):
                    break
                placed += 1
            if placed == len(steps) and attempt:
                budget[WORK] += 2 * WORK_A_JOB * jobs_in(graph)
                if max_lateness(problem, graph) <= 0:
                    value = retime(problem, graph)
                    break
            for job in steps[:placed]:
                unlink(nodes, job)
            if placed == len(steps) and attempt:
                retime(problem, graph)
                budget[WORK] += WORK_A_JOB * jobs_in(graph)
                break
            if placed < len(steps) and not careful:
                break
    return value


@inlined
def list_missing(problem: Problem, nodes: NDArray[Any], target: int, steps: Ints) -> int:
    """List the target and the jobs before it that do not run, in order; return their number."""
    if nodes[target]["window"] != NONE:
        return 0
    steps[0], count, position, nodes[target]["window"] = target, 1, 0, 0
    while position < count:
        for arc in arcs_of(problem.predecessors, steps[position]):
            other = problem.predecessors.job[arc]
            if nodes[other]["window"] == NONE:
                steps[count], count, nodes[other]["window"] = other, count + 1, 0
        position += 1
    for position in range(count // 2):
        steps[position], steps[count - 1 - position] = steps[count - 1 - position], steps[position]
    for position in range(count):
        job = steps[position]
        nodes[job]["window"] = NONE
        while position and steps[position - 1] > job:
            steps[position], position = steps[position - 1], position - 1
        steps[position] = job
    return count


@inlined
def _insert(
    problem: Problem,
    targets: Targets,
    nodes: NDArray[Any],
    job: int,
    on_time: bool,
    prices: tuple[float, float],
    budget: Budget,
) -> bool:
    """Link a job where it costs least and seems to fit, by the others' ends as they were.

    It goes behind every job that ends by the time that it is ready, so no cycle can arise.
    """
    jobs, least, best = len(targets.worth), np.inf, (NONE, NONE, 0)
    for index in range(problem.first[job], problem.first[job + 1]):
        window = problem.windows[np.uint64(index)]
        limit = window["due"] if on_time else targets.latest[job]
        for machine in eligible(window["machine"], len(problem.machines.each)):
            ready, before = (
                ready_time(problem, nodes, job, machine, window["release"]),
                jobs + machine,
            )
            if not window["duration"] and ready <= limit and ready < least:
                least, best = float(ready), (index, before, ready)
            while window["duration"]:
                ahead = nodes[np.uint64(before)]
                following = nodes[np.uint64(ahead["after"])]
                budget[WORK] += _WORK_A_PLACE
                if following["end"] > ready:
                    if max(ahead["end"], ready) + window["duration"] > min(limit, least):
                        break
                    pause = setup(problem.machines, machine, ahead["family"], window["family"])
                    end = end_behind(problem, machine, ahead["family"], ahead["end"], window, ready)
                    if end <= min(
                        limit,
                        latest_before(
                            problem, machine, window["family"], following, following["latest"]
                        ),
                    ):
                        delay = max(end - following["end"] + following["duration"], 0)
                        cost = (
                            moment(problem, machine, end)
                            + prices[0] * delay
                            + prices[1] * (pause + window["duration"])
                        )
                        if cost < least:
                            least, best = cost, (index, before, end)
                before = ahead["after"]
                if before >= jobs:
                    break
    if best[0] == NONE:
        return False
    link(problem, nodes, job, best[0], best[1])
    node = nodes[job]
    node["end"], node["latest"], node["limit"] = (
        best[2],
        best[2],
        node["due"] if on_time else FOREVER,
    )
    return True
