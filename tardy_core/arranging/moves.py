"""Draws a move: a string of jobs goes to another place, and may send one from there to its own."""

from math import floor, sqrt
from typing import NamedTuple

import numpy as np

from tardy_core.arranging.problem import NONE, Problem, arcs_of
from tardy_core.arranging.sequences import Sequences, relocate
from tardy_core.arrays import Ints
from tardy_core.model.instance import ANY
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.random import Random, below, uniform
from tardy_core.shop.machines import FOREVER

_LONGEST_STRING = 12
_WINDOWS_TRIED = 16
_FARTHEST_SLIDE = 64
_ANOTHER_PLACE = 0.5
"""The share of moves that draw the window afresh; and likewise the machine."""
_AT_DUE_DATE, _AT_PREVIOUS_PLACE = 0.2, 0.3
"""The shares of moves that aim a job at its due date, and a moved job at its previous place."""
_RELOCATIONS, _SWAPS = 0.45, 0.3
"""The shares of moves that send nothing back, and the jobs that they displace. The others send jobs
from nearby."""
_STRINGS, _WHOLE_BATCH = 0.25, 0.35
"""The shares of strings of two or three jobs; and with set-ups, of the rest of a batch."""
_LATE_JOBS, _DRAWS_FOR_A_LATE_JOB = 0.3, 20
"""The share of moves that look for a late job."""
_EXCHANGES, _PARTNERS, _ROOM = 0.6, 5, 0.75
"""This share of a late job's moves put it on time in place of another. Of so many, that is the
first with its weight, and this share of its duration."""
_DRAGS = 0.4
"""The share of moves that take a job's predecessors or successors along."""
_DROPS = 0.05


class Snapshot(NamedTuple):
    """The jobs by machine and end, as they lately were: machine m's begin at `first[m]`."""

    job: Ints
    first: Ints
    position: Ints
    previous: Ints
    """For each job, the one ahead of it in the previous plan that has not moved; or the head."""
    strings: Ints
    """Room for two strings."""


def new_snapshot(problem: Problem) -> Snapshot:
    """Room for a snapshot."""
    jobs, machines = len(problem.first) - 1, len(problem.machines.each)
    job, position, previous = np.zeros((3, jobs), np.int64)
    first, strings = np.zeros(machines + 1, np.int64), np.zeros(2 * _LONGEST_STRING, np.int64)
    return Snapshot(job, first, position, previous, strings)


@leaf
def take_snapshot(problem: Problem, sequences: Sequences, snapshot: Snapshot) -> None:
    """Note where the jobs are now."""
    nodes, jobs, count = sequences.nodes, len(snapshot.job), 0
    ranked = snapshot.position
    ranked[:] = NONE
    for job in range(jobs):
        if problem.previous_rank[job] != NONE:
            ranked[problem.previous_rank[job]] = job
    ahead = NONE
    for job in ranked:
        if job != NONE:
            if ahead == NONE or nodes[ahead]["machine"] != problem.previous_machine[job]:
                ahead = jobs + problem.previous_machine[job]
            snapshot.previous[job] = ahead
            ahead = ahead if nodes[job]["moved"] or nodes[job]["dropped"] else job
    for machine in range(len(snapshot.first) - 1):
        job = nodes[jobs + machine]["after"]
        while job < jobs:
            snapshot.job[count], snapshot.position[job] = job, count
            job, count = nodes[job]["after"], count + 1
        snapshot.first[machine + 1] = count


