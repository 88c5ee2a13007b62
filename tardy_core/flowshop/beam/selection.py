"""Picks the best of a level's children, roughly in order, in time linear in their number."""

from typing import NamedTuple

import numpy as np

from tardy_core.flowshop.beam.children import NO_CHILD
from tardy_core.flowshop.beam.estimate import Reals
from tardy_core.flowshop.beam.nodes import Indices
from tardy_core.runtime.jit import inlined, kernel, leaf
from tardy_core.runtime.simd import LANES, below, bit_count, broadcast, lane, load, lowest_bit

_TRIES = 12


class Shortlist(NamedTuple):
    """Positions among the scores."""

    picked: Indices
    ranked: Indices
    buckets: Indices
    margin: Reals
    """How far above the least score the last level was cut; the next one tries that first."""


@kernel
def shortlist_for(width: int) -> Shortlist:
    """Room for more than the width, as some children turn out to be the same node."""
    picked, ranked = np.empty(3 * width, np.int32), np.empty(3 * width, np.int32)
    return Shortlist(picked, ranked, np.empty(3 * width + 1, np.int32), np.ones(1, np.float32))


@leaf
def best_first(scores: Reals, shortlist: Shortlist) -> int:
    """Fill `ranked` with the positions of the best scores, and return how many there are."""
    least, cut = _cut(scores, shortlist)
    picked, buckets, count = shortlist.picked, shortlist.buckets, 0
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
        shortlist.ranked[buckets[own]] = at
        buckets[own] += 1
    return count


@inlined
def _bucket(excess: float, scale: np.float32, count: int) -> int:
    """One of `count` buckets, even for a score that is not a number."""
    scaled = excess * scale
    return int(scaled) if 0 <= scaled < count else count - 1


@inlined
def _cut(scores: Reals, shortlist: Shortlist) -> tuple[np.float32, np.float32]:
    """The least score, and a score below which about half of the list's room is filled."""
    smallest, room = broadcast(scores, NO_CHILD), len(shortlist.picked)
    for at in range(0, scores.size, LANES):
        smallest = min(smallest, load(scores, at))
    least = np.float32(NO_CHILD)
    for index in range(LANES):
        least = min(least, lane(smallest, index))
    full = room * 2 // 5
    wanted = min(full, _count_below(scores, NO_CHILD))
    margin, narrow, wide = 1.0 * shortlist.margin[0], 0.0, np.inf
    for _ in range(_TRIES if wanted else 0):
        count = _count_below(scores, least + margin)
        if wanted <= count <= room:
            shortlist.margin[0] = margin * (room / 2 / count if wanted == full else 1) ** 0.5
            break
        narrow, wide = (margin, wide) if count < wanted else (narrow, margin)
        margin = (narrow + wide) / 2 if wide < np.inf else 2 * margin
    return least, np.float32(min(least + margin + abs(least) * 1e-6, NO_CHILD))


@inlined
def _count_below(scores: Reals, cut: float) -> int:
    count = 0
    for at in range(0, scores.size, LANES):
        count += bit_count(below(load(scores, at), broadcast(scores, cut)))
    return count
