"""Reorders a graph until every limit is kept, by tabu search on the largest lateness.

A job on a longest path moves to another machine (Mastrolilli and Gambardella, 2000), or to an end
of its block or beyond (Zhang, Li, Guan and Rao, 2007). Moves are judged by the ends as they are.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.problem import NONE, Problem
from tardy_core.arrays import Ints
from tardy_core.jobshop.graph import (
    Graph,
    copy,
    end_behind,
    jobs_in,
    latest_before,
    link,
    max_lateness,
    needed_time,
    ready_time,
    unlink,
)
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.random import Random, below, uniform
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import eligible

_WORK_A_JOB = 30
_NEAR = 0.01
"""A lateness of under this many mean durations earns no more patience."""
_TABU = 2.0**62
"""Added to the lateness of a forbidden move, which is made only if all are."""


class Memory(NamedTuple):
    """The step `until` which a job may not be put ahead of another, or behind a machine's head."""

    until: Ints
    step: Ints
    best: NDArray[Any]


class Move(NamedTuple):
    """A `job` goes behind `before`, in a `window`; `cost` is the lateness through it."""

    cost: float
    job: int
    window: int
    before: int


@kernel
def new_memory(graph: Graph) -> Memory:
    """With nothing forbidden."""
    until = np.zeros((jobs_in(graph), len(graph.nodes)), np.int64)
    return Memory(until, np.zeros(1, np.int64), graph.nodes.copy())


@leaf
def repair(
    problem: Problem,
    graph: Graph,
    memory: Memory,
    patience: float,
    tenure: int,
    random: Random,
    budget: Budget,
) -> int:
    """Leave the graph with the least lateness that is found, and return that.

    The search ends after `patience` steps without gain if the lateness is a mean duration, and
    after more if it is less.
    """
    nodes, idle = graph.nodes, 0
    least = lateness = max_lateness(problem, graph)
    copy(nodes, memory.best)
    while 0 < least < FOREVER and not out_of_time(budget):
        if idle * (least / problem.mean_duration + _NEAR) > patience:
            break
        move = Move(np.inf, NONE, NONE, NONE)
        if problem.clocks.differ or len(problem.machines.stop_start):
            lateness = 1  # A path is not equally late all along, so all that are late count.
        for job in range(jobs_in(graph)):
            node = nodes[np.uint64(job)]
            if node["window"] != NONE and node["end"] - node["latest"] >= lateness:
                move = _best_move(problem, graph, memory, job, lateness, least, move, random)
        if move.job == NONE:
            break
        memory.step[0] += 1
        _make(problem, graph, memory, move, memory.step[0] + tenure + below(random, tenure))
        lateness, idle = max_lateness(problem, graph), idle + 1
        budget[WORK] += _WORK_A_JOB * jobs_in(graph)
        if lateness < least:
            least, idle = lateness, 0
            copy(nodes, memory.best)
        elif lateness == FOREVER:
            break
    copy(memory.best, nodes)
    memory.step[0] += 2 * tenure
    return least


