"""Draws a flow shop's Gantt chart: a lane a machine, and one colour for a job's operations."""

import plotly.graph_objects as go
import polars as pl

from tardy_core.planning.flowshop.plan import ShopPlan
from tardy_core.planning.flowshop.report import headline
from tardy_core.planning.limits import check_chart
from tardy_core.planning.output.gantt import gantt

_COLOURS = 10
"""Jobs' colours recur after so many positions."""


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
    return gantt(bars, f"{headline(plan)}: makespan {plan.shop.amount(plan.result.objective)}")