@inlined
def move(problem: Problem, sequences: Sequences, snapshot: Snapshot, random: Random) -> bool:
    """Make a random move, for `retime` to judge; false if what was drawn is none."""
    nodes, strings, kind = sequences.nodes, snapshot.strings, uniform(random)
    job = strings[0] = _job(sequences, len(snapshot.job), random)
    node, source = nodes[job], nodes[job]["before"]
    exchange = node["lateness"] > 0 and uniform(random) < _EXCHANGES
    window, target = _place(problem, sequences, snapshot, job, exchange, random)
    if nodes[target]["before"] == NONE or (target in (job, source) and window == node["window"]):
        return False
    count = sent = 1 if exchange else _string(problem, sequences, job, strings, random)
    ejects = exchange or kind > _RELOCATIONS + _SWAPS
    if problem.droppable[job] and not node["dropped"] and kind < _DROPS:
        target = NONE
    elif (ejects or kind > _RELOCATIONS) and (source != NONE or node["dropped"]):
        other = nodes[target]["after"]
        for _ in range(_PARTNERS if exchange else int(ejects)):
            other = _near(
                sequences, snapshot, nodes[target]["machine"], nodes[target]["end"], random
            )
            if _is_partner(problem, sequences, job, other):
                break
        if not nodes[other]["is_head"] and other != job and nodes[other]["before"] != NONE:
            length = _string(problem, sequences, other, strings[sent:], random)
            count += 1 if exchange else length
    if len(problem.successors.job) and target != NONE and uniform(random) < _DRAGS:
        _drag(problem, sequences, snapshot, job, nodes[target]["end"], random)
        count = sent = 1
    for position in range(count):
        job = strings[position]
        if position == sent:
            slides = ejects and source != NONE
            target = _by_smiths_rule(problem, sequences, job, source) if slides else source
        window = nodes[job]["window"] if position else window
        if target != NONE:
            window = _window_on(problem, job, window, nodes[target]["machine"], random)
        if window == NONE or (target == NONE and not problem.droppable[job]):
            return False
        relocate(problem, sequences, job, window, target)
        target = target if nodes[job]["before"] == NONE else job
    return True


@leaf
def _drag(
    problem: Problem, sequences: Sequences, snapshot: Snapshot, job: int, time: int, random: Random
) -> None:
    """Take along the steps that are in the way of a job which is to start at another time."""
    nodes, earlier = sequences.nodes, time < sequences.nodes[job]["end"]
    arcs = problem.predecessors if earlier else problem.successors
    for _ in range(_LONGEST_STRING):
        duration = problem.windows[nodes[job]["window"]]["duration"]
        if not len(arcs_of(arcs, job)):
            break
        job = arcs.job[arcs.first[job] + below(random, len(arcs_of(arcs, job)))]
        node = nodes[job]
        own = problem.windows[node["window"]]["duration"]
        if node["before"] == NONE or (
            node["end"] <= time if earlier else node["end"] - own >= time + duration
        ):
            break
        time += -own if earlier else duration
        before = _before(sequences, snapshot, node["machine"], time)
        before = (
            snapshot.job[before - 1]
            if before > snapshot.first[node["machine"]]
            else len(snapshot.job) + node["machine"]
        )
        if nodes[before]["machine"] == node["machine"] and nodes[before]["before"] != NONE:
            relocate(problem, sequences, job, node["window"], before)


@inlined
def _job(sequences: Sequences, jobs: int, random: Random) -> int:
    job = below(random, jobs)
    for _ in range(_DRAWS_FOR_A_LATE_JOB if uniform(random) < _LATE_JOBS else 0):
        if sequences.nodes[job]["lateness"]:
            break
        job = below(random, jobs)
    return job


@inlined
def _place(
    problem: Problem,
    sequences: Sequences,
    snapshot: Snapshot,
    job: int,
    on_time: bool,
    random: Random,
) -> tuple[int, int]:
    """A window for the job, and what it is to follow: near its due date, if `on_time`."""
    node, count = sequences.nodes[job], problem.first[job + 1] - problem.first[job]
    window, machine = node["window"], node["machine"]
    if count > 1 and uniform(random) < _ANOTHER_PLACE:
        window = problem.first[job] + below(random, count)
    if node["moved"] and uniform(random) < _AT_PREVIOUS_PLACE:
        return window, snapshot.previous[job]
    own = problem.windows[window]
    if own["machine"] != ANY:
        machine = own["machine"]
    elif len(snapshot.first) > 2 and uniform(random) < _ANOTHER_PLACE:
        machine = below(random, len(snapshot.first) - 1)
    time = max(node["end"], own["release"])
    if on_time:
        time = own["due"] - own["duration"]
    elif own["due"] < FOREVER and (node["before"] == NONE or uniform(random) < _AT_DUE_DATE):
        time = own["release"] + int((own["due"] - own["release"]) * sqrt(sqrt(uniform(random))))
    return window, _near(sequences, snapshot, machine, time, random)


