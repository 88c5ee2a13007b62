"""A stored schedule with a lane a machine, for an instance that is not plain."""

import numpy as np
import plotly.graph_objects as go
import polars as pl
import pyarrow as pa

from dashboards.style import escaped, titled
from tardy_core.arrays import Ints
from tardy_core.model.instance import Instance
from tardy_core.planning.output.chart import MACHINE_LOOKS
from tardy_core.planning.output.gantt import gantt
from tardy_core.planning.sequences import machines_of


def shop_chart(rows: pa.Table, instance: Instance, who: str) -> go.Figure:
    """One schedule's jobs, set-ups and downtime, titled by `who` made it.

    Each row is a job, in order of `start`. The axis runs from `first` to `horizon`.
    """
    jobs = pl.DataFrame(rows).with_columns(end=pl.col("start") + pl.col("duration"))
    hover = "job {}, weight {}\nready {}, due {}\nruns {} to {}"
    runs = jobs.with_columns(
        kind=pl.when("tardy").then(pl.lit("late")).otherwise(pl.lit("on time")),
        hover=pl.format(hover, "job", "weight", "release", "due", "start", "end"),
        caption=pl.col("job").cast(pl.String),
    ).sort("tardy")
    pauses = (
        pl.DataFrame(periods, ["machine", "start", "end"], orient="row").with_columns(
            kind=pl.lit(kind),
            hover=pl.format(kind + "\n{} to {}", "start", "end"),
            caption=pl.lit(""),
        )
        for kind, periods in (("set-up", _set_ups(instance, jobs)), ("downtime", instance.downtime))
    )
    bars = pl.concat([runs, *pauses], how="diagonal_relaxed")
    lanes = [f"machine {number}" for number in range(instance.machines)]
    bars = bars.with_columns(lane=pl.format("machine {}", "machine"))
    figure = gantt(bars, "", MACHINE_LOOKS, lanes=lanes)
    figure.update_xaxes(title_text="time", range=jobs.select("first", "horizon").row(0))
    late = jobs.filter("tardy")
    title = f"{escaped(who)}: {len(late):,} of {len(jobs):,} jobs late"
    subtitle = f"One instance, a lane a machine. The late weight is {late['weight'].sum():,}."
    return titled(figure, title, subtitle)


def _set_ups(instance: Instance, jobs: pl.DataFrame) -> Ints:
    """Rows (machine, start, end), each as late as it can be."""
    periods = []
    for machine in machines_of(instance):
        own = jobs.filter(pl.col("duration") > 0, machine=machine.index)
        length, start = machine.set_up(instance.family[own["job"]], own["start"].to_numpy())
        periods.append(np.c_[np.full_like(start, machine.index), start, start + length][length > 0])
    return np.concatenate(periods)
