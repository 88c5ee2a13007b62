"""Forces a late target into a graph, and ejects others until tabu search can repair it."""

from typing import NamedTuple

import numpy as np

from tardy_core.arranging.problem import NONE, Problem
from tardy_core.arrays import Ints
from tardy_core.jobshop.graph import (
    Graph,
    copy,
    jobs_in,
    link,
    max_lateness,
)
from tardy_core.jobshop.parameters import Parameters
from tardy_core.jobshop.ruin_and_recreate import (
    WORK_A_JOB,
    list_missing,
    remove,
)
from tardy_core.jobshop.tabu_search import Memory, least_late_place, repair
from tardy_core.jobshop.targets import Targets
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.runtime.jit import leaf
from tardy_core.runtime.random import Random, uniform
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import eligible


class Stake(NamedTuple):
    """The `target`; the worth that may be ejected; and how much must be left for a record."""

    target: int
    spare: float
    record: float


@leaf
def squeeze(
    problem: Problem,
    targets: Targets,
    graph: Graph,
    memory: Memory,
    stake: Stake,
    parameters: Parameters,
    stack: Ints,
    random: Random,
    budget: Budget,
) -> bool:
    """Whether the graph has taken the target and keeps all its limits; if not, it is spoilt."""
    target, spare = stake.target, stake.spare
    for job in stack[: list_missing(problem, graph.nodes, target, stack)]:
        _force(problem, targets, graph, job, job == target)
        budget[WORK] += WORK_A_JOB * jobs_in(graph)
        if max_lateness(problem, graph) == FOREVER:
            return False
    while True:
        patience = parameters.patience * (parameters.deep if spare > stake.record else 1.0)
        lateness = repair(problem, graph, memory, patience, int(parameters.tenure), random, budget)
        if lateness <= 0:
            return True
        lowest, chosen = np.inf, NONE
        for job in range(jobs_in(graph)):
            node, worth = graph.nodes[job], targets.worth[job]
            if (
                job != target
                and node["window"] != NONE
                and node["limit"] < FOREVER
                and worth <= spare
            ):
                remove(problem, graph.nodes, job, stack)
                left = max(max_lateness(problem, graph), 0)
                copy(memory.best, graph.nodes)
                budget[WORK] += WORK_A_JOB * jobs_in(graph)
                cost = worth * (1 + uniform(random)) / max(lateness - left, 1)
                cost *= 1 + parameters.lateness_price * left / problem.mean_duration
                if left < lateness and cost < lowest:
                    lowest, chosen = cost, job
        if chosen == NONE:
            return False
        remove(problem, graph.nodes, chosen, stack)
        spare -= targets.worth[chosen]


@leaf
def _force(problem: Problem, targets: Targets, graph: Graph, job: int, on_time: bool) -> None:
    least, best = 2 * FOREVER, (NONE, NONE)
    for index in range(problem.first[job], problem.first[job + 1]):
        window = problem.windows[index]
        limit = window["due"] if on_time else targets.latest[job]
        for machine in eligible(window["machine"], len(problem.machines.each)):
            late, before = least_late_place(problem, graph, job, index, machine, limit)
            if late < least:
                least, best = late, (index, before)
    link(problem, graph.nodes, job, best[0], best[1])
    graph.nodes[job]["limit"] = graph.nodes[job]["due"] if on_time else FOREVER
