"""Solves a flow shop, and gives the order and the operations under the user's names."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core import flowshop
from tardy_core.arrays import Ints
from tardy_core.model.result import Status
from tardy_core.planning.flowshop.shop import Shop
from tardy_core.planning.plan import CROWDED_OUT, IMPOSSIBLE, ON_TIME, OVERDUE, weighted_time


@dataclass(frozen=True)
class ShopPlan:
    """A checked schedule. Its `result` is in working time, from the plan's start."""

    shop: Shop
    result: flowshop.Result

    def __post_init__(self) -> None:
        flowshop.check(self.shop.times, self.result, **self.shop.arguments)

    @property
    def status(self) -> Status:
        """`optimal` only where both the late weight and the makespan are proven."""
        return self.result.status

    @property
    def objective(self) -> Decimal:
        """The late weight, or with no due dates the `makespan`."""
        return self.shop.objective(self.result.objective)

    @property
    def lower_bound(self) -> Decimal:
        """Proven: no order has a smaller objective."""
        return self.shop.objective(self.result.lower_bound)

    @property
    def makespan(self) -> Decimal:
        """The working time from the plan's start, in the table's unit, or else in seconds."""
        return self.shop.clock.scale.to_number(self.result.makespan)

    @property
    def makespan_bound(self) -> Decimal:
        """Proven: no order with as little late weight has a shorter makespan."""
        return self.shop.clock.scale.to_number(self.result.makespan_bound)

    @property
    def weighted_lateness(self) -> Decimal:
        """The sum of weight times lateness; beside dates, in hours."""
        if (dates := self.shop.dates) is None or not self.shop.has_due_dates:
            return Decimal(0)
        total = (self.jobs["lateness"].cast(pl.Int128) * dates.weight).sum()
        return weighted_time(self.shop.clock, dates.weight_scale, int(total))

    @property
    def order(self) -> pl.Series:
        """The jobs' names, as every machine takes them."""
        return self.shop.names[self.result.order]

    @cached_property
    def on_the_clock(self) -> tuple[Ints, Ints]:
        """`start[job][machine]` and `end[job][machine]`, in ticks of the shop's clock."""
        start, times, dates = self.result.start, self.shop.times, self.shop.dates
        if dates is None:
            return start, start + times
        end = np.maximum(dates.working.ending(start + times), dates.release.to_numpy()[:, None])
        return np.where(times > 0, dates.working.starting(start), end), end

    @cached_property
    def jobs(self) -> pl.DataFrame:
        """A row a job, in the input's order: `job`, and `start` and `end` in ticks.

        With due dates it has `due`, `tardy`, `lateness` and `outcome` too.
        """
        (start, end), shop = self.on_the_clock, self.shop
        rows = pl.DataFrame({"job": shop.names, "start": start[:, 0], "end": end[:, -1]})
        if shop.dates is None or not shop.has_due_dates:
            return rows
        alone = shop.arguments["release"] + shop.times.sum(axis=1)
        outcome = (
            pl.when(~pl.col("tardy"))
            .then(pl.lit(ON_TIME))
            .when(pl.col("due") <= shop.dates.start)
            .then(pl.lit(OVERDUE))
            .when(pl.Series(alone <= shop.arguments["due"]))
            .then(pl.lit(CROWDED_OUT))
            .otherwise(pl.lit(IMPOSSIBLE))
        )
        return rows.with_columns(due=shop.dates.due, tardy=self.result.tardy).with_columns(
            lateness=pl.when("tardy").then(pl.col("end") - pl.col("due")), outcome=outcome
        )

    @cached_property
    def operations(self) -> pl.DataFrame:
        """A row an operation: `position` from 1, `job`, `machine`, and times in ticks."""
        order, (start, end) = self.result.order, self.on_the_clock
        position, machine = np.indices(self.shop.times.shape).reshape(2, -1)
        return pl.DataFrame(
            {
                "position": position + 1,
                "job": self.order[position],
                "machine": self.shop.machines[machine],
                "start": start[order].ravel(),
                "end": end[order].ravel(),
            }
        )

    def by_operation(self, of_jobs: pl.DataFrame) -> pl.DataFrame:
        """Rows that are in the input's order of jobs, beside each of the `operations`."""
        return of_jobs[self.result.order.repeat(len(self.shop.machines))]


def plan_shop(shop: Shop, solver: Callable[..., flowshop.Result] = flowshop.solve) -> ShopPlan:
    """Solve the shop, and check the schedule.

    Args:
        shop: One of those that `read_shops` gave.
        solver: Solves `shop.times`; `partial(flowshop.solve, time_limit=5)` sets an option. With
            releases or due dates it is given those too, and the jobs in an order that does not
            depend on the rows'.
    """
    if not (arguments := shop.arguments):
        return ShopPlan(shop, solver(shop.times))
    keys = shop.names.rank("dense").to_numpy(), *shop.times.T, *arguments.values()
    jobs = np.lexsort(keys)
    result = solver(shop.times[jobs], **{name: each[jobs] for name, each in arguments.items()})
    back = np.argsort(jobs)
    order, start, tardy = jobs[result.order], result.start[back], result.tardy[back]
    return ShopPlan(shop, replace(result, order=order, start=start, tardy=tardy))
