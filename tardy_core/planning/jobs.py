"""Turns a table into an `Instance`. Every step is exact, so a proof for one holds for the other.

A calendar changes a machine's clock to working time. A pinned job is a required job whose window is
just as long as it is.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import InputError
from tardy_core.model.instance import ANY, Instance
from tardy_core.planning.precedences import arcs_of, pauses_of
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.sources import Source
from tardy_core.planning.under_way import with_pauses, with_running_jobs
from tardy_core.planning.values.machines import Machines
from tardy_core.planning.values.orders import Orders, read_orders
from tardy_core.planning.windows import TIMES, read_windows
from tardy_core.planning.working_times import WorkingTimes, working_times
from tardy_core.planning.working_windows import PINNED, in_pieces, in_working_time

_DUE = pl.col("due")
_HELD = PINNED | pl.col("deadline").is_not_null()
"""The instance requires these jobs to keep times that are not their due dates."""


@dataclass(frozen=True)
class Jobs:
    """A table, and the `instance` that has its jobs in their order."""

    orders: Orders
    instance: Instance
    windows: pl.DataFrame
    """For each of `instance.windows`, its `row` of the orders and that row's columns.

    `overdue` says that all the job's due dates have passed when the plan starts.
    """
    working: WorkingTimes
    """The map between the clock and each machine's time in the instance."""
    twins: pl.DataFrame
    """The `row` for each `machine`, where a row for every machine became one window for any."""
    reading: Reading
    previous: pl.DataFrame | None
    """The earlier plan, as `Previous.jobs` gives it."""

    def __len__(self) -> int:
        return len(self.instance)

    @property
    def names(self) -> pl.Series:
        """The name of each job."""
        return self.windows["name"].head(len(self))

    @property
    def machines(self) -> Machines:
        """The machines' names."""
        return self.orders.shop.machines

    @property
    def has_changeovers(self) -> bool:
        """Whether changeovers were given, even if none takes time."""
        return self.orders.shop.setups is not None

    @property
    def pinned(self) -> Flags:
        """Which jobs have a fixed start."""
        return self.windows["pin"].head(len(self)).is_not_null().to_numpy()

    @cached_property
    def held_late(self) -> pl.DataFrame:
        """The jobs whose pins or deadlines make them late. To the instance they are on time."""
        held = np.flatnonzero(self.windows.head(len(self)).select(_HELD).to_series())
        return self.timed(held, self.instance.machine[held], self.instance.release[held]).filter(
            "tardy"
        )

    def late_weight(self, objective: int) -> Decimal:
        """An objective of the instance in the table's weights."""
        return self.orders.weight_scale.to_number(objective + int(self.held_late["weight"].sum()))

    def on_machines(self, windows: Ints, machine: Ints) -> pl.DataFrame:
        """The `windows` at these positions, each on its `machine`."""
        rows = self.windows[windows].with_columns(machine=machine)
        if self.twins.is_empty():
            return rows
        twins = self.twins.rename({"row": "twin"})
        rows = rows.join(
            twins, ["job", "machine", *TIMES], "left", nulls_equal=True, maintain_order="left"
        )
        return rows.with_columns(row=pl.coalesce("twin", "row")).drop("twin")

    def timed(self, windows: Ints, machine: Ints, start: Ints) -> pl.DataFrame:
        """The same, with `start` and `end` on the clock, and `tardy`, for the instance's starts."""
        rows = self.on_machines(windows, machine)
        edges = {
            "start": self.working.starting(start, machine),
            "end": self.working.ending(start + rows["duration"].to_numpy(), machine),
        }
        waits = pl.col("job").is_in(
            pl.Series(self.instance.after[:, 0]).cast(rows["job"].dtype).implode()
        )
        ready = pl.max_horizontal("release", pl.when(waits).then(pl.Series(edges["end"])))
        at_once = pl.when(duration=0).then(pl.coalesce("pin", ready))
        return rows.with_columns(
            at_once.otherwise(pl.Series(ticks)).alias(edge) for edge, ticks in edges.items()
        ).with_columns(
            start=pl.coalesce(pl.when("running").then("started"), "start"),
            tardy=(pl.col("end") > _DUE).fill_null(False),
        )

    def changed(self, names: pl.Series, **values: Any) -> "Jobs":
        """The jobs if the rows with these `names` had other values; a series has one a name."""
        changes = pl.DataFrame({"name": names}).with_columns(**values)
        rows = self.orders.rows.update(changes, on="name")
        return _laid_out(replace(self.orders, rows=rows), self.reading, self.previous)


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
    rows = orders.rows.with_columns(deadline=pl.lit(None, pl.Int64), frozen=False)
    given = orders.shop.previous
    named = orders.headers.get("job"), orders.shop.machines, rows["name"], orders.step
    previous = given.jobs(*named) if given else None
    orders = with_running_jobs(replace(orders, rows=rows), previous)
    return _laid_out(with_pauses(orders, reading.calendar), reading, previous)


