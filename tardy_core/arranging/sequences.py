"""Each machine's jobs as a linked list, kept timed and costed while jobs move, with undo.

Every job starts as early as its place allows. A change is followed along the machines and the
precedences for as long as ends change, so a short move costs little on a long schedule.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.problem import (
    CHANGEOVER,
    CRITERIA,
    LATE_WEIGHT,
    LATENESS,
    MOVES,
    NONE,
    URGENCY,
    VIOLATION,
    Placement,
    Problem,
    arcs_of,
    end_moment,
    end_of,
    moment_of,
    period_of,
    work_at,
)
from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.sorting import argsort, bisect_left, pop, push
from tardy_core.shop.machines import FOREVER, setup

_LINKS = ("job", "before", "after", "machine", "window", "family", "period")
NODE = np.dtype(
    [(name, np.int64) for name in _LINKS]
    + [(name, np.bool_) for name in ("dropped", "moved", "stale", "is_head")]
    + [(name, np.int64) for name in ("end", "pause")]
    + [(name, np.float64) for name in ("violation", "late_weight", "lateness", "urgency")],
    align=True,
)
"""A job; or, after the jobs, the head of a machine's circular list. A job that is dropped or takes
no time is on no list. A `stale` job waits to be timed."""

LOGGED, QUEUED, WAITING, STALE = range(4)
_LEAST_LOG, _LOG_A_JOB = 1024, 3


class Sequences(NamedTuple):
    """The `nodes` and their `cost` by criterion, and the `change` since they were last kept."""

    nodes: NDArray[Any]
    cost: Floats
    change: Floats
    log: NDArray[Any]
    """The nodes as they were."""
    queued: Ints
    """Jobs to be timed; a `heap` orders their positions by `times`."""
    times: Ints
    heap: Ints
    counts: Ints
    """Of the log, of the queue, of the heap, and of the stale jobs."""


def new_sequences(problem: Problem) -> Sequences:
    """Room for a schedule of the problem."""
    jobs = len(problem.first) - 1
    room = _LEAST_LOG + _LOG_A_JOB * (jobs + len(problem.successors.job))
    nodes, log = np.zeros(jobs + len(problem.machines.each), NODE), np.zeros(2 * room, NODE)
    (cost, change), counts = np.zeros((2, len(CRITERIA))), np.zeros(STALE + 1, np.int64)
    queued, times, heap = np.zeros((3, 2 * room), np.int64)
    return Sequences(nodes, cost, change, log, queued, times, heap, counts)


@kernel
def load(problem: Problem, sequences: Sequences, placement: Placement) -> None:
    """Take each job's place from `placement`, whose ends only give the order."""
    nodes, jobs, clocks = sequences.nodes, len(placement.end), problem.clocks
    clear(problem, sequences)
    turn = np.empty(jobs, np.int64)
    for job in range(jobs):
        machine, end = placement.machine[job], placement.end[job]
        turn[job] = end_moment(clocks, machine, end)
        for arc in arcs_of(problem.predecessors, job):
            other = problem.predecessors.job[arc]
            turn[job] = max(turn[job], turn[other])
    for job in argsort(turn):
        place = placement.window[job], placement.machine[job], placement.dropped[job]
        append(problem, nodes, job, *place)
    recount(problem, sequences)


@leaf
def clear(problem: Problem, sequences: Sequences) -> None:
    """Empty every machine's list."""
    for machine in range(len(problem.machines.each)):
        own, index = problem.machines.each[machine], len(problem.first) - 1 + machine
        head = sequences.nodes[index]
        head["job"] = head["before"] = head["after"] = index
        head["machine"], head["family"], head["end"] = machine, own["family"], own["free"]
        head["is_head"] = True


@leaf
def append(
    problem: Problem, nodes: NDArray[Any], job: int, window: int, machine: int, dropped: bool
) -> None:
    """Run a job that is on no list last on a machine. `recount` must follow."""
    insert(problem, nodes, job, window, nodes[len(problem.first) - 1 + machine]["before"], dropped)


@leaf
def insert(
    problem: Problem, nodes: NDArray[Any], job: int, window: int, before: int, dropped: bool
) -> None:
    """The same behind any job. No other is timed anew."""
    node = nodes[job]
    node["job"], node["before"], node["stale"] = job, NONE, False
    _put(problem, node, window, nodes[before]["machine"], dropped)
    if problem.windows[window]["duration"] and not dropped:
        _link(nodes, job, before)
    _time(problem, nodes, node)


@kernel
def recount(problem: Problem, sequences: Sequences) -> None:
    """Add the costs up afresh. The jobs that have not moved are a longest run in previous order."""
    nodes, jobs, cost = sequences.nodes, len(problem.first) - 1, sequences.cost
    for job in range(jobs):
        nodes[job]["moved"] = problem.previous_rank[job] != NONE and not nodes[job]["dropped"]
    ranks, last = np.empty(jobs, np.int64), np.full(jobs + 1, NONE)
    behind = np.empty(jobs, np.int64)
    for machine in range(len(problem.machines.each)):
        job, longest = nodes[jobs + machine]["after"], 0
        while job < jobs:
            if problem.previous_machine[job] == machine:
                length = bisect_left(ranks[:longest], problem.previous_rank[job])
                ranks[length], last[length + 1] = problem.previous_rank[job], job
                behind[job], longest = last[length], max(longest, length + 1)
            job = nodes[job]["after"]
        kept = last[longest]
        while kept != NONE:
            nodes[kept]["moved"], kept = False, behind[kept]
    cost[:], sequences.change[:] = 0, 0
    for job in range(jobs):
        _add(cost, nodes[job], 1.0)
        cost[MOVES] += nodes[job]["moved"]


