"""Bidirectional beam search: orders some jobs between a fixed prefix and a fixed suffix.

Levels add a job to the prefix and to the suffix in turn. The arithmetic is in rounded real
numbers, so the beam finds orders and proves nothing.
"""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.beam.children import Children, children_for, score
from tardy_core.flowshop.beam.estimate import Guide, level_of
from tardy_core.flowshop.beam.nodes import Indices, Nodes, grow, root, shortest
from tardy_core.flowshop.beam.selection import best_first, shortlist_for
from tardy_core.flowshop.beam.subproblem import Gap
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import inlined, kernel
from tardy_core.runtime.simd import LANES


@kernel
def fill(gap: Gap, groups: int, guide: Guide, budget: Budget) -> Ints:
    """The best order that a beam of so many groups finds; empty if it finds none in time."""
    jobs, width, count = gap.line.shape[1], groups * LANES, 1
    nodes, grown = root(gap, width), root(gap, width)
    children, shortlist = children_for(gap, width), shortlist_for(width)
    parents, added = np.empty((jobs, width), np.int32), np.empty((jobs, width), np.int32)
    seen = np.zeros(8 * width, np.int64)
    for depth in range(jobs):
        side = depth % 2
        entries = score(gap, side, level_of(guide, jobs - depth), nodes, count, children, budget)
        ranked = shortlist.ranked[: best_first(children.score[:entries], shortlist)]
        count = _distinct(
            ranked, children, gap.key[side], nodes, seen, parents[depth], added[depth], grown
        )
        if not count:
            return np.empty(0, np.int64)
        grow(gap, side, nodes, parents[depth, :count], added[depth], grown)
        nodes, grown = grown, nodes
    return _traced(parents, added, shortest(nodes, count))


@inlined
def _distinct(
    ranked: Indices,
    children: Children,
    key: Ints,
    nodes: Nodes,
    seen: Ints,
    parents: Indices,
    added: Indices,
    grown: Nodes,
) -> int:
    """Take children in rank, but only the first of those with the same jobs on the same sides."""
    count = 0
    for position in ranked:
        entry, index = divmod(position, LANES)
        parents[count], added[count] = children.group[entry] * LANES + index, children.job[entry]
        own = grown.key[count] = nodes.key[parents[count]] + key[added[count]]
        slot = (own & 0xFFFFFFFF) * len(seen) >> 32
        count += seen[slot] != own
        seen[slot] = own
        if count == len(parents):
            break
    return count


@kernel
def _traced(parents: Indices, added: Indices, node: int) -> Ints:
    """The order that leads to a node of the last level."""
    order = np.empty(len(parents), np.int64)
    for depth in range(len(order) - 1, -1, -1):
        order[len(order) - 1 - depth // 2 if depth % 2 else depth // 2] = added[depth, node]
        node = parents[depth, node]
    return order
