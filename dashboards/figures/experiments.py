"""The experiments' figures. Those by size are the headline charts, with the seeds pooled."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
import polars as pl
import pyarrow as pa

from dashboards.estimates import estimate, gaps
from dashboards.figures.headline import gap_chart, time_chart
from dashboards.reports import write_chart
from dashboards.style import MUTED, colours, plain, titled
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_BY_SIZE = """
SELECT
    run_id, name, method, backend, family, size, time_limit, NULL AS model_id,
    count(DISTINCT instance_id) AS instances,
    count(DISTINCT instance_id) FILTER (gap IS NOT NULL) AS proven,
    count(DISTINCT instance_id) FILTER (timed_out) AS time_outs,
    avg(gap) AS mean_gap, median(gap) AS median_gap, mad(gap) AS mad_gap,
    avg(seconds) AS mean_seconds
FROM evaluations WHERE run_id = ? GROUP BY ALL
"""

_RELIABILITY = """
SELECT
    name,
    sum(confidence * jobs) / sum(jobs) AS confidence,
    sum(frequency * jobs) / sum(jobs) AS frequency,
    sum(jobs)::BIGINT AS jobs
FROM reliability WHERE run_id = ?
GROUP BY name, least(floor(10 * confidence), 9)
ORDER BY name, 2
"""

_GAP_AXIS = {"title_text": "mean gap", "tickformat": ".0%", "rangemode": "tozero"}


def intervals_chart(rows: pl.DataFrame) -> go.Figure:
    """Rows of `estimates.gaps`: a bar for each entrant, grouped by family if there are several."""
    figure, by_family = go.Figure(), rows["family"].n_unique() > 1
    for name, colour, own in _coloured(rows, "name"):
        families = own.sort("family").partition_by("family", as_dict=True)
        means, margins = zip(*map(estimate, families.values()), strict=True)
        figure.add_bar(
            x=[family for (family,) in families] if by_family else [name],
            y=means,
            error_y={"array": margins, "color": MUTED, "thickness": 1.5},
            name=name,
            marker_color=colour,
            hovertemplate="%{y:.2%}",
            showlegend=by_family,
        )
    figure.update_yaxes(_GAP_AXIS).update_layout(barmode="group" if by_family else "overlay")
    seeds = rows["evaluation"].n_unique()
    over = "instances, for one training seed" if seeds == 1 else f"instances and {seeds} seeds"
    subtitle = f"Lower is better. Whiskers are 95% intervals over {over}."
    return titled(figure.update_xaxes(categoryorder="total ascending"), "Mean gap", subtitle)


def trade_off_chart(rows: pl.DataFrame) -> go.Figure:
    """Rows of `estimates.gaps`: a curve for each method and back end, a point for each entrant."""
    figure = go.Figure()
    labelled = rows.with_columns(curve=pl.format("{} ({})", "method", "backend"))
    for name, colour, own in _coloured(labelled, "curve"):
        points = sorted(
            (each["seconds"].mean(), *estimate(each), plain(each["name"][0]))
            for each in own.partition_by("name")
        )
        seconds, means, margins, names = zip(*points, strict=True)
        figure.add_scatter(
            x=seconds,
            y=means,
            error_y={"array": margins, "thickness": 1},
            text=names,
            textposition="top right",
            mode="lines+markers+text",
            name=name,
            marker={"color": colour, "size": 9},
        )
    figure.update_xaxes(
        title_text="mean time", type="log", dtick=1, tickformat="~s", ticksuffix="s"
    )
    subtitle = "Each point is named after its time limit. Whiskers are 95% intervals."
    return titled(figure.update_yaxes(_GAP_AXIS), "Gap against time", subtitle)


def reliability_chart(rows: pa.Table) -> go.Figure:
    """Rows of `reliability`, with each curve's expected calibration error (ECE)."""
    figure = go.Figure().add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line_color=MUTED)
    figure.update_shapes(line_dash="dot", line_width=1)
    method = pl.when(pl.col("name") == "greedy").then("name").otherwise(pl.lit("transformer"))
    for name, colour, own in _coloured(pl.DataFrame(rows).with_columns(method=method), "name"):
        error = np.average((own["confidence"] - own["frequency"]).abs(), weights=own["jobs"])
        figure.add_scatter(
            x=own["confidence"],
            y=own["frequency"],
            customdata=own["jobs"],
            name=f"{name} (ECE {error:.1%})",
            mode="markers" if name == "greedy" else "lines+markers",
            marker={"color": colour, "size": 8},
            hovertemplate="%{y:.1%} of %{customdata} jobs",
        )
    figure.update_xaxes(title_text="predicted probability of being tardy", tickformat=".0%")
    figure.update_yaxes(title_text="share that is tardy in the label", tickformat=".0%")
    return titled(figure, "Reliability", "True probabilities lie on the dotted line.")


def _coloured(rows: pl.DataFrame, column: str) -> list[tuple[str, str, pl.DataFrame]]:
    groups = rows.sort(column).partition_by(column)
    shades = colours([group["method"][0] for group in groups])
    return [(plain(g[column][0]), shade, g) for g, shade in zip(groups, shades, strict=True)]


_FIGURES: dict[str, Callable[[Workspace, str], go.Figure]] = {
    "gap": lambda workspace, run: gap_chart(query(workspace, _BY_SIZE, [run])),
    "time": lambda workspace, run: time_chart(query(workspace, _BY_SIZE, [run])),
    "intervals": lambda workspace, run: intervals_chart(gaps(workspace, run)),
    "trade-off": lambda workspace, run: trade_off_chart(gaps(workspace, run)),
    "reliability": lambda workspace, run: reliability_chart(query(workspace, _RELIABILITY, [run])),
}


def draw(workspace: Workspace, run_id: str, title: str, figures: Sequence[str]) -> list[Path]:
    """Write a run's figures under the experiment's title, and return their paths."""
    drawn = {name: _FIGURES[name](workspace, run_id) for name in figures}
    return [
        write_chart(workspace, run_id, name, figure.update_layout(title_text=title))
        for name, figure in drawn.items()
    ]
