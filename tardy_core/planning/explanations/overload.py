"""Finds for all late jobs at once the most overloaded period around each window, in O(n log n).

The excess of a period [a, b] is the work whose windows lie within it, less b - a. A job with the
window [r, d] cannot join that work if its duration plus the excess of some a <= r, b >= d is above
zero. We sweep a upwards over a lazy segment tree whose leaves are the ends b. Each leaf holds the
work within [a, b] less b, and the historical maximum of this plus a; so when the sweep reaches r,
the greatest such maximum among the leaves from d on is the greatest excess.
"""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.jit import kernel

# A node's fields: its greatest value now and that leaf; the greatest excess, its a and its leaf;
# and its lazy tag: an amount to add to its children, and their best moment since (a + added, a).
_NOW, _NOW_LEAF, _BEST, _BEST_A, _BEST_LEAF, _ADD, _PEAK, _PEAK_A = range(8)
_NEVER = -(2**62)
"""Minus infinity, with room to add to it."""


def worst_periods(
    release: Ints, duration: Ints, due: Ints, late_release: Ints, late_due: Ints
) -> tuple[Ints, Ints, Ints]:
    """For each late window, the start, end and excess of the period; a short one among equals.

    `release`, `duration` and `due` are the on-time jobs'; `late_release` and `late_due` are the
    windows that are asked about.
    """
    if not len(late_due):
        return late_release, late_due, late_due
    origin = release.min(initial=late_release.min())
    ends = np.unique(np.r_[due, late_due])
    size = 1 << (len(ends) - 1).bit_length()
    work = np.zeros(len(ends), np.int64)
    np.add.at(work, np.searchsorted(ends, due), duration)
    values = np.full(size, _NEVER // 2)
    values[: len(ends)] = np.cumsum(work) - (ends - origin)
    moments = np.r_[late_release, release] - origin
    order = np.argsort(moments, kind="stable")
    leaves = np.searchsorted(ends, np.concatenate([late_due, due]))
    found = _sweep(values, order, moments, leaves, np.r_[np.zeros_like(late_due), duration])
    excess, start, leaf = found[: len(late_due)].T
    return start + origin, ends[leaf], excess


@kernel
def _sweep(values: Ints, order: Ints, moments: Ints, leaves: Ints, duration: Ints) -> Ints:
    """Visit the releases in order: one of no duration is a query; others leave the work."""
    size = len(values)
    tree = np.zeros((2 * size, 8), np.int64)
    tree[:, _BEST] = tree[:, _PEAK] = _NEVER
    tree[size:, _NOW], tree[size:, _NOW_LEAF] = values, np.arange(size)
    for node in range(size - 1, 0, -1):
        _pull_up(tree, node)
    found = np.zeros((len(order), 3), np.int64)
    for job in order:
        _apply(tree, 1, 0, moments[job], moments[job])
        node, low, width, best = 1, 0, size, 0
        while low < leaves[job]:  # Each right child passed lies wholly within the leaves from d on.
            _push_down(tree, node)
            node, width = 2 * node, width // 2
            if leaves[job] >= low + width:
                node, low = node + 1, low + width
            else:
                best = _better(tree, node + 1, best)
                _apply(tree, node + 1, -duration[job], _NEVER, 0)
        best = _better(tree, node, best)
        _apply(tree, node, -duration[job], _NEVER, 0)
        found[job] = tree[best, _BEST:_ADD]
        while node > 1:
            node //= 2
            _pull_up(tree, node)
    return found


@kernel
def _better(tree: Ints, left: int, right: int) -> int:
    """The node with the greater excess; among equals the later start, then the earlier end."""
    ahead = (tree[left, _BEST], tree[left, _BEST_A]) >= (tree[right, _BEST], tree[right, _BEST_A])
    return left if ahead else right


@kernel
def _apply(tree: Ints, node: int, add: int, peak: int, peak_a: int) -> None:
    row = tree[node]
    if peak != _NEVER:
        if row[_NOW] + peak >= row[_BEST]:
            row[_BEST], row[_BEST_A], row[_BEST_LEAF] = row[_NOW] + peak, peak_a, row[_NOW_LEAF]
        if row[_ADD] + peak >= row[_PEAK]:
            row[_PEAK], row[_PEAK_A] = row[_ADD] + peak, peak_a
    row[_NOW] += add
    row[_ADD] += add


@kernel
def _push_down(tree: Ints, node: int) -> None:
    for child in (2 * node, 2 * node + 1):
        _apply(tree, child, tree[node, _ADD], tree[node, _PEAK], tree[node, _PEAK_A])
    tree[node, _ADD], tree[node, _PEAK] = 0, _NEVER


@kernel
def _pull_up(tree: Ints, node: int) -> None:
    left, right = 2 * node, 2 * node + 1
    highest = left if tree[left, _NOW] >= tree[right, _NOW] else right
    best = _better(tree, left, right)
    for field in range(_ADD):
        tree[node, field] = tree[highest if field < _BEST else best, field]
