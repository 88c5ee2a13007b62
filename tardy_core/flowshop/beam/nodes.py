"""Stores one level of the beam, and grows the next. A vector's lanes hold a *group* of nodes.

Each level is the mirror of the last, so that the side that grows is always `NEAR`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Ints
from tardy_core.flowshop.beam.subproblem import Reals, Subproblem
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.simd import LANES, below, broadcast, gather, load, store

Indices = NDArray[np.int32]

NEAR, FAR, REST = range(3)
"""A group's rows: the front that grows, the other front, and the work left."""
WORD = 32
"""The jobs in one word of `Nodes.waiting`."""


class Nodes(NamedTuple):
    """Prefixes and suffixes, by their fronts and the jobs that they leave."""

    groups: Reals
    """`[group, row, machine, lane]`"""
    waiting: NDArray[np.uint32]
    """`[group, word, lane]`: the jobs that are left, as bits."""
    difficulty: Reals
    """That of the jobs left, less that of all the jobs."""
    key: Ints
    """A hash of the jobs on each side."""
    offsets: Indices
    """Scratch space, for gathering a group's parents and jobs."""


@kernel
def root(problem: Subproblem, width: int) -> Nodes:
    """Room for a level of `width` nodes, whose first has all the jobs left."""
    (_, jobs, machines), groups = problem.line.shape, width // LANES
    nodes = Nodes(
        np.zeros((groups, 3, machines, LANES), np.float32),
        np.zeros((groups, (jobs + WORD - 1) // WORD, LANES), np.uint32),
        np.zeros(width, np.float32),
        np.zeros(width, np.int64),
        np.zeros(2 * LANES, np.int32),
    )
    for machine in range(machines):
        nodes.groups[0, NEAR, machine, 0] = problem.fronts[0, machine]
        nodes.groups[0, FAR, machine, 0] = problem.fronts[1, machines - 1 - machine]
    for job in range(jobs):
        nodes.waiting[0, job // WORD, 0] |= 1 << job % WORD
        for machine in range(machines):
            nodes.groups[0, REST, machine, 0] += problem.line[0, job, machine]
    return nodes


@inlined
def having(waiting: NDArray[np.uint32], job: int) -> int:
    """The lanes whose nodes have this job left, as bits; `waiting` is that of one group."""
    on_top = load(waiting, job // WORD * LANES) * broadcast(waiting, 1 << (WORD - 1 - job % WORD))
    return int(below(broadcast(waiting, 2 ** (WORD - 1) - 1), on_top))


@leaf
def grow(
    problem: Subproblem, side: int, nodes: Nodes, parents: Indices, added: Indices, grown: Nodes
) -> None:
    """Write the next level to `grown`: each of the `parents` with its `added` job on `side`."""
    machines, words = problem.line.shape[2], nodes.waiting.shape[1]
    times, row = problem.line[side], machines * LANES
    for first in range(0, len(parents), LANES):
        waiting, new = grown.waiting[first // LANES], grown.groups[first // LANES]
        for index in range(LANES):
            node = min(first + index, len(parents) - 1)
            (group, source), job = divmod(parents[node], LANES), added[node]
            nodes.offsets[index] = group * 3 * row + source
            nodes.offsets[LANES + index] = job * machines
            grown.difficulty[first + index] = (
                nodes.difficulty[parents[node]] - problem.difficulty[job]
            )
            for word in range(words):
                waiting[word, index] = nodes.waiting[group, word, source] * (node == first + index)
            waiting[job // WORD, index] &= ~(1 << job % WORD)
        sources, jobs, end = load(nodes.offsets, 0), load(nodes.offsets, LANES), broadcast(times, 0)
        for machine in range(machines):
            at, mirror = machine * LANES, row - (machine + 1) * LANES
            duration = gather(times, machine, jobs)
            end = max(end, gather(nodes.groups, NEAR * row + at, sources)) + duration
            store(new[FAR], mirror, end)
            store(new[NEAR], mirror, gather(nodes.groups, FAR * row + at, sources))
            store(new[REST], mirror, gather(nodes.groups, REST * row + at, sources) - duration)


@leaf
def shortest(nodes: Nodes, count: int) -> int:
    """Of the first `count` nodes, which have no job left, that of least makespan."""
    best, least = 0, np.inf
    for node in range(count):
        group, index, span = nodes.groups[node // LANES], node % LANES, 0.0
        for machine in range(group.shape[1]):
            span = max(span, group[NEAR, machine, index] + group[FAR, machine, index])
        if span < least:
            best, least = node, span
    return best
