"""Turns a table into an `Instance`. Every step is exact, so a proof for one holds for the other.

A calendar changes the clock to working time. A pinned job is a required job whose window is just
as long as it is. Downtime counts as working time even outside working hours, so that it takes up
room there, and no job can pause across it.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints, merged
from tardy_core.errors import InputError
from tardy_core.model.instance import Instance
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.sources import Source
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.calendar import Calendar, WorkingTime
from tardy_core.planning.values.clocks import DateClock
from tardy_core.planning.values.orders import Orders, read_orders

_PINNED = pl.col("pin").is_not_null()


@dataclass(frozen=True)
class Jobs:
    """A table, and the `instance` that has its jobs in their order."""

    orders: Orders
    instance: Instance
    windows: pl.DataFrame
    """For each of `instance.windows`, its `row` of the orders and that row's columns."""
    working: WorkingTime | None
    """The map between the clock and the instance's time; None where there is no calendar."""

    def __len__(self) -> int:
        return len(self.instance)

    @property
    def names(self) -> pl.Series:
        """The name of each job."""
        return self.windows["name"].head(len(self))

    @property
    def pinned(self) -> Flags:
        """Which jobs have a fixed start."""
        return self.windows["pin"].head(len(self)).is_not_null().to_numpy()

    @cached_property
    def pinned_late(self) -> pl.DataFrame:
        """The jobs whose pins make them late. To the instance they are on time."""
        return self.timed(np.flatnonzero(self.pinned), self.instance.release).filter("tardy")

    def late_weight(self, objective: int) -> Decimal:
        """An objective of the instance in the table's weights."""
        return self.orders.weight_scale.to_number(objective + int(self.pinned_late["weight"].sum()))

    def timed(self, windows: Ints, start: Ints) -> pl.DataFrame:
        """The `windows` at these positions, with `start` and `end` on the clock, and `tardy`.

        `start` has each job's start in the instance's time.
        """
        rows = self.windows[windows]
        begin, duration = start[rows["job"].to_numpy()], rows["duration"].to_numpy()
        instant, at_once = pl.col("duration") == 0, pl.coalesce("pin", "release")
        return rows.with_columns(
            start=pl.when(instant).then(at_once).otherwise(self.starting(begin)),
            end=pl.when(instant).then(at_once).otherwise(self.ending(begin + duration)),
        ).with_columns(tardy=pl.col("end") > pl.col("due"))

    def starting(self, work: Ints) -> pl.Series:
        """The ticks on the clock at which work begins, for these times of the instance."""
        return pl.Series(self.working.starting(work) if self.working else work)

    def ending(self, work: Ints) -> pl.Series:
        """The ticks on the clock at which work ends, for these times of the instance."""
        return pl.Series(self.working.ending(work) if self.working else work)


def read_jobs(source: Source, reading: Reading | None = None, now: datetime | None = None) -> Jobs:
    """Read a table of jobs as an instance.

    Args:
        source: A path, an `Upload`, or a pandas or Polars frame.
        reading: The options for what the table does not show by itself.
        now: Stands in for the present, where the table leaves open when the machine is free.

    Raises:
        InputError: At the first thing that is wrong or unclear.
    """
    reading = reading or Reading()
    orders = read_orders(source, reading, now or datetime.now(UTC))
    working = _working_time(orders, Calendar.parse(reading.calendar)) if reading.calendar else None
    _check_pins(orders, working)
    rows = _grouped(orders, reading.alternatives)
    own, others = rows.filter("own").sort("job"), rows.filter(~pl.col("own"))
    start, end = (working.elapsed(edge) if working else edge for edge in orders.downtime)
    try:
        instance = Instance(
            *_window(own, working),
            weight=own["weight"],
            required=own.select(pl.col("required") | _PINNED).to_series(),
            alternatives=np.column_stack([others["job"], *_window(others, working)]),
            downtime=np.column_stack([np.zeros_like(start), start, end]),
        )
    except InputError as error:
        raise InputError(f"{orders.table.source}: {error}") from None
    return Jobs(orders, instance, pl.concat([own, others]), working)


