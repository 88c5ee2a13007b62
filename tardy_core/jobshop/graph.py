"""The jobs that run, as a disjunctive graph: each with its earliest and its latest end."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.problem import (
    NONE,
    Placement,
    Problem,
    arcs_of,
    end_moment,
    end_of,
    moment_of,
    period_of,
    work_at,
)
from tardy_core.arrays import Ints
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.sorting import argsort
from tardy_core.shop.machines import FOREVER, latest_start, setup

_TIMES = ("release", "duration", "due", "ready", "end", "needed", "latest", "limit")
_LINKS = ("window", "machine", "family", "before", "after", "waiting", "uninterrupted")
NODE = np.dtype([(name, np.int64) for name in (*_TIMES, *_LINKS)])
"""A job, whose `window` is `NONE` unless it runs; then the machines' heads, and then their tails.

A target that is on time must stay so: its `limit` is its due date. `latest` keeps all the limits.
By the precedences alone, a job is `ready` to start at one time, and `needed` to end by another."""


class Graph(NamedTuple):
    """The `nodes`, and room for their topological `order`."""

    nodes: NDArray[Any]
    order: Ints


class Value(NamedTuple):
    """How many required jobs are `kept`, the `weight` on time, and the machine time `used`."""

    kept: int
    weight: float
    used: int


@kernel
def graph_of(problem: Problem, placement: Placement) -> Graph:
    """The jobs that are not dropped, in the order of their ends; `retime` must follow."""
    jobs, machines = len(placement.end), len(problem.machines.each)
    nodes = np.zeros(jobs + 2 * machines, NODE)
    for machine, own in enumerate(problem.machines.each):
        head, tail = nodes[jobs + machine], nodes[jobs + machines + machine]
        head["after"], head["family"], head["end"] = (
            jobs + machines + machine,
            own["family"],
            own["free"],
        )
        tail["before"], tail["family"] = jobs + machine, own["next_family"]
        tail["end"], tail["latest"], head["machine"] = FOREVER, own["needed"], machine
    for job in argsort(placement.end):
        nodes[job]["window"], machine = NONE, placement.machine[job]
        if not placement.dropped[job]:
            link(
                problem,
                nodes,
                job,
                placement.window[job],
                nodes[jobs + machines + machine]["before"],
            )
    return Graph(nodes, np.empty(jobs + 1, np.int64))


@inlined
def jobs_in(graph: Graph) -> int:
    """How many jobs there are, running or not."""
    return len(graph.order) - 1


@leaf
def store(graph: Graph, placement: Placement, latest: bool) -> None:
    """Write the jobs into `placement`, with their earliest or their `latest` ends."""
    for job in range(len(placement.end)):
        node = graph.nodes[job]
        placement.dropped[job] = node["window"] == NONE
        if node["window"] != NONE:
            placement.window[job], placement.machine[job] = node["window"], node["machine"]
            placement.end[job] = node["latest"] if latest else node["end"]


@inlined
def link(problem: Problem, nodes: NDArray[Any], job: int, window: int, before: int) -> None:
    """Run a job behind another, or beside it if it takes no time."""
    node, own, ahead = nodes[job], problem.windows[window], nodes[before]
    node["window"], node["machine"], node["family"] = window, ahead["machine"], own["family"]
    node["release"], node["duration"], node["due"] = own["release"], own["duration"], own["due"]
    node["uninterrupted"], node["limit"], node["before"] = own["uninterrupted"], FOREVER, NONE
    if own["duration"]:
        node["before"], node["after"] = before, ahead["after"]
        nodes[ahead["after"]]["before"], ahead["after"] = job, job


@inlined
def unlink(nodes: NDArray[Any], job: int) -> None:
    """Run a job no more."""
    node = nodes[job]
    node["window"] = NONE
    if node["before"] != NONE:
        nodes[node["before"]]["after"], nodes[node["after"]]["before"] = (
            node["after"],
            node["before"],
        )


@inlined
def ready_time(problem: Problem, nodes: NDArray[Any], job: int, machine: int, release: int) -> int:
    """When a job is released and its predecessors are done, in its machine's time."""
    for arc in arcs_of(problem.predecessors, job):
        ahead = nodes[np.uint64(problem.predecessors.job[np.uint64(arc)])]
        end = ahead["end"]
        if problem.clocks.differ:
            end = _on_clock(problem, machine, ahead["machine"], end, end)
        release = max(release, end)
    return release


@inlined
def latest_before(problem: Problem, machine: int, family: int, following: Any, latest: int) -> int:
    """The latest end of a job of this family, just ahead of one that ends by `latest`."""
    if _is_plain(problem):
        return int(latest - following["duration"])
    pause = setup(problem.machines, machine, family, following["family"])
    start = latest_start(problem.machines, machine, latest, following["duration"])
    return latest_start(problem.machines, machine, start, pause)


@inlined
def end_behind(problem: Problem, machine: int, family: int, free: int, job: Any, ready: int) -> int:
    """The earliest end of a job or a window, behind one of this family that ends when `free`."""
    if _is_plain(problem) and not job["uninterrupted"]:
        return int(max(free, ready) + job["duration"])
    pause = setup(problem.machines, machine, family, job["family"])
    return end_of(problem, job, machine, free, pause, ready)


@inlined
def moment(problem: Problem, machine: int, end: int) -> int:
    """An end in a time that all machines share."""
    if problem.clocks.differ:
        return end_moment(problem.clocks, machine, end)
    return end