@leaf
def store(sequences: Sequences, placement: Placement) -> None:
    """Write the schedule into `placement`."""
    for job in range(len(placement.end)):
        node = sequences.nodes[job]
        placement.window[job], placement.machine[job] = node["window"], node["machine"]
        placement.end[job], placement.dropped[job] = node["end"], node["dropped"]


@inlined
def relocate(problem: Problem, sequences: Sequences, job: int, window: int, before: int) -> None:
    """Run the job in this window behind `before`, or drop it for `NONE`; `retime` follows."""
    nodes, change = sequences.nodes, sequences.change
    node = nodes[job]
    if before == job:
        if node["before"] == NONE:
            return
        before = node["before"]
    _log(sequences, job)
    if node["before"] != NONE:
        _log(sequences, node["before"])
        _enqueue(sequences, node["after"], node["end"])
        nodes[node["before"]]["after"] = node["after"]
        nodes[node["after"]]["before"], node["before"] = node["before"], NONE
    dropped = before == NONE
    _put(problem, node, window, node["machine"] if dropped else nodes[before]["machine"], dropped)
    time = node["end"] if dropped else nodes[before]["end"]
    if problem.windows[window]["duration"] and not dropped:
        _log(sequences, before)
        _enqueue(sequences, nodes[before]["after"], nodes[nodes[before]["after"]]["end"])
        _link(nodes, job, before)
    _enqueue(sequences, job, time - 1)
    if len(problem.successors.job):
        for arc in arcs_of(problem.successors, job):
            other = problem.successors.job[arc]
            _enqueue(sequences, other, nodes[other]["end"])
    node["end"] = time + 1  # Jobs that are put behind it then have their turn after it.
    node["period"] = period_of(problem.clocks, node["machine"], time + 1)
    if problem.previous_rank[job] != NONE:
        moved = not (dropped or _is_in_order(problem, nodes, job))
        change[MOVES] += int(moved) - int(node["moved"])
        node["moved"] = moved


@inlined
def retime(
    problem: Problem, sequences: Sequences, price: Floats, slack: Floats, threshold: float
) -> bool:
    """Time all that the moves affect; false if they are given up, and must be undone.

    They are given up once a delay takes a criterion past its `slack`, or the change in cost at
    these prices past the `threshold`; or when the timing does not end, as in a cycle.
    """
    nodes, counts, change, jobs = (
        sequences.nodes,
        sequences.counts,
        sequences.change,
        len(problem.first) - 1,
    )
    linked, most = len(problem.successors.job) > 0, len(sequences.log) // 2
    while counts[STALE]:
        job = sequences.queued[sequences.heap[0]]
        counts[WAITING] = pop(sequences.heap, counts[WAITING], sequences.times)
        if not nodes[job]["stale"]:
            continue
        while True:
            node = nodes[np.uint64(job)]
            _log(sequences, job)
            end, stale = node["end"], node["stale"]
            counts[STALE] -= stale
            node["stale"] = False
            _add(change, node, -1.0)
            _time(problem, nodes, node)
            _add(change, node, 1.0)
            if node["end"] == end:
                break
            if counts[LOGGED] > most or (
                node["end"] > end and _is_lost(change, price, slack, threshold, counts[STALE])
            ):
                return False
            if linked:
                for arc in arcs_of(problem.successors, job):
                    other = problem.successors.job[arc]
                    _enqueue(sequences, other, nodes[other]["end"])
            job = node["after"]
            if node["before"] == NONE or job >= jobs:
                break
            if linked and counts[STALE]:
                _enqueue(sequences, job, nodes[job]["end"])
                break
    return True


@inlined
def keep(sequences: Sequences) -> None:
    """Accept the moves that were timed."""
    for criterion in range(len(sequences.cost)):
        sequences.cost[criterion] += sequences.change[criterion]
    _forget(sequences)


@inlined
def undo(sequences: Sequences) -> None:
    """Take back the moves since the last that were kept."""
    for position in range(sequences.counts[LOGGED] - 1, -1, -1):
        old = sequences.log[np.uint64(position)]
        sequences.nodes[np.uint64(old["job"])] = old
    _forget(sequences)


@inlined
def ready_time(
    problem: Problem, nodes: NDArray[Any], window: Any, machine: int
) -> tuple[int, bool]:
    """When a job is released and its predecessors are done, and whether one of them is dropped."""
    ready, orphan, clocks = window["release"], False, problem.clocks
    if len(problem.predecessors.job):
        for arc in arcs_of(problem.predecessors, window["job"]):
            other = problem.predecessors.job[arc]
            ahead = nodes[other]
            end, orphan = ahead["end"], orphan or ahead["dropped"]
            if clocks.differ:
                end = work_at(clocks, machine, moment_of(clocks, ahead["period"], end))
            ready = max(ready, end)
    return ready, orphan


