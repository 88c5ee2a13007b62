"""The chart of how many instances of each size there are to learn from."""

import plotly.graph_objects as go
import pyarrow as pa

from dashboards.figures.headline import SIZE
from dashboards.style import ACCENT, MUTED, faded, titled

_BARS = {"labelled": ("before resampling", faded(MUTED, 0.3)), "kept": ("after resampling", ACCENT)}


def counts_chart(rows: pa.Table) -> go.Figure:
    """One sample's rows of `counts_by_size`, one for each size."""
    columns = rows.to_pydict()
    figure = go.Figure()
    for column, (name, colour) in _BARS.items():
        sizes, counts = columns["size"], columns[column]
        figure.add_bar(x=sizes, y=counts, name=name, marker_color=colour, hovertemplate="%{y:,}")
    figure.update_xaxes(title_text=SIZE).update_yaxes(title_text="instances")
    figure.update_layout(barmode="overlay", hovermode="x")
    before, after = (sum(columns[column]) for column in _BARS)
    subtitle = f"Resampling kept {after:,} of {before:,} instances, each with a proven label."
    return titled(figure, "Instances of each size", subtitle)
