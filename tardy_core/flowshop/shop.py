"""Prepares a flow shop for the kernels: from both ends, and in the narrowest type of integer.

Run backwards in time, a flow shop is a flow shop with its machines in reverse. So a suffix of an
order is a prefix of the mirrored shop, and each kernel is written for one `side` only. A *front*
holds the moment at which each machine is done with a prefix.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Ints
from tardy_core.flowshop.bounds import johnson_order
from tardy_core.flowshop.schedule import makespan

Times = NDArray[Any]
"""Integers of the narrowest type that serves, since more of those fit in a vector."""


class Shop(NamedTuple):
    """A shop's durations, and what every search needs to know of them."""

    times: Ints
    """`[job, machine]`, divided by `unit`, their greatest common divisor."""
    unit: int
    order: Ints
    """Johnson's, from which the searches start."""
    line: Times
    """`[side, job, machine]`: `times` from each end, in the narrowest type."""
    ceiling: int
    """The longest makespan that is safe in that type."""
    mean_duration: float

    @property
    def beam_work(self) -> int:
        """What a beam over all the jobs costs, for each group of its width."""
        jobs, machines = self.times.shape
        return int(jobs * (jobs // 2 + 30) * (machines + 8))

    @property
    def beam_bytes(self) -> int:
        """The memory of a beam over all the jobs, for each group of its width."""
        jobs, machines = self.times.shape
        return int(108 * jobs + 192 * machines + 1000)


def shop_of(times: Ints) -> Shop:
    """Prepare `times[job, machine]`, of which some duration must be above 0."""
    unit = int(np.gcd.reduce(times, axis=None))
    times = times // unit
    order = johnson_order(times)
    kind = narrowest(times, makespan(times, order))
    return Shop(times, unit, order, mirrored(times, kind), ceiling(times, kind), times.mean())


def mirrored(times: Ints, kind: type) -> Times:
    """`line[side, job, machine]`: the shop and its mirror image, as integers of type `kind`."""
    return np.array([times, times[:, ::-1]], kind, order="C")


def ceiling(times: Times, kind: type) -> int:
    """The longest makespan to which one more job can be added without overflowing `kind`."""
    return int(np.iinfo(kind).max) - int(times.sum(axis=1).max()) - 2


def narrowest(times: Ints, makespan: int) -> type:
    """The smallest type of integer that serves for makespans up to `makespan`."""
    return next(kind for kind in (np.uint16, np.int32, np.int64) if makespan < ceiling(times, kind))
