"""Solves a flow shop, and gives the order and the operations under the user's names."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core import flowshop
from tardy_core.arrays import Ints
from tardy_core.model.result import Status
from tardy_core.planning.flowshop.shop import Shop


@dataclass(frozen=True)
class ShopPlan:
    """A checked schedule."""

    shop: Shop
    result: flowshop.Result

    def __post_init__(self) -> None:
        flowshop.check(self.shop.times, self.result)

    @property
    def status(self) -> Status:
        """`optimal` only where no order has a shorter makespan."""
        return self.result.status

    @property
    def objective(self) -> Decimal:
        """The makespan in the table's unit; in seconds if its durations are like 1:30."""
        return self.shop.clock.scale.to_number(self.result.objective)

    @property
    def lower_bound(self) -> Decimal:
        """Proven: no order has a shorter makespan."""
        return self.shop.clock.scale.to_number(self.result.lower_bound)

    @property
    def order(self) -> pl.Series:
        """The jobs' names, as every machine takes them."""
        return self.shop.names[self.result.order]

    @cached_property
    def operations(self) -> pl.DataFrame:
        """A row an operation: `position` from 1, `job`, `machine`, and times in ticks."""
        order = self.result.order
        position, machine = np.indices(self.shop.times.shape).reshape(2, -1)
        start = self.result.start[order]
        return pl.DataFrame(
            {
                "position": position + 1,
                "job": self.order[position],
                "machine": self.shop.machines[machine],
                "start": start.ravel(),
                "end": (start + self.shop.times[order]).ravel(),
            }
        )


def plan_shop(shop: Shop, solver: Callable[[Ints], flowshop.Result] = flowshop.solve) -> ShopPlan:
    """Solve the shop, and check the schedule.

    Args:
        shop: One of those that `read_shops` gave.
        solver: Solves `shop.times`; `partial(flowshop.solve, time_limit=5)` sets an option.
    """
    return ShopPlan(shop, solver(shop.times))
