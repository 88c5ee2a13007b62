"""A flow shop as the kernels see it: from both ends.

Run backwards in time, a flow shop is a flow shop with its machines in reverse. So a suffix of an
order is a prefix of the mirrored shop, and each kernel is written for one `side` only. A *front*
holds the moment at which each machine is done with a prefix.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Ints

Times = NDArray[Any]
"""Integers of the narrowest type that serves, since more of those fit in a vector."""


def mirrored(times: Ints, kind: type) -> Times:
    """`line[side, job, machine]`"""
    return np.array([times, times[:, ::-1]], kind, order="C")


def ceiling(times: Times, kind: type) -> int:
    """The longest makespan to which one more job can be added without overflow."""
    return int(np.iinfo(kind).max) - int(times.sum(axis=1).max()) - 2


def narrowest(times: Ints, makespan: int) -> type:
    """The type that serves for makespans up to this."""
    return next(kind for kind in (np.uint16, np.int32, np.int64) if makespan < ceiling(times, kind))