@inlined
def _forget(sequences: Sequences) -> None:
    for criterion in range(len(sequences.change)):
        sequences.change[criterion] = 0
    for count in range(len(sequences.counts)):
        sequences.counts[count] = 0


@inlined
def _is_lost(change: Floats, price: Floats, slack: Floats, threshold: float, stale: int) -> bool:
    energy = 0.0
    for criterion in range(URGENCY + 1):
        if change[criterion] > slack[criterion]:
            return True
        energy += change[criterion] * price[criterion]
    return energy > threshold and not stale


@inlined
def _time(problem: Problem, nodes: NDArray[Any], node: Any) -> None:
    """Give a job its end and its costs, from those of the jobs ahead of it."""
    window, machine, clocks = (
        problem.windows[np.uint64(node["window"])],
        node["machine"],
        problem.clocks,
    )
    ready, orphan = ready_time(problem, nodes, window, machine)
    end, pause = ready, 0
    if node["before"] != NONE:
        ahead = nodes[np.uint64(node["before"])]
        pause = setup(problem.machines, machine, ahead["family"], window["family"])
        end = end_of(problem, window, machine, ahead["end"], pause, ready)
    period = np.uint64(node["period"])
    if not clocks.elapsed[period] < end <= clocks.elapsed[period + np.uint64(1)]:
        node["period"] = period_of(clocks, machine, end)
    moment, late = moment_of(clocks, node["period"], end), end > window["due"]
    node["end"], node["pause"] = end, pause
    node["violation"] = problem.mean_duration * (orphan and not node["dropped"])
    if end > window["deadline"]:
        node["violation"] += problem.mean_duration + end - window["deadline"]
    node["late_weight"] = window["weight"] * late
    node["lateness"] = window["rate"] * late * float(moment - window["due_moment"])
    node["urgency"] = window["priority"] * float(moment if clocks.differ else end)
    if problem.drops:
        node["lateness"] = 2.0 * late
        if node["dropped"]:
            node["violation"] = problem.mean_duration * (window["deadline"] < FOREVER)
            node["late_weight"], node["urgency"] = window["weight"], 0.0
            node["lateness"] = 1.0 * (window["due"] < FOREVER)


@inlined
def _add(cost: Floats, node: Any, sign: float) -> None:
    cost[VIOLATION] += sign * node["violation"]
    cost[LATE_WEIGHT] += sign * node["late_weight"]
    cost[LATENESS] += sign * node["lateness"]
    cost[CHANGEOVER] += sign * node["pause"]
    cost[URGENCY] += sign * node["urgency"]


@inlined
def _put(problem: Problem, node: Any, window: int, machine: int, dropped: bool) -> None:
    node["window"], node["machine"], node["dropped"] = window, machine, dropped
    node["family"], node["period"] = (
        problem.windows[window]["family"],
        problem.clocks.first[machine],
    )


@inlined
def _link(nodes: NDArray[Any], job: int, before: int) -> None:
    after = nodes[before]["after"]
    nodes[job]["before"], nodes[job]["after"] = before, after
    nodes[before]["after"] = nodes[after]["before"] = job


@inlined
def _is_in_order(problem: Problem, nodes: NDArray[Any], job: int) -> bool:
    """Whether the job has its previous machine, and its previous rank among those that stay."""
    node, rank, jobs = nodes[job], problem.previous_rank, len(problem.previous_rank)
    if node["before"] == NONE or node["machine"] != problem.previous_machine[job]:
        return False
    before, after = node["before"], node["after"]
    while before < jobs and (nodes[before]["moved"] or rank[before] == NONE):
        before = nodes[before]["before"]
    while after < jobs and (nodes[after]["moved"] or rank[after] == NONE):
        after = nodes[after]["after"]
    return bool(
        (before >= jobs or rank[before] < rank[job]) and (after >= jobs or rank[job] < rank[after])
    )


@inlined
def _log(sequences: Sequences, job: int) -> None:
    sequences.log[np.uint64(sequences.counts[LOGGED])] = sequences.nodes[np.uint64(job)]
    sequences.counts[LOGGED] += 1


@inlined
def _enqueue(sequences: Sequences, job: int, time: int) -> None:
    """Log a node; and if it is a job, have it timed, and count it as costing nothing till then."""
    counts, node = sequences.counts, sequences.nodes[job]
    _log(sequences, job)
    if not (node["stale"] or node["is_head"]):
        _add(sequences.change, node, -1.0)
        node["violation"] = node["late_weight"] = node["lateness"] = node["urgency"] = 0
        node["pause"], node["stale"], entry = 0, True, counts[QUEUED]
        sequences.queued[entry], sequences.times[entry] = job, time
        counts[WAITING] = push(sequences.heap, counts[WAITING], sequences.times, entry)
        counts[QUEUED] += 1
        counts[STALE] += 1
