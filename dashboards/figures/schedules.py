"""A stored schedule as a Gantt chart, drawn so that two for one instance can be compared."""

import plotly.graph_objects as go
import polars as pl
import pyarrow as pa

from dashboards.style import escaped, titled
from tardy_core.planning.output.chart import LOOKS
from tardy_core.planning.output.gantt import gantt

MOST_BARS = 5_000
"""A page with a larger Gantt chart would be slow to draw and to scroll."""


def schedule_chart(rows: pa.Table, start: str, who: str) -> go.Figure:
    """The schedule in the column `start`, titled by `who` made it.

    Each row is a job, with a `start` and a `best_start`. The axis is long enough for either.
    """
    hover = "job {}, weight {}\nready {}, due {}\nruns {} to {}"
    given = pl.DataFrame(rows)
    ends = pl.max_horizontal("start", "best_start") + pl.col("duration")
    horizon = given.select(pl.min("release"), ends.max()).row(0)
    jobs = given.with_columns(start=start, end=pl.col(start) + pl.col("duration"))
    is_late = pl.col("end") > pl.col("due")
    jobs = jobs.with_columns(
        lane=pl.format("job {}", "job"),
        kind=pl.when(is_late).then(pl.lit("late")).otherwise(pl.lit("on time")),
        hover=pl.format(hover, "job", "weight", "release", "due", "start", "end"),
    )
    opens = pl.min_horizontal("release", "due")
    windows = jobs.with_columns(start=opens, end="due", kind=pl.lit("window"))
    late = jobs.filter(kind="late")
    figure = gantt(pl.concat([windows, jobs.filter(kind="on time"), late]), "", LOOKS)
    figure.update_xaxes(title_text="time", range=horizon)
    title = f"{escaped(who)}: {len(late):,} of {len(jobs):,} jobs late"
    subtitle = f"One instance, a lane a job. The late weight is {late['weight'].sum():,}."
    return titled(figure, title, subtitle)
