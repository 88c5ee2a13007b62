"""The first schedule: targets by due date, each in the first gaps if it is then on time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.problem import NONE, Placement, Problem
from tardy_core.arrays import Floats, Ints
from tardy_core.jobshop.graph import (
    end_behind,
    graph_of,
    latest_before,
    link,
    moment,
    ready_time,
    store,
    unlink,
)
from tardy_core.jobshop.ruin_and_recreate import list_missing
from tardy_core.jobshop.targets import Targets
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import eligible

_GAPS = 40


def nothing(problem: Problem) -> Placement:
    """The schedule in which no job runs."""
    window = problem.first[:-1].copy()
    machine = problem.windows["machine"][window].clip(0)
    return Placement(window, machine, np.zeros_like(window), np.ones(len(window), np.bool_))


def dispatched(problem: Problem, targets: Targets, merit: Floats, least: float) -> Placement:
    """The schedule of the required targets, and of the others whose `merit` is at least so much."""
    required = problem.windows["deadline"][problem.first[:-1]] < FOREVER
    chosen, placement = (
        np.flatnonzero((targets.worth > 0) & (required | (merit >= least))),
        nothing(problem),
    )
    _append(problem, chosen[np.argsort(targets.latest[chosen], kind="stable")], placement)
    return placement


@kernel
def _append(problem: Problem, chosen: Ints, placement: Placement) -> None:
    graph, steps = graph_of(problem, placement), np.empty(len(placement.end), np.int64)
    nodes, machines = graph.nodes, len(problem.machines.each)
    for target in chosen:
        count, late = list_missing(problem, nodes, target, steps), False
        for job in steps[:count]:
            least, best = (True, FOREVER), (NONE, NONE, 0)
            for index in range(problem.first[job], problem.first[job + 1]):
                window = problem.windows[index]
                for machine in eligible(window["machine"], machines):
                    before = nodes[len(nodes) - machines + machine]["before"]
                    end = ready_time(problem, nodes, job, machine, window["release"])
                    if window["duration"]:
                        before, end = _first_gap(problem, nodes, window, before, end)
                    cost = (
                        job == target and end > window["due"],
                        moment(problem, machine, end) + window["duration"],
                    )
                    if cost < least:
                        least, best = cost, (index, before, end)
            link(problem, nodes, job, best[0], best[1])
            nodes[job]["end"], late = best[2], least[0]
        for job in steps[: count * late]:
            unlink(nodes, job)
    store(graph, placement, False)


@leaf
def _first_gap(
    problem: Problem, nodes: NDArray[Any], window: Any, last: int, ready: int
) -> tuple[int, int]:
    """Of the last few places on a machine, the first that delays no job; and the end there."""
    machine, before, best = nodes[last]["machine"], last, (last, FOREVER)
    for _ in range(_GAPS):
        ahead, following = nodes[before], nodes[nodes[before]["after"]]
        end = end_behind(problem, machine, ahead["family"], ahead["end"], window, ready)
        if before == last or end <= latest_before(
            problem, machine, window["family"], following, following["end"]
        ):
            best = before, end
        if ahead["end"] <= ready or before >= len(problem.first) - 1:
            break
        before = ahead["before"]
    return best
