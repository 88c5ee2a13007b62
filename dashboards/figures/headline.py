"""The two headline charts: gap against size, and solve time against the ILP's."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

import plotly.graph_objects as go
import pyarrow as pa
from plotly.subplots import make_subplots

from dashboards.figures.curves import Curve, curves, point
from dashboards.style import GRID, MUTED, TIME_AXIS, faded, span, titled
from dashboards.ui.blocks import Row

SIZE = "jobs in an instance"


def side_by_side(titles: Sequence[str]) -> go.Figure:
    """An empty figure with a panel for each title, all on one vertical axis."""
    return make_subplots(
        cols=len(titles), shared_yaxes=True, horizontal_spacing=0.03, subplot_titles=titles
    ).update_annotations(font_size=14)


def trained_range(models: Iterable[Row]) -> tuple[int, int] | None:
    """The sizes that these rows of `models` learnt from, if that is known and they agree."""
    ranges = {(row["min_size"], row["max_size"]) for row in models if row["max_size"]}
    return next(filter(all, ranges), None) if len(ranges) == 1 else None


def gap_chart(rows: pa.Table, trained: tuple[int, int] | None = None) -> go.Figure:
    """Rows of `gap_by_size`; `trained` is the range of sizes that the network learnt from."""
    drawn = curves(rows)
    figure = side_by_side(["Mean", "Median, with a band of one MAD"])
    for curve in drawn:
        figure.add_trace(curve.line("mean_gap", ".1%"), 1, 1)
        figure.add_trace(_band(curve), 1, 2)
        figure.add_trace(curve.line("median_gap", ".1%", in_legend=False), 1, 2)
    figure.add_traces(_time_outs(drawn, "mean_gap"))
    if trained:
        figure.add_vrect(
            *trained,
            fillcolor=GRID,
            opacity=0.5,
            line_width=0,
            layer="below",
            label={"text": "sizes trained on", "textposition": "top center", "font_color": MUTED},
        )
    figure.update_xaxes(title_text=SIZE).update_yaxes(tickformat=".1~%")
    figure.update_yaxes(title_text="gap: (found − optimum) / found", col=1)
    counts = span([count for curve in drawn for count in curve["proven"]])
    subtitle = f"Lower is better. Each point is from {counts} instances with a proven optimum."
    return titled(figure, "Gap to the optimum", subtitle)


def time_chart(rows: pa.Table) -> go.Figure:
    """Rows of `time_by_size`, on a log scale."""
    drawn = curves(rows)
    figure = go.Figure([curve.line("mean_seconds", ".3~g", over="instances") for curve in drawn])
    figure.add_traces(_time_outs(drawn, "mean_seconds"))
    figure.update_xaxes(title_text=SIZE).update_yaxes(TIME_AXIS)
    counts = span([count for curve in drawn for count in curve["instances"]])
    subtitle = f"Each point is from {counts} instances.{_speed_ups(drawn)}"
    against = " against the ILP" * any(curve.method == "ilp" for curve in drawn)
    return titled(figure, f"Solve time{against}", subtitle)


def _time_outs(drawn: list[Curve], column: str) -> list[go.Scatter]:
    """A ring around each point at which some solves timed out, if there is one."""
    cut = [row for curve in drawn for row in curve.rows if row["time_outs"]]
    rings = go.Scatter(
        x=[row["size"] for row in cut],
        y=[row[column] for row in cut],
        text=[f"{row['time_outs']} of {row['instances']} timed out" for row in cut],
        customdata=[point(row) for row in cut],
        name="some solves timed out",
        mode="markers",
        marker={"symbol": "circle-open", "size": 17, "color": MUTED},
        hoverinfo="text",
    )
    return [rings] if cut else []


def _band(curve: Curve) -> go.Scatter:
    known = [row for row in curve.rows if row["median_gap"] is not None]
    upper = [row["median_gap"] + row["mad_gap"] for row in known]
    lower = [row["median_gap"] - row["mad_gap"] for row in known]
    sizes = [row["size"] for row in known]
    return go.Scatter(
        x=sizes + sizes[::-1],
        y=upper + lower[::-1],
        mode="none",
        fill="toself",
        fillcolor=faded(curve.colour),
        legendgroup=curve.name,
        showlegend=False,
        hoverinfo="skip",
    )


def _speed_ups(drawn: list[Curve]) -> str:
    """The geometric mean, over the sizes that both solved, of the ratio of mean times."""
    ilps = [curve for curve in drawn if curve.method == "ilp"]
    ilps = [curve for curve in ilps if curve.rows[0]["backend"] == "highs"] or ilps
    if len(ilps) != 1:
        return ""
    ilp = {_instances_of(row): row["mean_seconds"] for row in ilps[0].rows}
    stated = []
    for curve in drawn:
        timed = [row for row in curve.rows if _instances_of(row) in ilp and row["mean_seconds"] > 0]
        if curve.method in ("auto", "guided", "transformer", "lstm") and timed:
            ratio = geometric_mean(ilp[_instances_of(row)] / row["mean_seconds"] for row in timed)
            stated.append(f"{curve.name} {ratio:,.{0 if ratio >= 10 else 1}f}×")
    if not stated:
        return ""
    caveat = " The ILP's time-outs count as what they took." * any(ilps[0]["time_outs"])
    measure = f"Speed-up on {ilps[0].name}, as a geometric mean over sizes"
    return f"{caveat}<br>{measure}: {', '.join(stated)}."


def _instances_of(row: Row) -> tuple[object, ...]:
    """Times compare only within a run, which is one machine's, and on like instances."""
    return row["run_id"], row["family"], row["size"]