def _laid_out(orders: Orders, reading: Reading, previous: pl.DataFrame | None) -> Jobs:
    working = working_times(orders, reading.calendar)
    rows, twins = read_windows(orders, working, reading.alternatives)
    rows = in_pieces(orders, in_working_time(rows, working), working)
    rows = rows.with_columns(overdue=(orders.start >= _DUE).fill_null(False))
    if not rows["job"].is_sorted() or rows["job"].n_unique() < len(rows):
        rows = rows.with_columns(pl.col("overdue").all().over("job"))
    windows = own_first(rows)
    downtime, states = _machines_at_the_start(orders, windows, working)
    after = arcs_of(orders, windows, working)
    try:
        instance = Instance(
            **job_arguments(windows),
            machines=len(orders.shop.machines),
            setups=orders.shop.setups,
            downtime=downtime,
            initial_state=states,
            after=after,
            pauses=pauses_of(working) if len(after) else None,
        )
    except InputError as error:
        raise InputError(f"{orders.table.source}: {error}") from None
    return Jobs(orders, instance, windows, working, twins, reading, previous)


def own_first(windows: pl.DataFrame) -> pl.DataFrame:
    """The windows as an instance has them: each job's first is its `own`, and the others follow."""
    rows = windows.with_columns(own=pl.col("job").is_first_distinct())
    return pl.concat([rows.filter("own").sort("job"), rows.filter(own=False)])


def job_arguments(windows: pl.DataFrame) -> dict[str, Any]:
    """The arguments of `Instance` that say what the jobs are."""
    own, others = windows.filter("own"), windows.filter(own=False)
    in_time = pl.col("required") & _DUE.is_not_null() & ~pl.col("overdue")
    return {
        "release": own["opens"],
        "duration": own["duration"],
        "due": own["closes"],
        "weight": own["weight"] * own["due"].is_not_null(),
        "required": own.select(in_time | _HELD).to_series(),
        "alternatives": others["job", "opens", "duration", "closes", "machine"]
        .cast(pl.Int64)
        .to_numpy(),
        "machine": own["machine"],
        "family": own["family"],
    }


def _machines_at_the_start(
    orders: Orders, windows: pl.DataFrame, working: WorkingTimes
) -> tuple[Ints, Ints]:
    """The rows of the instance's `downtime` and `initial_state`.

    A job that is under way at the plan's start decides what its machine is set up for. From its
    end to that start the machine counts as down, so that no set-up is planned in the past.
    """
    shop = orders.shop
    machine, start, end = shop.downtime.to_numpy().T
    downtime = [np.c_[machine, working.elapsed(start, machine), working.elapsed(end, machine)]]
    states = shop.states.drop_nulls("ready")
    if shop.has_setups:
        begun = pl.col("running") & (pl.col("pin") == orders.start) | (pl.col("pin") < orders.start)
        early = windows.filter("own", begun, pl.col("duration") > 0).with_columns(
            pl.col("machine").clip(0)
        )
        machine, end = early.group_by("machine").agg(pl.max("closes")).sort("machine").to_numpy().T
        start = working.elapsed(np.full_like(end, orders.start), machine)
        downtime.append(np.c_[machine, end, start][end < start])
        states = states.join(early, "machine", "anti", maintain_order="left")
    elif len(shop.machines) == 1:  # Its windows begin when it is free.
        states = states.clear()
    else:
        states = shop.states.drop_nulls("free").with_columns(ready="free", family=pl.lit(ANY))
    machine, family, ready = states.select("machine", "family", "ready").to_numpy().T
    return np.concatenate(downtime), np.c_[machine, family, working.elapsed(ready, machine)]
