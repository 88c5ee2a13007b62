"""Draws a plan's Gantt chart.

One machine gets a lane a job, with its windows, its run and its lateness. Several machines, or one
with changeovers, get a lane a machine.
"""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from tardy_core.planning.limits import check_chart
from tardy_core.planning.output.gantt import Look, gantt
from tardy_core.planning.output.report import headline
from tardy_core.planning.plan import ON_TIME, Plan
from tardy_core.planning.values.calendar import WorkingTime

LOOKS = {
    "window": Look("#cfe3f3"),
    "lateness": Look("#e8a87c", width=0.12),
    "on time": Look("#0072b2"),
    "late": Look("#d55e00"),
    "downtime": Look("rgba(60, 60, 60, 0.35)"),
    "closed": Look("rgba(120, 120, 120, 0.12)"),
}
MACHINE_LOOKS = {
    "on time": LOOKS["on time"]._replace(outline="rgba(255, 255, 255, 0.6)"),
    "late": LOOKS["late"]._replace(outline="rgba(255, 255, 255, 0.6)"),
    "set-up": Look("#e6b800", width=0.4),
    "closed": Look("#ececec", width=0.9),
    "downtime": Look("#555555", width=0.9),
}
MOST_PAUSES = 5_000
"""With more bands than this, only the downtime is drawn, and not the calendar's pauses."""
_MARGIN_DIVISOR = 4
"""The axis goes on past the last job by the schedule's span divided by this."""


def chart(plan: Plan) -> go.Figure:
    """The chart; far-off due dates are cut short, lest they squeeze the schedule into a corner."""
    check_chart(len(plan.jobs))
    by_machine = len(plan.jobs.machines) > 1 or plan.jobs.has_changeovers
    clock, bars = plan.jobs.orders.clock, _machine_bars(plan) if by_machine else _job_bars(plan)
    last_end = pl.col("end").filter(pl.col("kind") != "window").max()
    first, last = bars.select(pl.min("start"), last_end).row(0)
    first, last = first or 0, last or bars.select(pl.max("end")).item() or 0
    last += 0 if by_machine else (last - first) // _MARGIN_DIVISOR

    def on_axis(rows: pl.DataFrame) -> pl.DataFrame:
        cut = rows.select(pl.col("start", "end").clip(first, last))
        return rows.with_columns(clock.axis(edge).alias(edge.name) for edge in cut)

    bands = _bands(plan).filter(pl.col("end") > first, pl.col("start") < last)
    bands = bands.filter((pl.col("kind") == "downtime") | (pl.len() <= MOST_PAUSES))
    if not by_machine:
        return gantt(on_axis(bars), headline(plan), LOOKS, on_axis(bands))
    machines = plan.jobs.machines
    hover = pl.format(
        "{}\nfrom {}\nto {}", "kind", clock.text(bands["start"]), clock.text(bands["end"])
    )
    bands = bands.with_columns(hover=hover, caption=pl.lit("")).sort("kind")
    if "closed" in bands["kind"]:
        bars = _parted_at_pauses(bars, plan.jobs.working.clocks)
    bars = pl.concat([bands, bars], how="diagonal")
    bars = bars.with_columns(lane=machines.named(bars["machine"]))
    return gantt(on_axis(bars), headline(plan), MACHINE_LOOKS, lanes=machines.names or ["1"])


def _runs(plan: Plan) -> pl.DataFrame:
    """The jobs that run, in that order, each with its `hover` text."""
    clock = plan.jobs.orders.clock
    runs = plan.rows.drop_nulls("start").sort("start", "due", maintain_order=True)
    late_by = "\nlate by " + clock.lengths((runs["end"] - runs["due"]).set(~runs["tardy"], None))
    times = *map(clock.text, runs["start", "end"]), clock.deadlines(runs["due"]).fill_null("–")
    hover = "{}: {}\nstart {}\nend {}\ndue {}{}"
    return runs.with_columns(
        hover=pl.format(hover, "name", "outcome", *times, late_by.fill_null(""))
    )


