"""The nights' charts: the champion's gap, a trial, training curves, and the inbox's drift."""

import plotly.graph_objects as go
import polars as pl
import pyarrow as pa
from plotly.subplots import make_subplots

from dashboards.figures.headline import side_by_side
from dashboards.style import ACCENT, COLOURS, DASHES, INK, MUTED, colours, escaped, span, titled
from dashboards.ui.blocks import Row

_SOURCE_PANELS = {"inbox": "Your latest instances", "generated": "Fresh generated instances"}
_CURVE_PANELS = {
    "loss": "Training loss",
    "validation_loss": "Validation loss",
    "tardiness_accuracy": "Validation accuracy",
    "validation_gap": "Validation gap",
}


def gap_by_night_chart(rows: pa.Table) -> go.Figure:
    """One method's rows of `gap_by_night`, with a panel for each source."""
    nights = rows.sort_by("night").to_pylist()
    sources = sorted({row["source"] for row in nights}, reverse=True)
    figure = side_by_side([_SOURCE_PANELS.get(source, escaped(source)) for source in sources])
    for column, source in enumerate(sources, 1):
        for trace in _traces([row for row in nights if row["source"] == source]):
            trace.update(legendgroup=trace.name, showlegend=column == 1)
            figure.add_trace(trace, 1, column)
    last = nights[-1]["night"]
    figure.update_xaxes(title_text="night", dtick=max(1, last // 8), range=(0.5, last + 0.5))
    figure.update_yaxes(tickformat=".1~%", rangemode="tozero")
    figure.update_yaxes(title_text="mean gap", col=1)
    counts = [row["instances"] for row in nights]
    subtitle = f"Lower is better. Each night has new unseen instances, {min(counts):,} or more."
    return titled(figure, f"Gap by night: {escaped(nights[0]['method'])}", subtitle)


def _traces(nights: list[Row]) -> list[go.Scatter]:
    colour = COLOURS.get(nights[0]["method"], INK)
    refused = [row for row in nights if not row["promoted"]]
    before = "champion before the night"
    return [
        _trace(nights, "champion_gap", before, colour, "circle-open", "markers"),
        _trace(nights, "gap", "champion after it", colour, "circle", "lines+markers"),
        _trace(refused, "challenger_gap", "challenger, not promoted", MUTED, "x", "markers"),
        _trace(nights, "greedy_gap", "greedy", COLOURS["greedy"], "diamond", "lines+markers"),
    ]


def _trace(
    nights: list[Row], column: str, name: str, colour: str, symbol: str, mode: str
) -> go.Scatter:
    return go.Scatter(
        x=[row["night"] for row in nights],
        y=[row[column] for row in nights],
        text=[f"{row['instances']:,} instances; {row['outcome']}" for row in nights],
        name=name,
        mode=mode,
        cliponaxis=False,
        line={"color": colour, "width": 2},
        marker={"symbol": symbol, "size": 8, "color": colour},
        hovertemplate="night %{x}: %{y:.1%}, %{text}",
    )


def trial_chart(rows: pa.Table) -> go.Figure:
    """For each `time_limit` of a trial for auto, how far each side is above the best known."""
    figure, limits = go.Figure(), rows["time_limit"].to_pylist()
    for side, colour in (("champion", MUTED), ("challenger", ACCENT)):
        figure.add_scatter(
            x=limits,
            y=rows[side].to_pylist(),
            name="champion before the night" if side == "champion" else side,
            mode="lines+markers",
            line={"color": colour},
            hovertemplate="%{x:.2g} s: %{y:.1%}",
        )
    figure.update_xaxes(title_text="time limit (s)", type="log", tickvals=limits, tickformat=".2~g")
    figure.update_yaxes(title_text="late weight above the best known", tickformat=".1~%")
    subtitle = f"Lower is better. Both solved {rows['tables'][0]} of your latest tables, unseen."
    return titled(figure.update_yaxes(rangemode="tozero"), "The last trial of auto", subtitle)


def training_chart(rows: pa.Table) -> go.Figure:
    """Rows of `training_curves`, with each model's `name`, `method` and `instances`."""
    titles = [*_CURVE_PANELS.values()]
    figure = make_subplots(cols=len(titles), horizontal_spacing=0.06, subplot_titles=titles)
    models = pl.DataFrame(rows).partition_by("model_id")
    shades = colours([model["method"][0] for model in models])
    for number, (model, colour) in enumerate(zip(models, shades, strict=True)):
        for panel, column in enumerate(_CURVE_PANELS, 1):
            curve = go.Scatter(
                x=model["step"].to_list(),
                y=model[column].to_list(),
                name=escaped(model["name"][0]),
                legendgroup=model["model_id"][0],
                showlegend=panel == 1,
                mode="lines+markers",
                line={"color": colour, "dash": DASHES[number % len(DASHES)]},
            )
            figure.add_trace(curve, 1, panel)
    figure.update_annotations(font_size=14).update_xaxes(title_text="step")
    for panel, column in enumerate(_CURVE_PANELS, 1):
        figure.update_yaxes(tickformat=".3~g" if "loss" in column else ".1~%", col=panel)
    subtitle = f"Each network learnt from {span(rows['instances'].to_pylist())} instances."
    return titled(figure, "Training curves", subtitle)


def drift_chart(rows: pa.Table) -> go.Figure:
    """Rows of `drift`, each with its `night`: a cell for each night and feature."""
    found = rows.to_pylist()
    medians = "median {inbox_median:.3g} in the inbox, {training_median:.3g} in training"
    cells = go.Heatmap(
        x=[row["night"] for row in found],
        y=[escaped(row["feature"]) for row in found],
        z=[row["distance"] for row in found],
        text=["●" * row["drifted"] for row in found],
        hovertext=[medians.format_map(row) for row in found],
        texttemplate="%{text}",
        hovertemplate="night %{x}: distance %{z:.2f}<br>%{hovertext}<extra></extra>",
        colorscale=["#f5f7fa", ACCENT],
        colorbar={"thickness": 10, "outlinewidth": 0},
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
    )
    figure = go.Figure(cells).update_yaxes(autorange="reversed", showgrid=False)
    last = max(row["night"] for row in found)
    figure.update_xaxes(title_text="night", dtick=max(1, last // 8), showgrid=False)
    subtitle = (
        "How far the inbox is from the training data: 0 is alike, 1 is no overlap, and a dot marks "
        f"drift. Each night has {span(rows['inbox_instances'].to_pylist())} inbox instances."
    )
    return titled(figure, "Drift", subtitle)
