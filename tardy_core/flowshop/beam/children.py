"""Scores every child of a level of the beam."""

from typing import NamedTuple

import numpy as np

from tardy_core.flowshop.beam.estimate import BEHIND, BUSY, IDLE, SLOPE_ROWS, Level, estimate
from tardy_core.flowshop.beam.nodes import NEAR, WORD, Indices, Nodes, having
from tardy_core.flowshop.beam.subproblem import Reals, Subproblem
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.simd import LANES, Vector, below, broadcast, load, lowest_bit, store, where

NO_CHILD = 1e30
"""The score of a child that does not exist."""
_TOGETHER = 3
"""The entries that `_appended` takes at once; it is written out for this many."""

_Passing = tuple[Vector, Vector, Vector]
"""A job on its way through the machines: its end, cost and bound so far."""


class Children(NamedTuple):
    """In each entry, a group of nodes takes one job."""

    score: Reals
    """`[entry, lane]`; `NO_CHILD` where the job is placed already, or would pass the limit."""
    group: Indices
    job: Indices
    slopes: Reals
    """`[row, machine, lane]`: what `estimate` wrote for the group that is being scored."""


@kernel
def children_for(problem: Subproblem, width: int) -> Children:
    """Room for the children of a level of `width` nodes."""
    entries = width // LANES * problem.line.shape[1] + _TOGETHER
    return Children(
        np.empty((entries, LANES), np.float32),
        np.empty(entries, np.int32),
        np.zeros(entries, np.int32),
        np.empty((SLOPE_ROWS, problem.line.shape[2], LANES), np.float32),
    )


@leaf
def score(
    problem: Subproblem, level: Level, nodes: Nodes, count: int, children: Children, budget: Budget
) -> int:
    """Score the children of the first `count` nodes; return the entries, or 0 if time is up."""
    times, entries = problem.line[level.side], 0
    limit, target = broadcast(times, problem.limit), broadcast(times, problem.target)
    penalty, none = broadcast(times, level.penalty), broadcast(times, NO_CHILD)
    for group in range((count + LANES - 1) // LANES):
        base = estimate(nodes.groups[group], problem.lead_time[level.side], level, children.slopes)
        base += load(nodes.difficulty, group * LANES) * broadcast(times, level.difficulty)
        start, entries = entries, _list_jobs(nodes, group, children, entries)
        for first in range(start, entries, _TOGETHER):
            passed = _appended(nodes.groups[group, NEAR], children, times, first)
            for index in range(_TOGETHER):
                (_, cost, bound), job = passed[index], children.job[first + index]
                value = base + cost - broadcast(times, level.difficulty * problem.difficulty[job])
                value += penalty * (max(bound, target) - target)
                exists = below(bound, limit) & having(nodes.waiting[group], job)
                store(children.score, (first + index) * LANES, where(exists, value, none))
        budget[WORK] += (entries - start + 20) * (times.shape[1] + 8) + 200
        if out_of_time(budget):
            return 0
    return entries


@inlined
def _list_jobs(nodes: Nodes, group: int, children: Children, entries: int) -> int:
    """Add an entry for each job that some node of the group has left."""
    for word in range(nodes.waiting.shape[1]):
        bits = 0
        for index in range(LANES):
            bits |= nodes.waiting[group, word, index]
        while bits:
            children.group[entries], children.job[entries] = group, word * WORD + lowest_bit(bits)
            entries, bits = entries + 1, bits & (bits - 1)
    return entries


@inlined
def _appended(front: Reals, children: Children, times: Reals, first: int) -> tuple[_Passing, ...]:
    """Append the jobs of three entries; three at once keep the processor busy."""
    zero, job = broadcast(times, 0), children.job
    a = b = c = (zero, zero, zero)
    for machine in range(len(front)):
        a = _operation(a, front, children.slopes, machine, times[job[first], machine])
        b = _operation(b, front, children.slopes, machine, times[job[first + 1], machine])
        c = _operation(c, front, children.slopes, machine, times[job[first + 2], machine])
    return a, b, c


@inlined
def _operation(job: _Passing, front: Reals, slopes: Reals, machine: int, time: float) -> _Passing:
    (end, cost, bound), at, duration = job, machine * LANES, broadcast(front, time)
    start = max(end, load(front, at))
    cost += start * load(slopes[IDLE], at) + duration * load(slopes[BUSY], at)
    return start + duration, cost, max(bound, start + load(slopes[BEHIND], at))
