"""Draws a flow shop's Gantt chart: a lane a machine, and one colour for a job's operations.

With due dates, the colour says whether the job is on time.
"""

import plotly.graph_objects as go
import polars as pl

from tardy_core.planning.flowshop.plan import ShopPlan
from tardy_core.planning.flowshop.report import headline
from tardy_core.planning.limits import check_chart
from tardy_core.planning.output.chart import LOOKS, MACHINE_LOOKS, MOST_PAUSES
from tardy_core.planning.output.gantt import gantt

_COLOURS = 10
"""Jobs' colours recur after so many positions."""
_LOOKS = MACHINE_LOOKS | {"closed": LOOKS["closed"]}


def chart(plan: ShopPlan) -> go.Figure:
    """The chart. Colours recur, so each bar bears its job's name."""
    check_chart(plan.shop.times.size, "operations")
    clock, rows = plan.shop.clock, plan.operations
    start, end = rows["start"], rows["end"]
    bars = rows.select(
        lane="machine",
        start=clock.axis(start),
        end=clock.axis(end),
        kind=((pl.col("position") - 1) % _COLOURS).cast(pl.String),
        caption=pl.col("job").cast(pl.String),
        hover=pl.format(
            "{} on {}\nstart {}\nend {}", "job", "machine", clock.text(start), clock.text(end)
        ),
    )
    makespan = f"makespan {plan.shop.amount(plan.result.makespan)}"
    if not plan.shop.has_due_dates:
        return gantt(bars, f"{headline(plan)}: {makespan}", bands=_closed(plan))
    jobs = plan.by_operation(plan.jobs)
    due = "\ndue " + clock.deadlines(jobs["due"]).fill_null("never")
    late = "\n" + jobs["outcome"] + ", late by " + clock.lengths(jobs["lateness"])
    bars = bars.with_columns(
        kind=jobs["tardy"].replace_strict({True: "late", False: "on time"}, return_dtype=pl.String),
        hover=bars["hover"] + due + late.fill_null(""),
    )
    return gantt(bars, f"{headline(plan)}; {makespan}", _LOOKS, _closed(plan))


def _closed(plan: ShopPlan) -> pl.DataFrame | None:
    """The closed hours that lie within the schedule."""
    if (dates := plan.shop.dates) is None:
        return None
    pauses = pl.DataFrame({"start": dates.working.closing[:-1], "end": dates.working.opening[1:]})
    first, last = plan.jobs.select(pl.min("start"), pl.max("end")).row(0)
    pauses = pauses.filter(pl.col("start") >= first, pl.col("end") <= last)
    if len(pauses) > MOST_PAUSES:
        return None
    edges = {edge.name: plan.shop.clock.axis(edge) for edge in pauses}
    return pl.DataFrame(edges).with_columns(kind=pl.lit("closed"))
