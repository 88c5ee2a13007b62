"""The experiments' figures. Those by size are the headline charts, with the seeds pooled."""

import numpy as np
import plotly.graph_objects as go
import polars as pl
import pyarrow as pa

from dashboards.estimates import Estimate, moments
from dashboards.figures.curves import point
from dashboards.figures.headline import gap_chart, time_chart
from dashboards.style import GAP_AXIS, MUTED, TIME_AXIS, colours, escaped, span, titled
from dashboards.ui.blocks import ChartQuery

_BY_SIZE = """SELECT
    run_id, name, method, backend, family, size, time_limit, NULL AS model_id,
    count(*) // count(DISTINCT evaluation) AS instances,
    count(gap) // count(DISTINCT evaluation) AS proven,
    ceil(count_if(timed_out) / count(DISTINCT evaluation))::BIGINT AS time_outs,
    avg(gap) AS mean_gap, median(gap) AS median_gap, mad(gap) AS mad_gap,
    avg(seconds) AS mean_seconds
FROM evaluations WHERE run_id = $run_id GROUP BY ALL ORDER BY ALL"""

_PROVEN = "FROM evaluations WHERE run_id = $run_id AND gap IS NOT NULL"

_RELIABILITY = """SELECT
    name,
    any_value(model_id) AS model_id,
    sum(confidence * jobs) / sum(jobs) AS confidence,
    sum(frequency * jobs) / sum(jobs) AS frequency,
    sum(jobs)::BIGINT AS jobs,
    (SELECT max(instances) FROM (
        SELECT sum(proven)::BIGINT AS instances FROM scores WHERE run_id = $run_id
        GROUP BY evaluation, name
    )) AS instances
FROM reliability WHERE run_id = $run_id
GROUP BY name, least(floor(10 * confidence), 9)
ORDER BY name, 3"""


def intervals_chart(rows: pa.Table) -> go.Figure:
    """Rows of `estimates.moments`: a bar an entrant, grouped by family if there are several."""
    frame = pl.DataFrame(rows)
    figure, by_family = go.Figure(), frame["family"].n_unique() > 1
    for name, colour, own in _coloured(frame, "name"):
        means, margins = zip(*map(Estimate.of, own.to_dicts()), strict=True)
        figure.add_bar(
            x=[escaped(family) for family in own["family"]] if by_family else [name],
            y=means,
            customdata=[point(row) for row in own.to_dicts()],
            error_y={"array": margins, "color": MUTED, "thickness": 1.5},
            name=name,
            marker_color=colour,
            hovertemplate="%{y:.2%}",
            showlegend=by_family,
        )
    figure.update_yaxes(GAP_AXIS).update_layout(barmode="group" if by_family else "overlay")
    subtitle = f"Lower is better. {_whiskers(frame)}"
    return titled(figure.update_xaxes(categoryorder="total ascending"), "Mean gap", subtitle)


def trade_off_chart(rows: pa.Table) -> go.Figure:
    """Rows of `estimates.moments`: a curve for each method and back end, a point an entrant."""
    figure = go.Figure()
    frame = pl.DataFrame(rows).with_columns(curve=pl.format("{} ({})", "method", "backend"))
    for name, colour, own in _coloured(frame, "curve"):
        points = own.sort("mean_seconds").to_dicts()
        means, margins = zip(*map(Estimate.of, points), strict=True)
        figure.add_scatter(
            x=[row["mean_seconds"] for row in points],
            y=means,
            customdata=[point(row) for row in points],
            error_y={"array": margins, "thickness": 1},
            text=[escaped(row["name"]) for row in points],
            textposition="top right",
            mode="lines+markers+text",
            name=name,
            marker={"color": colour, "size": 9},
        )
    figure.update_xaxes(TIME_AXIS).update_yaxes(GAP_AXIS)
    subtitle = f"Each point is named after its time limit. {_whiskers(frame)}"
    return titled(figure, "Gap against time", subtitle)


def reliability_chart(rows: pa.Table) -> go.Figure:
    """Rows of `reliability`, with each curve's expected calibration error (ECE)."""
    figure = go.Figure().add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line_color=MUTED)
    figure.update_shapes(line_dash="dot", line_width=1)
    method = pl.when(pl.col("name") == "greedy").then("name").otherwise(pl.lit("transformer"))
    frame = pl.DataFrame(rows).with_columns(method=method)
    for name, colour, own in _coloured(frame, "name"):
        error = np.average((own["confidence"] - own["frequency"]).abs(), weights=own["jobs"])
        figure.add_scatter(
            x=own["confidence"],
            y=own["frequency"],
            text=own["jobs"].to_list(),
            name=f"{name} (ECE {error:.1%})",
            mode="markers" if name == "greedy" else "lines+markers",
            marker={"color": colour, "size": 8},
            hovertemplate="%{y:.1%} of %{text} jobs",
        )
    figure.update_xaxes(title_text="predicted probability of being tardy", tickformat=".0%")
    figure.update_yaxes(title_text="share that is tardy in the label", tickformat=".0%")
    model, counts = escaped(frame["model_id"].first()), frame["instances"].drop_nulls().to_list()
    subtitle = (
        f"True probabilities lie on the dotted line. The model {model}, on {span(counts)} "
        "instances, less those that the scalings were fitted on."
    )
    return titled(figure, "Calibration", subtitle)


def _coloured(rows: pl.DataFrame, column: str) -> list[tuple[str, str, pl.DataFrame]]:
    groups = rows.sort(column, maintain_order=True).partition_by(column)
    shades = colours([group["method"][0] for group in groups])
    return [(escaped(g[column][0]), shade, g) for g, shade in zip(groups, shades, strict=True)]


def _whiskers(rows: pl.DataFrame) -> str:
    seeds = max(rows["seeds"], default=1)
    over = ", for one training seed" if seeds == 1 else f" and {seeds} seeds"
    return f"Whiskers are 95% intervals over {span(rows['instances'].to_list())} instances{over}."


FIGURES = {
    "gap": ChartQuery(_BY_SIZE, gap_chart),
    "time": ChartQuery(_BY_SIZE, time_chart),
    "intervals": ChartQuery(moments(_PROVEN, "run_id, name, method, family"), intervals_chart),
    "trade-off": ChartQuery(moments(_PROVEN, "run_id, name, method, backend"), trade_off_chart),
    "reliability": ChartQuery(_RELIABILITY, reliability_chart),
}