@inlined
def _is_plain(problem: Problem) -> bool:
    return problem.machines.setups.shape[1] == 1 and not len(problem.machines.stop_start)


@leaf
def retime(problem: Problem, graph: Graph) -> Value:
    """Time every job, and give the targets that are on time their limits.

    The weight is negative if there is a cycle, or a machine is not free when it is needed.
    """
    nodes, total, kept, weight, used = graph.nodes, _forwards(problem, graph), 0, 0.0, 0
    for job in graph.order[: max(total, 0)]:
        node = nodes[np.uint64(job)]
        window, node["limit"] = problem.windows[np.uint64(node["window"])], FOREVER
        if node["end"] <= node["due"] and (window["weight"] or window["deadline"] < FOREVER):
            node["limit"], weight = node["due"], weight + window["weight"]
            kept += window["deadline"] < FOREVER
        if node["before"] != NONE:
            family = nodes[np.uint64(node["before"])]["family"]
            used += node["duration"] + setup(
                problem.machines, node["machine"], family, node["family"]
            )
    failed = total < 0 or _backwards(problem, graph, total) > 0
    for machine in range(len(problem.machines.each)):
        head, tail = (
            nodes[jobs_in(graph) + machine],
            nodes[len(nodes) - len(problem.machines.each) + machine],
        )
        if head["after"] >= jobs_in(graph):
            failed = failed or head["end"] > latest_before(
                problem, machine, head["family"], tail, tail["latest"]
            )
    return Value(kept, -1.0 if failed else weight, used)


@leaf
def max_lateness(problem: Problem, graph: Graph) -> int:
    """Time every job under the limits as they are, and return by how much the worst is missed."""
    total = _forwards(problem, graph)
    return FOREVER if total < 0 else _backwards(problem, graph, total)


@leaf
def _forwards(problem: Problem, graph: Graph) -> int:
    """The earliest ends, and the `order`. Returns how many jobs run, or -1 for a cycle."""
    nodes, order, jobs, count, total = graph.nodes, graph.order, jobs_in(graph), 0, 0
    for job in range(jobs):
        node = nodes[np.uint64(job)]
        if node["window"] != NONE:
            first = problem.predecessors.first
            node["waiting"] = (
                first[np.uint64(job + 1)] - first[np.uint64(job)] + (NONE < node["before"] < jobs)
            )
            order[np.uint64(count)] = job
            count, total = count + (node["waiting"] == 0), total + 1
    for position in range(total):
        if position == count:
            return -1
        job = order[np.uint64(position)]
        node = nodes[np.uint64(job)]
        node["end"] = node["ready"] = ready_time(
            problem, nodes, job, node["machine"], node["release"]
        )
        if node["before"] != NONE:
            ahead = nodes[np.uint64(node["before"])]
            node["end"] = end_behind(
                problem, node["machine"], ahead["family"], ahead["end"], node, node["ready"]
            )
            if node["after"] < jobs:
                count = _release(order, count, nodes[np.uint64(node["after"])], node["after"])
        for arc in arcs_of(problem.successors, job):
            other = problem.successors.job[np.uint64(arc)]
            if nodes[np.uint64(other)]["window"] != NONE:
                count = _release(order, count, nodes[np.uint64(other)], other)
    return total


@leaf
def _backwards(problem: Problem, graph: Graph, total: int) -> int:
    """The latest ends. Returns the most by which an earliest end lies past one."""
    nodes, worst = graph.nodes, -FOREVER
    for position in range(total - 1, -1, -1):
        job = graph.order[np.uint64(position)]
        node = nodes[np.uint64(job)]
        latest = node["needed"] = needed_time(problem, nodes, job, node["machine"], node["limit"])
        if node["before"] != NONE:
            following = nodes[np.uint64(node["after"])]
            latest = min(
                latest,
                latest_before(
                    problem, node["machine"], node["family"], following, following["latest"]
                ),
            )
        node["latest"], worst = latest, max(worst, node["end"] - latest)
    return int(worst)


@inlined
def _release(order: Ints, count: int, node: Any, job: int) -> int:
    node["waiting"] -= 1
    order[np.uint64(count)] = job
    return int(count + (node["waiting"] == 0))


@inlined
def needed_time(problem: Problem, nodes: NDArray[Any], job: int, machine: int, limit: int) -> int:
    """By when a job must end for its limit and its successors, in its machine's time."""
    for arc in arcs_of(problem.successors, job):
        other = nodes[np.uint64(problem.successors.job[np.uint64(arc)])]
        if other["window"] != NONE:
            start = other["latest"] - other["duration"]
            if not _is_plain(problem):
                start = latest_start(
                    problem.machines, other["machine"], other["latest"], other["duration"]
                )
            if problem.clocks.differ and start < FOREVER // 2:
                start = _on_clock(problem, machine, other["machine"], start, start + 1)
            limit = min(limit, start)
    return limit


@leaf
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Make one array of nodes like another."""
    for index in range(len(source)):
        target[np.uint64(index)] = source[np.uint64(index)]


@leaf
def _on_clock(problem: Problem, machine: int, other: int, time: int, end: int) -> int:
    """A time of the `other` machine, in the period in which `end` lies, as a time of this one."""
    moment = moment_of(problem.clocks, period_of(problem.clocks, other, end), time)
    return work_at(problem.clocks, machine, moment)