def _grouped(orders: Orders, alternatives: bool) -> pl.DataFrame:
    """The rows, each with its `job`. A job's `own` row is the one in which it could end first."""
    rows = orders.rows.with_row_index("row")
    repeated = ~rows["name"].is_first_distinct()
    weight = pl.col("weight").fill_null(int(orders.weight_scale.ticks))
    if not repeated.any():
        return rows.with_columns(weight, job="row", own=True)
    if not alternatives:
        orders.column("job").refuse(
            repeated,
            "an earlier row has that name; if the rows are windows for one job, give "
            "--alternatives, and if they are different jobs, give --column job= to number them",
        )
    rows = rows.with_columns(job=pl.col("row").min().over("name").rank("dense") - 1)
    for role, name in (("weight", "weight"), ("pinned", "pin")):
        differs = rows.select(pl.col(name) != pl.col(name).drop_nulls().first().over("job"))
        if role in orders.headers:
            orders.column(role).refuse(differs.to_series(), "another row of this job differs")
    holds_pin = pl.col("pin").is_between("release", pl.col("due") - pl.col("duration"))
    return (
        rows.with_columns(pl.col("weight", "required").max().over("job"))
        .filter(_PINNED | ~_PINNED.any().over("job"))
        .sort("job", ~holds_pin, pl.col("release") + pl.col("duration"), "row")
        .with_columns(weight, own=pl.col("job").is_first_distinct())
        .filter(pl.col("own") | ~_PINNED)
    )


def _window(rows: pl.DataFrame, working: WorkingTime | None) -> tuple[Ints, Ints, Ints]:
    """Release, duration and due in the instance's time."""
    release = rows.select(pl.coalesce("pin", "release")).to_series().to_numpy()
    duration, due = rows["duration"].to_numpy(), rows["due"].to_numpy()
    if working:  # A pause must not hide that a job of no length is released after it is due.
        release, due = working.elapsed(release), working.elapsed(due) - (release > due)
    return release, duration, np.where(rows["pin"].is_null(), due, release + duration)


def _check_pins(orders: Orders, working: WorkingTime | None) -> None:
    pin = orders.rows["pin"]
    if not pin.count():
        return
    table = orders.table
    pins = Column("the pinned start", orders.clock.text(pin), table.source, table.rows)
    too_early = orders.rows.select(
        (pl.col("pin") < pl.col("own_release")).fill_null(False).all().over("name")
    )
    pins.refuse(too_early.to_series(), "that is before the job's release")
    if working:
        ticks = pin.fill_null(pin.min()).to_numpy()
        paused = pl.Series(working.starting(working.elapsed(ticks)) != ticks)
        needs_machine = (orders.rows["duration"] > 0) & pin.is_not_null()
        pins.refuse(paused & needs_machine, "the calendar has no work then")


def _working_time(orders: Orders, calendar: Calendar) -> WorkingTime | None:
    """Enough of the calendar for every due date, and for all the work to follow the last."""
    clock, (down_start, down_end) = orders.clock, orders.downtime
    if orders.rows.is_empty() or not isinstance(clock, DateClock):
        return None
    if not clock.zone.has_rules:
        raise InputError(
            f"{orders.table.source}: the times have differing UTC offsets, so the calendar needs "
            "the zone's name, as in --zone Europe/Berlin"
        )
    per, step = clock.scale.ticks.as_integer_ratio()
    moments = np.concatenate(
        [down_start, down_end, *(orders.rows[c].drop_nulls() for c in ("release", "due", "pin"))]
    )
    work = orders.rows["duration"].cast(pl.Float64).sum()
    first, last, work = (int(ticks) * step // per for ticks in (moments.min(), moments.max(), work))
    opening, closing = (
        edge * per // step for edge in calendar.periods(clock.zone, first, last, work)
    )
    return WorkingTime(*merged(np.r_[opening, down_start], np.r_[closing, down_end]))
