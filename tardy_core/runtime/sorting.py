"""Sorting, and a heap in a plain array."""

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.jit import kernel, leaf


@kernel
def argsort(keys: Ints) -> Ints:
    """Positions by rising key; equal keys keep their order.

    A radix sort, as times span few bits: it is several times faster than Numba's `argsort`.
    """
    order = np.arange(len(keys))
    if len(keys) <= 24 or (len(keys) <= 80 and max(keys) // 2 - min(keys) // 2 > 2**40):
        insertion_sort(order, keys)
        return order
    least, width = np.uint64(min(keys)), np.uint64(7 if len(keys) < 2000 else 11)
    span, shift, mask = np.uint64(max(keys)) - least, np.uint64(0), np.uint64((1 << width) - 1)
    spare, places = np.empty_like(order), np.empty(1 << width, np.int64)
    while shift < 64 and span >> shift:
        places[:] = 0
        for key in keys:
            places[(np.uint64(key) - least) >> shift & mask] += 1
        end = np.int64(0)
        for digit, count in enumerate(places):
            places[digit], end = end, end + count
        for item in order:
            bucket = (np.uint64(keys[item]) - least) >> shift & mask
            spare[places[bucket]] = item
            places[bucket] += 1
        order, spare, shift = spare, order, shift + width
    return order


@kernel
def argsort_descending(keys: Floats) -> Ints:
    """Positions by falling key. No key may be negative, so that their bits rise as they do."""
    bits = keys.view(np.int64).copy()
    for position in range(len(bits)):
        bits[position] = -bits[position]
    return argsort(bits)


@leaf
def bisect_left(rising: Ints, key: int) -> int:
    """The first position whose value is `key` or more."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < key else (low, middle)
    return low


@leaf
def insertion_sort(order: Ints, keys: Ints) -> None:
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
