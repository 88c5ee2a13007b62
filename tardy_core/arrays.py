"""Array types, and the conversion of a caller's numbers to them without loss."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tardy_core.errors import InputError

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def integers(values: ArrayLike, name: str) -> Ints:
    """Copy `values` to 64-bit integers, refusing any that would change on the way."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths") from None
    if array.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or periods; give integers, in one unit of time")
    if not np.can_cast(array.dtype, np.int64):
        array = np.asarray(values, dtype=object)
        for position, value in enumerate(array.flat):
            if not _is_whole(value):
                raise InputError(f"{name}[{position}] is {value!r}; it must be a 64-bit integer")
    return np.array(array, dtype=np.int64, order="C")


def _is_whole(value: Any) -> bool:
    return isinstance(value, Real) and value % 1 == 0 and -(2**63) <= int(value) < 2**63  # type: ignore[call-overload]


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each of several runs of these sizes begins when laid end to end, and the total."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def sums(values: Ints, offsets: Ints) -> Ints:
    """The sum of each run `values[offsets[i]:offsets[i + 1]]`; an empty run gives 0."""
    return np.diff(offsets_of(values)[offsets])


def merged(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """The same time as these periods cover, as periods in order that neither touch nor overlap."""
    start, end = np.sort(start[end > start]), np.sort(end[end > start])
    apart = np.flatnonzero(start[1:] > end[:-1])
    return np.r_[start[:1], start[apart + 1]], np.r_[end[apart], end[-1:]]
