"""How networks learnt, and how far the inbox has drifted from what they learnt from."""

import plotly.graph_objects as go
import polars as pl
import pyarrow as pa
from plotly.subplots import make_subplots

from dashboards.style import ACCENT, DASHES, colours, plain, span, titled

_PANELS = {"loss": "Training loss", "tardiness_accuracy": "Accuracy on the validation split"}


def training_chart(rows: pa.Table) -> go.Figure:
    """Rows of `training_curves`, with each model's `name`, `method` and `instances`."""
    figure = make_subplots(cols=2, horizontal_spacing=0.08, subplot_titles=[*_PANELS.values()])
    models = pl.DataFrame(rows).partition_by("model_id")
    shades = colours([model["method"][0] for model in models])
    for number, (model, colour) in enumerate(zip(models, shades, strict=True)):
        for panel, column in enumerate(_PANELS, 1):
            curve = go.Scatter(
                x=model["step"].to_list(),
                y=model[column].to_list(),
                name=plain(model["name"][0]),
                legendgroup=model["model_id"][0],
                showlegend=panel == 1,
                mode="lines+markers",
                line={"color": colour, "dash": DASHES[number % len(DASHES)]},
            )
            figure.add_trace(curve, 1, panel)
    figure.update_annotations(font_size=14).update_xaxes(title_text="step")
    figure.update_yaxes(tickformat=".3~g", col=1).update_yaxes(tickformat=".1~%", col=2)
    subtitle = f"Each network learnt from {span(rows['instances'].to_pylist())} instances."
    return titled(figure, "Training curves", subtitle)


def drift_chart(rows: pa.Table) -> go.Figure:
    """Rows of `drift`, each with its `night`: a cell for each night and feature."""
    found = rows.to_pylist()
    medians = "median {inbox_median:.3g} in the inbox, {training_median:.3g} in training"
    cells = go.Heatmap(
        x=[row["night"] for row in found],
        y=[plain(row["feature"]) for row in found],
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
