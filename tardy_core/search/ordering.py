"""Sorting, and a heap in a plain array."""

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.jit import kernel, leaf


@kernel
def ranked(keys: Ints | Floats) -> Ints:
    """Positions by rising key; equal keys keep their order."""
    return np.argsort(keys, kind="mergesort")


@leaf
def first_at_least(rising: Ints, key: int) -> int:
    """The first position whose value is `key` or more."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < key else (low, middle)
    return low


@leaf
def resort(order: Ints, keys: Ints) -> None:
    """Sort `order` by key again, in linear time if few keys have changed."""
    for position in range(1, len(order)):
        item = order[position]
        while position and keys[order[position - 1]] > keys[item]:
            order[position] = order[position - 1]
            position -= 1
        order[position] = item


@leaf
def push(heap: Ints, size: int, keys: Ints, item: int) -> int:
    """Add an item to a heap of `size` items whose least key is first; return the new size."""
    position = size
    while position and keys[heap[(position - 1) >> 1]] > keys[item]:
        heap[position] = heap[(position - 1) >> 1]
        position = (position - 1) >> 1
    heap[position] = item
    return size + 1


@leaf
def pop(heap: Ints, size: int, keys: Ints) -> int:
    """Remove `heap[0]`; return the new size."""
    size -= 1
    item, position, child = heap[size], 0, 1
    while child < size:
        child += keys[heap[child + 1]] < keys[heap[child]]
        if keys[heap[child]] >= keys[item]:
            break
        heap[position] = heap[child]
        position, child = child, 2 * child + 1
    heap[position] = item
    return size