def _job_bars(plan: Plan) -> pl.DataFrame:
    clock, runs = plan.jobs.orders.clock, _runs(plan)
    rows = plan.rows.sort("start", "due", nulls_last=True, maintain_order=True)
    windows = rows.select("job").join(plan.jobs.windows, on="job", maintain_order="left")
    windows = windows.filter(piece=0).drop_nulls("due")
    opens = pl.format(
        "{}\nready {}\ndue {}",
        "name",
        clock.text(windows["release"]),
        clock.deadlines(windows["due"]),
    )
    bars = _of_kinds(
        {
            "window": windows.select(
                "name", start=pl.min_horizontal("release", "due"), end="due", hover=opens
            ),
            "lateness": runs.filter("tardy").select("name", start="due", end="end", hover="hover"),
            "on time": runs.filter(tardy=False).select("name", "start", "end", "hover"),
            "late": runs.filter(tardy=True).select("name", "start", "end", "hover"),
        }
    )
    return bars.rename({"name": "lane"})


def _machine_bars(plan: Plan) -> pl.DataFrame:
    orders, runs = plan.jobs.orders, _runs(plan)
    bars = runs.select("machine", "start", "end", "hover", caption="name")
    on_time = runs["outcome"] == ON_TIME
    kinds = {"on time": bars.filter(on_time), "late": bars.filter(~on_time)}
    if plan.jobs.has_changeovers:
        runs, clock = runs.filter(pl.col("setup") > 0), orders.clock
        times = clock.lengths(runs["setup"]), *map(clock.text, runs["setup_start", "setup_end"])
        hover = pl.format("set-up for {}: {}\nstart {}\nend {}", "name", *times)
        kinds["set-up"] = runs.select(
            "machine", start="setup_start", end="setup_end", hover=hover, caption=pl.lit("")
        )
    return _of_kinds(kinds)


def _parted_at_pauses(bars: pl.DataFrame, clocks: Sequence[WorkingTime]) -> pl.DataFrame:
    """A bar for each working period that a job or a set-up runs in."""
    parts = [bars.filter(pl.col("start") == pl.col("end"))]
    for (machine,), own in bars.filter(pl.col("start") < pl.col("end")).group_by("machine"):
        clock = clocks[machine % len(clocks)]
        first = pl.Series(np.searchsorted(clock.closing, own["start"], side="right"))
        last = pl.Series(np.searchsorted(clock.opening, own["end"], side="left"))
        own = own.with_columns(period=pl.int_ranges(first, last)).explode("period")
        opening, closing = (
            pl.Series(edge[own["period"]]) for edge in (clock.opening, clock.closing)
        )
        parts.append(own.with_columns(pl.col("start", "end").clip(opening, closing)).drop("period"))
    return pl.concat(parts).sort(
        pl.col("kind").cast(pl.Enum(list(MACHINE_LOOKS))), "machine", "start"
    )


def _bands(plan: Plan) -> pl.DataFrame:
    """Each machine's downtime and closed hours."""
    clocks, closed = plan.jobs.working.clocks, [np.empty((0, 3), np.int64)]
    for machine in range(len(plan.jobs.machines)) if clocks else ():
        own = clocks[machine % len(clocks)]
        start, end = (
            np.r_[min(plan.jobs.orders.start, own.opening[0]), own.closing[:-1]],
            own.opening,
        )
        closed.append(np.c_[np.full_like(end, machine), start, end][start < end])
    downtime = pl.concat([plan.jobs.orders.shop.downtime, plan.jobs.orders.shop.pauses])
    closed_hours = pl.DataFrame(np.concatenate(closed), downtime.schema, orient="row")
    return _of_kinds({"downtime": downtime, "closed": closed_hours})


def _of_kinds(kinds: dict[str, pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(each.with_columns(kind=pl.lit(kind)) for kind, each in kinds.items())
