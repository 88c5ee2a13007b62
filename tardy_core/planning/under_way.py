"""Pins the jobs that are running, and lets the downtime that they meet pause them."""

from dataclasses import replace

import numpy as np
import polars as pl

from tardy_core.planning.output.wording import listed
from tardy_core.planning.values.orders import Orders
from tardy_core.planning.working_times import working_times

_STARTED, _REMAINING, _MACHINE = pl.col("started"), pl.col("remaining"), pl.col("machine")
_PIN = pl.col("pin")


def with_running_jobs(orders: Orders, previous: pl.DataFrame | None) -> Orders:
    """The orders with what is left of each job as its duration, and the `running` ones pinned.

    A job has begun if it has an actual start or less time left than it takes, or if its status and
    the previous plan both say so. On each machine one of those is running: by its status if any
    row's says so, and else as the last to start. The others wait for their turn.
    """
    rows, count = orders.rows.with_columns(running=False), len(orders.shop.machines)
    in_progress, pinned_since = pl.col("in_progress"), pl.when(orders.start > _PIN).then(_PIN)
    reported = in_progress & _REMAINING.is_not_null()
    if previous is not None:
        was_to_run = previous.filter(pl.col("start") < orders.start)["name"].implode()
        reported |= in_progress & pl.col("name").is_in(was_to_run)
    released = (pl.col("own_release") <= orders.start).fill_null(True)
    part_done = ((pl.col("duration") > _REMAINING) | reported) & released
    begun = (_STARTED.is_not_null() | part_done) & (_PIN.is_null() | (orders.start > _PIN))
    rows = rows.with_columns(begun=(begun & _REMAINING.ne_missing(0)).fill_null(False))
    left = pl.coalesce(_REMAINING, "duration").alias("duration")
    if not rows["begun"].any():
        return replace(orders, rows=rows.drop("begun").with_columns(left))
    rows = rows.with_columns(
        started=pl.coalesce(_STARTED, pl.when("begun").then(pinned_since)),
        where=pl.coalesce("pin_machine", _MACHINE),
    )
    if previous is not None and count > 1:
        planned = pl.col("name").replace_strict(previous["name"], previous["machine"], default=None)
        allowed = pl.col("where").list.contains(planned).fill_null(True) & planned.is_not_null()
        rows = rows.with_columns(
            where=pl.when(allowed).then(pl.concat_list(planned)).otherwise("where")
        )
    may_run = (
        pl.col("begun")
        & (in_progress | ~in_progress.any().over("where"))
        & in_progress.is_not_null()
    )
    rows = rows.with_columns(running=may_run.fill_null(False))
    latest = _STARTED.fill_null(np.iinfo(np.int64).min).rank("max", descending=True)
    room = pl.col("where").list.len().fill_null(count)
    rows = rows.with_columns(running=pl.col("running") & (latest.over("where", "running") <= room))
    since = pl.when(_REMAINING.is_null()).then(_STARTED)
    pin = pl.coalesce(since, pl.max_horizontal(_STARTED, orders.start))
    rows = rows.with_columns(
        left,
        pin=pl.when("running").then(pin).when(~pl.col("begun")).then(_PIN),
        pin_machine=pl.when("running").then("where").otherwise("pin_machine"),
        own_release=pl.when(~pl.col("running")).then("own_release"),
    )
    waiting, notes = rows.filter("begun", ~pl.col("running"))["name"], orders.notes
    if len(waiting):
        notes += (f"Begun, but not taken to be running, so free to move: {listed(waiting)}.",)
    return replace(orders, rows=rows.drop("begun", "where"), notes=notes)


def with_pauses(orders: Orders, calendar: str | None) -> Orders:
    """The orders with the downtime that a job under way meets among the shop's pauses."""
    shop = orders.shop
    known = pl.coalesce("pin_machine", "machine", pl.lit(list(range(len(shop.machines)))))
    begun = orders.rows.filter(pl.col("running") | (pl.col("pin") < orders.start))
    begun = begun.with_columns(machine=known).filter(_MACHINE.list.len() == 1).explode("machine")
    if begun.is_empty() or shop.downtime.is_empty():
        return orders
    paused = shop._replace(
        downtime=shop.downtime.clear(), pauses=pl.concat([shop.pauses, shop.downtime])
    )
    working = working_times(replace(orders, shop=paused), calendar)
    pin, duration, machine = begun["pin", "duration", "machine"].to_numpy().T
    ends = working.ending(working.elapsed(pin, machine) + duration, machine)
    spans = begun.select("machine", "pin", until=pl.Series(ends))
    met = shop.downtime.join(spans, "machine").filter(
        pl.col("start") < pl.col("until"), pl.col("end") > pl.col("pin")
    )
    met = met.select(shop.downtime.columns).unique(maintain_order=True)
    downtime = shop.downtime.join(met, met.columns, "anti", maintain_order="left")
    return replace(
        orders, shop=shop._replace(downtime=downtime, pauses=pl.concat([shop.pauses, met]))
    )
