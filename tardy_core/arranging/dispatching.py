"""Rebuilds a schedule by priority rules: the long moves that annealing has no time for."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.problem import NONE, Problem, end_moment, end_of
from tardy_core.arranging.sequences import Sequences, insert, ready_time, recount
from tardy_core.arrays import Ints
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.sorting import argsort, pop, push
from tardy_core.shop.machines import FOREVER, latest_start, setup
from tardy_core.shop.problem import eligible

_LEAST_CANDIDATES, _MOST_CANDIDATES, _CANDIDATES = 3, 12, 100_000
"""So many waiting jobs are tried ahead of the next that has a limit: each time, and in all."""
_LOOKING_AHEAD = 5_000_000
"""The steps, in all, that are spent on the room which a job leaves when it goes ahead."""


@kernel
def fill(problem: Problem, sequences: Sequences, jobs: Ints, tries: int) -> None:
    """Run each of these dropped jobs in turn where it ends first on the clock, and delays no other.

    So many gaps are tried on each machine, and then the last.
    """
    nodes, heads, clocks = sequences.nodes, len(problem.first) - 1, problem.clocks
    near = np.arange(heads, len(nodes))
    for job in jobs:
        least, best = FOREVER, (0, 0)
        for index in range(problem.first[job], problem.first[job + 1]):
            window = problem.windows[index]
            for machine in eligible(window["machine"], len(near)):
                before, end = heads + machine, ready_time(problem, nodes, window, machine)[0]
                if window["duration"]:
                    before, end = _first_gap(problem, nodes, near, window, machine, end, tries)
                moment = end_moment(clocks, machine, end)
                if moment < least:
                    least, best = moment, (index, before)
        insert(problem, nodes, job, best[0], best[1], False)
    recount(problem, sequences)


@leaf
def _first_gap(
    problem: Problem,
    nodes: NDArray[Any],
    near: Ints,
    window: Any,
    machine: int,
    ready: int,
    tries: int,
) -> tuple[int, int]:
    """What a job is to follow, and its end. The search sets out from `near`, which follows it."""
    node, last = nodes[near[machine]], nodes[nodes[len(problem.first) - 1 + machine]["before"]]
    while tries and node["end"] > ready and not node["is_head"]:
        node, tries = nodes[node["before"]], tries - 1
    while tries and node["job"] != last["job"] and nodes[node["after"]]["end"] <= ready:
        node = nodes[node["after"]]
    near[machine] = node["job"]
    while tries and node["job"] != last["job"]:
        end = _end(problem, window, machine, node["end"], node["family"], ready)
        following = nodes[node["after"]]
        own = problem.windows[following["window"]]
        start = following["end"] - own["duration"]
        if (
            end <= start
            and _end(problem, own, machine, end, window["family"], start) == following["end"]
        ):
            return node["job"], end
        node, tries = following, tries - 1
    return last["job"], _end(problem, window, machine, last["end"], last["family"], ready)


class _Chain(NamedTuple):
    """A machine's waiting jobs that have a `limit`, in an order that keeps them all."""

    before: Ints
    after: Ints
    limit: Ints
    latest: Ints
    """The latest end of each that lets it and those after it keep their limits."""
    windows: NDArray[Any]


@kernel
def dispatch(problem: Problem, sequences: Sequences, rank: Ints, limit: Ints) -> Ints:
    """The jobs' ends if each machine always takes the waiting job of lowest rank that it can.

    It can unless that would make a job end past its `limit`, in the order that those with limits
    have now. No job changes its machine, or starts before its predecessors now end.
    """
    nodes, jobs = sequences.nodes, len(rank)
    windows = np.empty(jobs, problem.windows.dtype)
    end, own = np.empty(jobs, np.int64), np.empty(jobs, np.int64)
    for job in range(jobs):
        windows[job], end[job] = problem.windows[nodes[job]["window"]], nodes[job]["end"]
        windows[job]["release"] = ready_time(problem, nodes, windows[job], nodes[job]["machine"])[0]
    chain = _Chain(np.full(jobs, NONE), np.full(jobs, NONE), limit, limit.copy(), windows)
    for machine in range(len(problem.machines.each)):
        job, count, first = nodes[jobs + machine]["before"], 0, NONE
        while job < jobs:
            own[count], count, end[job] = job, count + 1, FOREVER
            if limit[job] < FOREVER:
                if first != NONE:
                    chain.after[job], chain.before[first] = first, job
                    chain.latest[job] = _latest(
                        problem, chain, machine, job, first, chain.latest[first]
                    )
                first = job
            job = nodes[job]["before"]
        _dispatch_one(problem, chain, machine, first, own[:count], rank, end)
    return end


