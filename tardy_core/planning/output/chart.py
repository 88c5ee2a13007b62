"""Draws a plan's Gantt chart: a lane a job, with its windows, its run and its lateness."""

import plotly.graph_objects as go
import polars as pl

from tardy_core.planning.limits import check_chart
from tardy_core.planning.output.gantt import Look, gantt
from tardy_core.planning.output.report import headline
from tardy_core.planning.plan import Plan

LOOKS = {
    "window": Look("#cfe3f3"),
    "lateness": Look("#e8a87c", width=0.12),
    "on time": Look("#0072b2"),
    "late": Look("#d55e00"),
    "downtime": Look("rgba(60, 60, 60, 0.35)"),
    "closed": Look("rgba(120, 120, 120, 0.12)"),
}
_MOST_PAUSES = 5_000
"""With more bands than this, only the downtime is drawn, and not the calendar's pauses."""
_MARGIN_DIVISOR = 4
"""The axis goes on past the last job by the schedule's span divided by this."""


def chart(plan: Plan) -> go.Figure:
    """The chart; far-off due dates are cut short, lest they squeeze the schedule into a corner."""
    check_chart(len(plan.jobs))
    clock, bars = plan.jobs.orders.clock, _bars(plan)
    last_end = pl.col("end").filter(pl.col("kind") != "window").max()
    first, last = bars.select(pl.min("start"), last_end).row(0)
    first, last = first or 0, last or bars.select(pl.max("end")).item() or 0
    last += (last - first) // _MARGIN_DIVISOR

    def on_axis(rows: pl.DataFrame) -> pl.DataFrame:
        cut = rows.select(pl.col("start", "end").clip(first, last))
        return rows.with_columns(clock.axis(edge).alias(edge.name) for edge in cut)

    bands = _bands(plan).filter(pl.col("end") > first, pl.col("start") < last)
    bands = bands.filter((pl.col("kind") == "downtime") | (pl.len() <= _MOST_PAUSES))
    return gantt(on_axis(bars), headline(plan), LOOKS, on_axis(bands))


def _bars(plan: Plan) -> pl.DataFrame:
    clock = plan.jobs.orders.clock
    rows = plan.rows.sort("start", "due", nulls_last=True, maintain_order=True)
    windows = rows.select("job").join(plan.jobs.windows, on="job", maintain_order="left")
    opens = pl.format(
        "{}\nready {}\ndue {}", "name", clock.text(windows["release"]), clock.text(windows["due"])
    )
    runs = rows.drop_nulls("start")
    late_by = "\nlate by " + clock.lengths((runs["end"] - runs["due"]).set(~runs["tardy"], None))
    times = (clock.text(runs[edge]) for edge in ("start", "end", "due"))
    hover = "{}: {}\nstart {}\nend {}\ndue {}{}"
    runs = runs.with_columns(
        label=pl.format(hover, "name", "outcome", *times, late_by.fill_null(""))
    )
    kinds = {
        "window": windows.select(
            "name", start=pl.min_horizontal("release", "due"), end="due", label=opens
        ),
        "lateness": runs.filter("tardy").select("name", start="due", end="end", label="label"),
        "on time": runs.filter(tardy=False).select("name", "start", "end", "label"),
        "late": runs.filter(tardy=True).select("name", "start", "end", "label"),
    }
    bars = pl.concat(each.with_columns(kind=pl.lit(kind)) for kind, each in kinds.items())
    return bars.rename({"name": "lane"})


def _bands(plan: Plan) -> pl.DataFrame:
    working, kinds = plan.jobs.working, {"downtime": plan.jobs.orders.downtime}
    if working:
        kinds["closed"] = (working.closing[:-1], working.opening[1:])
    return pl.concat(
        pl.DataFrame({"start": start, "end": end}).with_columns(kind=pl.lit(kind))
        for kind, (start, end) in kinds.items()
    )
