"""Bidirectional beam search: orders some jobs between a fixed prefix and a fixed suffix.

Levels add a job to the prefix and to the suffix in turn. Each keeps the best of its children, which
are ranked roughly, in time linear in their number. The arithmetic is in rounded real numbers, so
the beam finds orders and proves nothing.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.beam.children import NO_CHILD, Children, children_for, score
from tardy_core.flowshop.beam.estimate import level_of
from tardy_core.flowshop.beam.nodes import Indices, Nodes, grow, root, shortest
from tardy_core.flowshop.beam.subproblem import Reals, Subproblem
from tardy_core.flowshop.parameters import EstimateParameters
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.simd import LANES, below, bit_count, broadcast, lane, load, lowest_bit

_TRIES, _ROUNDING = 12, 1e-6
"""The most bisection steps in the search for a cut-off score, and its allowance for rounding."""
_ROOM, _LEAST_FILL = 3, 0.4
"""The children that fit, for each node of the width; and the share of them that a cut must pass."""
_SLOTS_A_NODE = 8
"""The size of the hash table that finds duplicates, for each node of the beam's width."""


class Selection(NamedTuple):
    """A bucket sort: `picked` has positions of good scores, and `ranked` sorts them."""

    picked: Indices
    ranked: Indices
    buckets: Indices
    margin: Reals
    """How far above the least score the last level was cut; the next one tries that first."""


@kernel
def beam_search(
    problem: Subproblem, groups: int, estimate: EstimateParameters, budget: Budget
) -> Ints:
    """The best order that a beam `groups` vectors wide finds; empty if it finds none in time."""
    jobs, width, count = problem.line.shape[1], groups * LANES, 1
    nodes, grown = root(problem, width), root(problem, width)
    children, selection = children_for(problem, width), selection_for(width)
    parents, added = np.empty((jobs, width), np.int32), np.empty((jobs, width), np.int32)
    seen = np.zeros(_SLOTS_A_NODE * width, np.int64)
    for depth in range(jobs):
        level = level_of(estimate, jobs, depth)
        entries = score(problem, level, nodes, count, children, budget)
        ranked = selection.ranked[: best_first(children.score[:entries], selection)]
        key = problem.key[level.side]
        count = _distinct(ranked, children, key, nodes, seen, parents[depth], added[depth], grown)
        if not count:
            return np.empty(0, np.int64)
        grow(problem, level.side, nodes, parents[depth, :count], added[depth], grown)
        nodes, grown = grown, nodes
    return _traced(parents, added, shortest(nodes, count))


@kernel
def selection_for(width: int) -> Selection:
    """Room for more than the beam's `width`, as some children turn out to be the same node."""
    room = _ROOM * width
    picked, ranked = np.empty(room, np.int32), np.empty(room, np.int32)
    return Selection(picked, ranked, np.empty(room + 1, np.int32), np.ones(1, np.float32))


@leaf
def best_first(scores: Reals, selection: Selection) -> int:
    """Fill `ranked` with the positions of the best scores, and return how many there are."""
    least, cut = _cut(scores, selection)
    picked, buckets, count = selection.picked, selection.buckets, 0
    for at in range(0, scores.size, LANES):
        good = below(load(scores, at), broadcast(scores, cut))
        while good and count < len(picked):
            picked[count], count, good = at + lowest_bit(good), count + 1, good & (good - 1)
    scale = np.float32((count - 1) / (cut - least))
    for bucket in range(count + 1):
        buckets[bucket] = 0
    for at in picked[:count]:
        buckets[_bucket(scores.flat[at] - least, scale, count) + 1] += 1
    for bucket in range(count):
        buckets[bucket + 1] += buckets[bucket]
    for at in picked[:count]:
        own = _bucket(scores.flat[at] - least, scale, count)
        selection.ranked[buckets[own]] = at
        buckets[own] += 1
    return count


@inlined
def _bucket(excess: float, scale: np.float32, count: int) -> int:
    """One of `count` buckets, even for a score that is not a number."""
    scaled = excess * scale
    return int(scaled) if 0 <= scaled < count else count - 1


@inlined
def _cut(scores: Reals, selection: Selection) -> tuple[np.float32, np.float32]:
    """The least score, and a score below which about half of the list's room is filled."""
    smallest, room = broadcast(scores, NO_CHILD), len(selection.picked)
    for at in range(0, scores.size, LANES):
        smallest = min(smallest, load(scores, at))
    least = np.float32(NO_CHILD)
    for index in range(LANES):
        least = min(least, lane(smallest, index))
    full = int(room * _LEAST_FILL)
    wanted = min(full, _count_below(scores, NO_CHILD))
    margin, narrow, wide = 1.0 * selection.margin[0], 0.0, np.inf
    for _ in range(_TRIES if wanted else 0):
        count = _count_below(scores, least + margin)
        if wanted <= count <= room:
            selection.margin[0] = margin * (room / 2 / count if wanted == full else 1) ** 0.5
            break
        narrow, wide = (margin, wide) if count < wanted else (narrow, margin)
        margin = (narrow + wide) / 2 if wide < np.inf else 2 * margin
    return least, np.float32(min(least + margin + abs(least) * _ROUNDING, NO_CHILD))


@inlined
def _count_below(scores: Reals, cut: float) -> int:
    count = 0
    for at in range(0, scores.size, LANES):
        count += bit_count(below(load(scores, at), broadcast(scores, cut)))
    return count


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
