"""A flow shop made ready for the search."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.bounds import johnson_order
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.search.line import Times, ceiling, mirrored, narrowest


class Shop(NamedTuple):
    """Durations in their largest common `unit`, and a first order."""

    times: Ints
    unit: int
    order: Ints
    line: Times
    ceiling: int
    mean_duration: float

    @property
    def beam_work(self) -> int:
        """What a beam over all the jobs costs, for each group of its width."""
        jobs, machines = self.times.shape
        return int(jobs * (jobs // 2 + 30) * (machines + 8))

    @property
    def beam_bytes(self) -> int:
        """The same, in memory."""
        jobs, machines = self.times.shape
        return int(108 * jobs + 192 * machines + 1000)


def shop_of(times: Ints) -> Shop:
    """Some duration must be above 0."""
    unit = int(np.gcd.reduce(times, axis=None))
    times = times // unit
    order = johnson_order(times)
    kind = narrowest(times, makespan(times, order))
    return Shop(times, unit, order, mirrored(times, kind), ceiling(times, kind), times.mean())