@inlined
def _best_move(
    problem: Problem,
    graph: Graph,
    memory: Memory,
    job: int,
    lateness: int,
    least: int,
    best: Move,
    random: Random,
) -> Move:
    nodes, jobs, step = graph.nodes, jobs_in(graph), memory.step[0]
    node = nodes[np.uint64(job)]
    if node["before"] == NONE:
        return best
    own, family = node["machine"], node["family"]
    ahead, following = nodes[np.uint64(node["before"])], nodes[np.uint64(node["after"])]
    first = node["before"] >= jobs or ahead["end"] - ahead["latest"] < lateness
    last = node["after"] >= jobs or following["end"] - following["latest"] < lateness
    other, free, before, worst, tabu = node["after"], ahead["end"], ahead["family"], -FOREVER, False
    while other < jobs and not last:
        passed = nodes[np.uint64(other)]
        if passed["latest"] - passed["duration"] > node["needed"]:
            break
        free, before = (
            end_behind(problem, own, before, free, passed, passed["ready"]),
            passed["family"],
        )
        worst, tabu = max(worst, free - passed["needed"]), tabu or memory.until[other, job] > step
        next_ = nodes[np.uint64(passed["after"])]
        if first or passed["after"] >= jobs or next_["end"] - next_["latest"] < lateness:
            latest = min(
                node["needed"], latest_before(problem, own, family, next_, next_["latest"])
            )
            late = max(worst, end_behind(problem, own, before, free, node, node["ready"]) - latest)
            best = _better(best, late, tabu and late >= least, job, node["window"], other, random)
        other = passed["after"]
    other, latest, after, worst, tabu = (
        node["before"],
        following["latest"],
        following,
        -FOREVER,
        False,
    )
    while other < jobs and not first:
        passed = nodes[np.uint64(other)]
        if passed["end"] <= node["ready"]:
            break
        latest, after = (
            min(passed["needed"], latest_before(problem, own, passed["family"], after, latest)),
            passed,
        )
        worst = max(worst, passed["ready"] + passed["duration"] - latest)
        tabu, other = tabu or memory.until[job, other] > step, passed["before"]
        next_ = nodes[np.uint64(other)]
        if last or other >= jobs or next_["end"] - next_["latest"] < lateness:
            end = end_behind(problem, own, next_["family"], next_["end"], node, node["ready"])
            late = max(
                worst,
                end - min(node["needed"], latest_before(problem, own, family, passed, latest)),
            )
            best = _better(best, late, tabu and late >= least, job, node["window"], other, random)
    for window in range(problem.first[job], problem.first[job + 1]):
        for machine in eligible(problem.windows[window]["machine"], len(problem.machines.each)):
            if machine != own and problem.windows[window]["duration"]:
                limit = problem.windows[window]["due"] if node["limit"] < FOREVER else FOREVER
                late, before = least_late_place(problem, graph, job, window, machine, limit)
                tabu = memory.until[job, jobs + machine] > step and late >= least
                best = _better(best, late, tabu, job, window, before, random)
    return best


@inlined
def least_late_place(
    problem: Problem, graph: Graph, job: int, window: int, machine: int, limit: int
) -> tuple[int, int]:
    """The least lateness through a job on a machine that it is not on, and what it then follows."""
    nodes, own, jobs = graph.nodes, problem.windows[np.uint64(window)], jobs_in(graph)
    ready = ready_time(problem, nodes, job, machine, own["release"])
    needed, before = needed_time(problem, nodes, job, machine, limit), jobs + machine
    least, best = 2 * FOREVER, before
    while before < jobs + len(problem.machines.each):
        ahead = nodes[np.uint64(before)]
        following = nodes[np.uint64(ahead["after"])]
        beyond = following["latest"] - following["duration"] >= needed
        if following["end"] > ready or beyond:
            end = end_behind(problem, machine, ahead["family"], ahead["end"], own, ready)
            late = end - min(
                needed,
                latest_before(problem, machine, own["family"], following, following["latest"]),
            )
            if late < least:
                least, best = late, before
            if beyond:
                break
        before = ahead["after"]
    return least, best


@inlined
def _better(
    best: Move, late: int, tabu: bool, job: int, window: int, before: int, random: Random
) -> Move:
    cost = _TABU * (1 + uniform(random)) if tabu else late + uniform(random)
    return Move(cost, job, window, before) if cost < best.cost else best


@inlined
def _make(problem: Problem, graph: Graph, memory: Memory, move: Move, until: int) -> None:
    nodes, job, jobs = graph.nodes, move.job, jobs_in(graph)
    node, place = nodes[job], nodes[move.before]
    if place["machine"] != node["machine"]:
        memory.until[job, jobs + node["machine"]] = until
    elif place["end"] > node["end"]:
        other = job
        while other != move.before:
            other = nodes[other]["after"]
            memory.until[job, other] = until
    else:
        other = place["after"]
        while other != job:
            memory.until[other, job], other = until, nodes[other]["after"]
    held = node["limit"] < FOREVER
    unlink(nodes, job)
    link(problem, nodes, job, move.window, move.before)
    node["limit"] = node["due"] if held else FOREVER
