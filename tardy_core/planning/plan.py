"""Solves a table's jobs, and gives each its times on the clock and its outcome.

A late job is *impossible* if no schedule has room for it, and *crowded out* if others have it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import ClashError
from tardy_core.model.checker import check
from tardy_core.model.instance import Instance
from tardy_core.model.result import Result, Status
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.tables.table import printable
from tardy_core.solving import solve

Solver = Callable[[Instance], Result]

ON_TIME = "on time"
CROWDED_OUT = "crowded out"
IMPOSSIBLE = "impossible"
PINNED_LATE = "pinned late"


@dataclass(frozen=True)
class Insistence:
    """What `insist` finds: the cost of having a job on time. With no `cost`, `clash` says why."""

    job: str
    cost: Decimal | None = None
    """The rise in late weight."""
    proven: bool = True
    """Whether the plans with and without the job are both optimal, so that the cost is exact."""
    late: tuple[str, ...] = ()
    on_time: tuple[str, ...] = ()
    """The other jobs that would become `late`, and that would be `on_time` in turn."""
    clash: str | None = None


@dataclass(frozen=True)
class Plan:
    """A checked schedule. With `drop_late`, late jobs that are not pinned are given no start."""

    jobs: Jobs
    result: Result
    drop_late: bool = False
    why: pl.DataFrame | None = None
    """What `explain` found: a row for each late job."""
    what_if: Insistence | None = None
    """What insisting on a job would cost, if that was asked."""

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
        rows = self.jobs.timed(self.result.window, self.result.start)
        possible = np.zeros(len(self.jobs), np.bool_)
        possible[self.jobs.instance.windows.job[has_room(self.jobs)]] = True
        outcome = (
            pl.when(~pl.col("tardy"))
            .then(pl.lit(ON_TIME))
            .when(pl.col("pin").is_not_null())
            .then(pl.lit(PINNED_LATE))
            .when(pl.Series(possible))
            .then(pl.lit(CROWDED_OUT))
            .otherwise(pl.lit(IMPOSSIBLE))
        )
        kept = ~pl.col("tardy") | pl.col("pin").is_not_null() | (not self.drop_late)
        return rows.with_columns(pl.when(kept).then(pl.col("start", "end")), outcome=outcome)


def make_plan(jobs: Jobs, solver: Solver = solve, *, drop_late: bool = False) -> Plan:
    """Solve the jobs, and check the schedule.

    Args:
        jobs: What `read_jobs` gave.
        solver: Solves `jobs.instance`; `partial(solve, time_limit=5)` sets an option.
        drop_late: Give late jobs no start, unless they are pinned.

    Raises:
        ClashError: Names a minimal set of required jobs that cannot all be on time.
    """
    for job in jobs.pinned_late.filter("required")["job"]:
        raise _with_names(jobs, ClashError([job]))
    try:
        return Plan(jobs, solver(jobs.instance), drop_late)
    except ClashError as clash:
        raise _with_names(jobs, clash) from None


def display_names(jobs: Jobs) -> pl.Series:
    """What to call each job, and then each period of downtime, in a sentence."""
    start, end = (jobs.orders.clock.text(pl.Series(edge)) for edge in jobs.orders.downtime)
    rows = jobs.windows.head(len(jobs))
    pin = (" (pinned to " + jobs.orders.clock.text(rows["pin"]) + ")").fill_null("")
    named = rows.select(printable(pl.col("name"))).to_series() + pin
    return pl.concat([named, "the downtime from " + start + " to " + end])


def _with_names(jobs: Jobs, clash: ClashError) -> ClashError:
    names = display_names(jobs)[[*clash.jobs, *(len(jobs) + row for row in clash.downtime)]]
    message = (
        f"these required jobs cannot all be on time, though any fewer could: {', '.join(names)}"
    )
    if len(names) == 1:
        message = f"{names[0]} is required, but cannot be on time in any schedule"
    return ClashError(clash.jobs, message, clash.downtime)


def has_room(jobs: Jobs) -> Flags:
    """Which windows could hold their job if there were only the downtime and the pinned jobs."""
    instance = jobs.instance
    pins = np.c_[instance.release, instance.due][jobs.pinned & (instance.duration > 0)]
    start, end = np.sort(np.r_[pins, instance.downtime[:, 1:]].T)
    _, release, duration, due = instance.windows
    fits: Flags = release + duration <= due
    ahead = np.searchsorted(end, release, side="right")
    waiting = np.flatnonzero(fits & (duration > 0) & (ahead < len(start)))
    waiting = waiting[release[waiting] + duration[waiting] > start[ahead[waiting]]]
    idle = np.r_[start[1:] - end[:-1], np.iinfo(np.int64).max]
    slot = _first_at_least(idle, ahead[waiting], duration[waiting])
    fits[waiting] = end[slot] + duration[waiting] <= due[waiting]
    return fits


def _first_at_least(values: Ints, first: Ints, needed: Ints) -> Ints:
    """For each need, the next position from `first` whose value meets it; the last meets all.

    A sparse table of maxima answers each in O(log n).
    """
    widest = [values]  # At level k, the largest of the 2^k values from each position on.
    while (step := 2 ** (len(widest) - 1)) < len(values):
        widest.append(np.maximum(widest[-1], np.r_[widest[-1][step:], values[-1:].repeat(step)]))
    for level in reversed(range(len(widest))):
        first = first + 2**level * (widest[level][first] < needed)
    return first
