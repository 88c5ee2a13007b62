"""A solved table: the schedule on the user's clock, under the user's names."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core.checker import check
from tardy_core.errors import ClashError
from tardy_core.instance import Instance
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.room import has_room
from tardy_core.planning.table import printable
from tardy_core.result import Result, Status
from tardy_core.solving import solve

Solver = Callable[[Instance], Result]

ON_TIME, CROWDED_OUT, IMPOSSIBLE, PINNED_LATE = (
    "on time",
    "crowded out",
    "impossible",
    "pinned late",
)


@dataclass(frozen=True)
class Plan:
    """A checked schedule. With `drop_late`, late jobs that are not pinned are given no start."""

    jobs: Jobs
    result: Result
    drop_late: bool = False
    why: pl.DataFrame | None = None
    """What `explain` found: a row for each late job."""

    def __post_init__(self) -> None:
        check(self.jobs.instance, self.result)

    @property
    def status(self) -> Status:
        """`optimal` only where no schedule can have less late weight."""
        return self.result.status

    @property
    def objective(self) -> Decimal:
        """The weight of the late jobs."""
        return self.jobs.late_weight(self.result.objective)

    @property
    def lower_bound(self) -> Decimal:
        """Proven: no schedule has less late weight."""
        return self.jobs.late_weight(self.result.lower_bound)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The window that each job runs in, `start` and `end` in ticks, `tardy` and `outcome`."""
        rows = self.jobs.timed(self.result.window[: len(self.jobs)], self.result.start)
        possible = np.zeros(len(self.jobs.instance), np.bool_)
        possible[self.jobs.instance.windows.job[has_room(self.jobs)]] = True
        outcome = (
            pl.when(~pl.col("tardy"))
            .then(pl.lit(ON_TIME))
            .when(pl.col("pin").is_not_null())
            .then(pl.lit(PINNED_LATE))
            .when(pl.Series(possible[: len(self.jobs)]))
            .then(pl.lit(CROWDED_OUT))
            .otherwise(pl.lit(IMPOSSIBLE))
        )
        kept = ~pl.col("tardy") | pl.col("pin").is_not_null() | (not self.drop_late)
        return rows.with_columns(pl.when(kept).then(pl.col("start", "end")), outcome=outcome)


def make_plan(jobs: Jobs, solver: Solver = solve, *, drop_late: bool = False) -> Plan:
    """Solve the jobs. A `ClashError` names a minimal set of those that cannot all be on time."""
    for job in jobs.pinned_late.filter("required")["job"]:
        raise ClashError([job], clash_message(jobs, [job]))
    try:
        return Plan(jobs, solver(jobs.instance), drop_late)
    except ClashError as clash:
        raise ClashError(clash.jobs, clash_message(jobs, clash.jobs)) from None


def labels(jobs: Jobs) -> pl.Series:
    """What to call each of the instance's jobs in a sentence."""
    start, end = (jobs.orders.clock.text(pl.Series(edge)) for edge in jobs.orders.downtime)
    rows = jobs.windows.head(len(jobs))
    pin = (" (pinned to " + jobs.orders.clock.text(rows["pin"]) + ")").fill_null("")
    named = rows.select(printable(pl.col("name"))).to_series() + pin
    return pl.concat([named, "the downtime from " + start + " to " + end])


def clash_message(jobs: Jobs, clashing: Iterable[int]) -> str:
    """The sentence that names jobs which cannot all be on time."""
    names = labels(jobs)[list(clashing)]
    if len(names) == 1:
        return f"{names[0]} is required, but cannot be on time in any schedule"
    return f"these required jobs cannot all be on time, though any fewer could: {', '.join(names)}"
