"""Turns a table into an `Instance`. Every step is exact, so a proof for one holds for the other.

A calendar changes a machine's clock to working time. A pinned job is a required job whose window is
just as long as it is.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import InputError
from tardy_core.model.features import SHOP_FEATURES
from tardy_core.model.instance import ANY, Instance
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.sources import Source
from tardy_core.planning.values.machines import Machines
from tardy_core.planning.values.orders import Orders, read_orders
from tardy_core.planning.windows import PINNED, TIMES, in_working_time, read_windows
from tardy_core.planning.working_times import WorkingTimes, working_times


@dataclass(frozen=True)
class Jobs:
    """A table, and the `instance` that has its jobs in their order."""

    orders: Orders
    instance: Instance
    windows: pl.DataFrame
    """For each of `instance.windows`, its `row` of the orders and that row's columns."""
    working: WorkingTimes
    """The map between the clock and each machine's time in the instance."""
    twins: pl.DataFrame
    """The `row` for each `machine`, where a row for every machine became one window for any."""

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
    def is_shop(self) -> bool:
        """Whether the instance is more than one machine with no set-ups."""
        return any(feature in SHOP_FEATURES for feature in self.instance.features)

    @property
    def pinned(self) -> Flags:
        """Which jobs have a fixed start."""
        return self.windows["pin"].head(len(self)).is_not_null().to_numpy()

    @cached_property
    def pinned_late(self) -> pl.DataFrame:
        """The jobs whose pins make them late. To the instance they are on time."""
        instance, pinned = self.instance, np.flatnonzero(self.pinned)
        return self.timed(pinned, instance.machine[pinned], instance.release[pinned]).filter(
            "tardy"
        )

    def late_weight(self, objective: int) -> Decimal:
        """An objective of the instance in the table's weights."""
        return self.orders.weight_scale.to_number(objective + int(self.pinned_late["weight"].sum()))

    def on_machines(self, windows: Ints, machine: Ints) -> pl.DataFrame:
        """The `windows` at these positions, each on its `machine`."""
        rows = self.windows[windows].with_columns(machine=machine)
        return rows.update(self.twins, on=["job", "machine", *TIMES]) if len(self.twins) else rows

    def timed(self, windows: Ints, machine: Ints, start: Ints) -> pl.DataFrame:
        """The same, with `start` and `end` on the clock, and `tardy`, for the instance's starts."""
        rows = self.on_machines(windows, machine)
        edges = {
            "start": self.working.starting(start, machine),
            "end": self.working.ending(start + rows["duration"].to_numpy(), machine),
        }
        at_once = pl.when(duration=0).then(pl.coalesce("pin", "release"))
        return rows.with_columns(
            at_once.otherwise(pl.Series(ticks)).alias(edge) for edge, ticks in edges.items()
        ).with_columns(tardy=pl.col("end") > pl.col("due"))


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
    working = working_times(orders, reading.calendar)
    rows, twins = read_windows(orders, working, reading.alternatives)
    own, others = rows.filter("own").sort("job"), rows.filter(~pl.col("own"))
    downtime, states = _machines_at_the_start(orders, own, working)
    try:
        instance = Instance(
            *in_working_time(own, working),
            weight=own["weight"],
            required=own.select(pl.col("required") | PINNED).to_series(),
            alternatives=np.column_stack(
                [others["job"], *in_working_time(others, working), others["machine"]]
            ),
            machines=len(orders.shop.machines),
            machine=own["machine"],
            family=own["family"],
            setups=orders.shop.setups,
            downtime=downtime,
            initial_state=states,
        )
    except InputError as error:
        raise InputError(f"{orders.table.source}: {error}") from None
    return Jobs(orders, instance, pl.concat([own, others]), working, twins)


def _machines_at_the_start(
    orders: Orders, own: pl.DataFrame, working: WorkingTimes
) -> tuple[Ints, Ints]:
    """The rows of the instance's `downtime` and `initial_state`.

    A job that is pinned before the plan's start decides what its machine is set up for. From its
    end to that start the machine counts as down, so that no set-up is planned in the past.
    """
    shop = orders.shop
    machine, start, end = shop.downtime.to_numpy().T
    downtime = [np.c_[machine, working.elapsed(start, machine), working.elapsed(end, machine)]]
    states = shop.states.drop_nulls("ready")
    if shop.has_setups:
        early = own.filter(pl.col("pin") < orders.start, pl.col("duration") > 0)
        early = early.with_columns(
            pl.col("machine").clip(0), end=in_working_time(early, working)[2]
        )
        machine, end = early.group_by("machine").agg(pl.max("end")).sort("machine").to_numpy().T
        start = working.elapsed(np.full_like(end, orders.start), machine)
        downtime.append(np.c_[machine, end, start][end < start])
        states = states.join(early, "machine", "anti", maintain_order="left")
    elif len(shop.machines) == 1:  # Its windows begin when it is free.
        states = states.clear()
    else:
        states = shop.states.drop_nulls("free").with_columns(ready="free", family=pl.lit(ANY))
    machine, family, ready = states.select("machine", "family", "ready").to_numpy().T
    return np.concatenate(downtime), np.c_[machine, family, working.elapsed(ready, machine)]
