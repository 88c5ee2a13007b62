"""Methods side by side: quality against time, the share that is optimal, and accuracy."""

import plotly.graph_objects as go
import pyarrow as pa

from dashboards.figures.curves import curves, point
from dashboards.figures.headline import SIZE
from dashboards.style import GAP_AXIS, TIME_AXIS, span, titled

_SMALLEST_MARK, _LARGEST_MARK = 6, 18
"""In pixels, for no jobs and for the largest size."""


def quality_chart(rows: pa.Table) -> go.Figure:
    """Rows of `scores`: a mark for each curve and size, which grows with the size."""
    figure, sizes = go.Figure(), rows["size"].to_pylist()
    growth = (_LARGEST_MARK - _SMALLEST_MARK) / max(sizes, default=1)
    for curve in curves(rows):
        figure.add_scatter(
            x=curve["mean_seconds"],
            y=curve["mean_gap"],
            text=[f"{row['size']} jobs, from {row['proven']:,} instances" for row in curve.rows],
            customdata=[point(row) for row in curve.rows],
            name=curve.name,
            mode="markers",
            cliponaxis=False,
            marker={
                "color": curve.colour,
                "symbol": curve.symbol,
                "size": [_SMALLEST_MARK + growth * size for size in curve["size"]],
            },
            hovertemplate="%{y:.1%} in %{x:.2~s}s: %{text}",
        )
    figure.update_xaxes(TIME_AXIS).update_yaxes(GAP_AXIS)
    subtitle = f"Best at the lower left; larger marks have more jobs. {_proven(rows)}"
    return titled(figure, "Quality against time", subtitle)


def optimal_chart(rows: pa.Table) -> go.Figure:
    """Rows of `scores`."""
    figure = go.Figure([curve.line("share_optimal", ".1%") for curve in curves(rows)])
    figure.update_xaxes(title_text=SIZE)
    figure.update_yaxes(title_text="optimal schedules", tickformat=".0%", range=(-0.03, 1.03))
    return titled(figure, "Share solved to optimality", f"Higher is better. {_proven(rows)}")


def accuracy_chart(rows: pa.Table) -> go.Figure:
    """Rows like those of `scores`, with an `accuracy`."""
    figure = go.Figure([curve.line("accuracy", ".1%") for curve in curves(rows)])
    figure.update_xaxes(title_text=SIZE)
    figure.update_yaxes(title_text="jobs that agree with the label", tickformat=".1~%")
    subtitle = (
        "The share of jobs that are tardy or on time as in the label. Another optimum may differ "
        f"from it, so an optimal schedule can score under 100%. {_proven(rows)}"
    )
    return titled(figure, "Accuracy", subtitle)


def _proven(rows: pa.Table) -> str:
    return f"Each point is from {span(rows['proven'].to_pylist())} instances with a proven optimum."