@kernel
def _dispatch_one(
    problem: Problem, chain: _Chain, machine: int, first: int, own: Ints, rank: Ints, end: Ints
) -> None:
    windows, state = chain.windows, problem.machines.each[machine]
    release = np.empty(len(own), np.int64)
    for position, job in enumerate(own):
        release[position] = windows[job]["release"]
    arrivals, heap, size, arrived = argsort(release), np.empty(len(own) + 1, np.int64), 0, 0
    most = min(max(_CANDIDATES // len(rank), _LEAST_CANDIDATES), _MOST_CANDIDATES)
    passed, reach = np.empty(most, np.int64), _LOOKING_AHEAD // (len(rank) * most)
    free = time = state["free"]
    family, left = state["family"], len(own)
    while left:
        while arrived < len(own) and release[arrivals[arrived]] <= time:
            size, arrived = push(heap, size, rank, own[arrivals[arrived]]), arrived + 1
        chosen, count = NONE, 0
        while size and chosen == NONE and count < most:
            job, size = heap[0], pop(heap, size, rank)
            if end[job] < FOREVER:
                continue
            if first in (NONE, job) or _may_go_first(
                problem, chain, machine, job, first, free, family, reach
            ):
                chosen = job
            else:
                passed[count], count = job, count + 1
        for job in passed[:count]:
            size = push(heap, size, rank, job)
        if chosen == NONE:
            if first == NONE or windows[first]["release"] > time:
                time = release[arrivals[arrived]]
                continue
            chosen = first
        window = windows[chosen]
        end[chosen] = free = _end(problem, window, machine, free, family, window["release"])
        time, family, left = max(time, free), window["family"], left - 1
        if chain.limit[chosen] < FOREVER:
            _latest_without(problem, chain, machine, chosen, first, reach, True)
            first = chain.after[chosen] if chosen == first else first


@leaf
def _may_go_first(
    problem: Problem,
    chain: _Chain,
    machine: int,
    job: int,
    first: int,
    free: int,
    family: int,
    reach: int,
) -> bool:
    window, following = chain.windows[job], chain.windows[first]
    end = _end(problem, window, machine, free, family, window["release"])
    if end > chain.limit[job]:
        return False
    end = _end(problem, following, machine, end, window["family"], following["release"])
    if end <= chain.latest[first] or end > chain.limit[first] or chain.limit[job] == FOREVER:
        return bool(end <= chain.latest[first])
    return end <= _latest_without(problem, chain, machine, job, first, reach, False)


@leaf
def _latest_without(
    problem: Problem, chain: _Chain, machine: int, job: int, first: int, reach: int, remove: bool
) -> int:
    """The latest end of `first` without a job, if so many steps reach it; perhaps `remove` it."""
    before, after = chain.before[job], chain.after[job]
    if remove and before != NONE:
        chain.after[before] = after
    if remove and after != NONE:
        chain.before[after] = before
    latest = chain.latest[after]
    while before != NONE and reach:
        latest = _latest(problem, chain, machine, before, after, latest)
        if before == first and not remove:
            return latest
        if latest == chain.latest[before]:
            break
        if remove:
            chain.latest[before] = latest
        before, after, reach = chain.before[before], before, reach - 1
    return int(chain.latest[first])


@leaf
def _latest(problem: Problem, chain: _Chain, machine: int, job: int, after: int, end: int) -> int:
    """The latest end of a job, if the one after it is to end by `end`."""
    if after == NONE:
        return int(chain.limit[job])
    machines, following = problem.machines, chain.windows[after]
    pause = setup(machines, machine, chain.windows[job]["family"], following["family"])
    start = latest_start(machines, machine, end, following["duration"])
    return int(min(chain.limit[job], latest_start(machines, machine, start, pause)))


@leaf
def _end(problem: Problem, window: Any, machine: int, free: int, family: int, ready: int) -> int:
    pause = setup(problem.machines, machine, family, window["family"])
    return end_of(problem, window, machine, free, pause, ready)
