"""Anneals a graph. A step ruins it or forces a target in, and then adds all that fit."""

from math import log

import numpy as np

from tardy_core.arranging.problem import NONE, Placement, Problem
from tardy_core.arrays import Ints
from tardy_core.jobshop.ejection import Stake, squeeze
from tardy_core.jobshop.graph import (
    Value,
    copy,
    graph_of,
    retime,
    store,
)
from tardy_core.jobshop.parameters import Parameters
from tardy_core.jobshop.ruin_and_recreate import (
    WORK_A_JOB,
    in_turn,
    late_target,
    recreate,
    ruin,
)
from tardy_core.jobshop.tabu_search import new_memory
from tardy_core.jobshop.targets import Targets
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.random import Random, uniform


@kernel
def anneal(
    problem: Problem,
    targets: Targets,
    current: Placement,
    best: Placement,
    parameters: Parameters,
    temperatures: tuple[float, float],
    work: int,
    random: Random,
    budget: Budget,
) -> None:
    """Go on from `current`, which is kept up to date, and put the best that is met in `best`.

    The first step only adds, and is always taken.
    """
    graph, began, jobs = graph_of(problem, current), budget[WORK], len(current.end)
    found = value = retime(problem, graph)
    store(graph, best, False)
    saved, stack, keys = graph.nodes.copy(), np.empty(jobs + 1, np.int64), np.zeros(jobs, np.int64)
    chosen, unit, price = _scales(problem, targets)
    odds = np.zeros(jobs)
    for job in chosen:
        odds[job] = (targets.worth[job] / (targets.work[job] + 1) / price) ** parameters.choosiness
    first, squeezed, memory = True, 0, new_memory(graph)
    while len(chosen) and (first or not spent(budget, began + work)):
        done, before = min((budget[WORK] - began) / work, 1.0), budget[WORK]
        temperature = unit * temperatures[0] * (temperatures[1] / temperatures[0]) ** done
        threshold, forced, whole = temperature * log(1 - uniform(random)), NONE, True
        squeezes = squeezed < (1 - parameters.ruining) * (before - began)
        if squeezes:
            target = late_target(problem, graph, chosen, odds, random)
            stake = Stake(
                target, targets.worth[target] - threshold, found.weight - value.weight - threshold
            )
            whole = squeeze(
                problem, targets, graph, memory, stake, parameters, stack, random, budget
            )
        elif not first:
            forced = ruin(problem, targets, graph, chosen, odds, parameters, stack, random)
        new = retime(problem, graph) if whole else Value(0, -1.0, 0)
        if new.weight >= 0:
            late = in_turn(
                targets, graph, chosen, forced, parameters.noise * (not first), keys, random
            )
            new = recreate(
                problem, targets, graph, chosen[:late], new, parameters, stack, random, budget
            )
        budget[WORK] += WORK_A_JOB * jobs
        squeezed, first = squeezed + (budget[WORK] - before) * squeezes, False
        gain = new.weight - value.weight - price * parameters.time_price * (new.used - value.used)
        record = (new.kept, new.weight) > (found.kept, found.weight)
        if new.weight >= 0 and (record or (new.kept, gain) >= (value.kept, threshold)):
            value = new
            copy(graph.nodes, saved)
            if record:
                found = new
                store(graph, best, False)
        else:
            copy(saved, graph.nodes)
    store(graph, current, False)


@kernel
def _scales(problem: Problem, targets: Targets) -> tuple[Ints, float, float]:
    """The targets, their mean weight, and their weight over their work."""
    chosen, count, weight, work = np.empty(len(targets.worth), np.int64), 0, 0.0, 0.0
    for job, worth in enumerate(targets.worth):
        if worth:
            chosen[count], count = job, count + 1
            weight += problem.windows[problem.first[job]]["weight"]
            work += targets.work[job]
    return chosen[:count], max(weight, 1.0) / max(count, 1), max(weight, 1.0) / max(work, 1.0)