@inlined
def _is_partner(problem: Problem, sequences: Sequences, job: int, other: int) -> bool:
    """Whether the other could be late in the job's stead, and would leave about as much room."""
    node = sequences.nodes[other]
    own, others = problem.windows[sequences.nodes[job]["window"]], problem.windows[node["window"]]
    alike = others["weight"] == own["weight"] and others["duration"] > _ROOM * own["duration"]
    return bool(alike and not (node["is_head"] or node["lateness"]))


@inlined
def _before(sequences: Sequences, snapshot: Snapshot, machine: int, time: int) -> int:
    """The position in the snapshot up to which the machine's jobs end before a time."""
    low, high = snapshot.first[machine], snapshot.first[machine + 1]
    while low < high:
        middle = (low + high) >> 1
        ahead = sequences.nodes[np.uint64(snapshot.job[np.uint64(middle)])]["end"] < time
        low, high = (middle + 1 if ahead else low), (high if ahead else middle)
    return int(low)


@inlined
def _near(sequences: Sequences, snapshot: Snapshot, machine: int, time: int, random: Random) -> int:
    """A job on the machine, or its head, at a distance from a time that is mostly short."""
    first, last = snapshot.first[machine], snapshot.first[machine + 1]
    low = _before(sequences, snapshot, machine, time)
    share = 2 * uniform(random) - 1
    position = low - 1 + floor(share**3 * (2 + (last - low if share > 0 else low - first)) + 0.5)
    if position < first:
        return len(snapshot.job) + machine
    return int(snapshot.job[min(position, last - 1)])


@inlined
def _by_smiths_rule(problem: Problem, sequences: Sequences, job: int, before: int) -> int:
    """Where a job belongs by its rate over its duration, among the late jobs around a place."""
    nodes, own = sequences.nodes, problem.windows[sequences.nodes[job]["window"]]
    for _ in range(_FARTHEST_SLIDE):
        node = nodes[before]
        window = problem.windows[node["window"]]
        if node["lateness"] and window["rate"] * own["duration"] < own["rate"] * window["duration"]:
            before = node["before"]
            continue
        node = nodes[node["after"]]
        window = problem.windows[node["window"]]
        if node["lateness"] and window["rate"] * own["duration"] > own["rate"] * window["duration"]:
            before = node["job"]
            continue
        break
    return before


@inlined
def _string(problem: Problem, sequences: Sequences, job: int, room: Ints, random: Random) -> int:
    """Put the job and some that follow it into `room`, and return their number."""
    nodes, draw, length = sequences.nodes, uniform(random), 1
    batch = problem.machines.setups.shape[1] > 1 and draw > 1 - _WHOLE_BATCH
    most = _LONGEST_STRING if batch else 1 + (draw < _STRINGS) + (draw < _STRINGS / 3)
    room[0], family = job, nodes[job]["family"]
    while length < most and nodes[job]["before"] != NONE:
        job = nodes[job]["after"]
        if nodes[job]["is_head"] or (batch and nodes[job]["family"] != family):
            break
        room[length], length = job, length + 1
    return length


@inlined
def _window_on(problem: Problem, job: int, window: int, machine: int, random: Random) -> int:
    """This window if the machine may run it, or another of the job's that it may; or `NONE`."""
    if problem.windows[window]["machine"] in (ANY, machine):
        return window
    first, count = problem.first[job], problem.first[job + 1] - problem.first[job]
    offset = below(random, count)
    for tried in range(min(count, _WINDOWS_TRIED)):
        window = first + (offset + tried) % count
        if problem.windows[window]["machine"] in (ANY, machine):
            return int(window)
    return NONE
