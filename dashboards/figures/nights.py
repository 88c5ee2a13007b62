"""How the champion's gap moves from night to night."""

from typing import Any

import plotly.graph_objects as go
import pyarrow as pa
from plotly.subplots import make_subplots

from dashboards.style import COLOURS, INK, MUTED, plain, titled

_PANELS = {"inbox": "Your latest instances", "generated": "Fresh generated instances"}


def gap_by_night_chart(rows: pa.Table) -> go.Figure:
    """One method's rows of `gap_by_night`, with a panel for each source."""
    nights = rows.sort_by("night").to_pylist()
    sources = sorted({row["source"] for row in nights}, reverse=True)
    titles = [_PANELS.get(source, plain(source)) for source in sources]
    figure = make_subplots(
        cols=len(sources), shared_yaxes=True, horizontal_spacing=0.03, subplot_titles=titles
    )
    for column, source in enumerate(sources, 1):
        for trace in _traces([row for row in nights if row["source"] == source]):
            figure.add_trace(
                trace.update(legendgroup=trace.name, showlegend=column == 1), 1, column
            )
    last = nights[-1]["night"]
    figure.update_annotations(font_size=14)
    figure.update_xaxes(title_text="night", dtick=max(1, last // 8), range=(0.5, last + 0.5))
    figure.update_yaxes(tickformat=".1~%", rangemode="tozero")
    figure.update_yaxes(title_text="mean gap", col=1)
    counts = [row["instances"] for row in nights]
    subtitle = f"Lower is better. Each night has new unseen instances, {min(counts):,} or more."
    return titled(figure, f"Gap by night: {plain(nights[0]['method'])}", subtitle)


def _traces(nights: list[dict[str, Any]]) -> list[go.Scatter]:
    colour = COLOURS.get(nights[0]["method"], INK)
    refused = [row for row in nights if not row["promoted"]]
    return [
        _trace(
            nights, "champion_gap", "champion before the night", colour, "circle-open", "markers"
        ),
        _trace(nights, "gap", "champion after it", colour, "circle", "lines+markers"),
        _trace(refused, "challenger_gap", "challenger, not promoted", MUTED, "x", "markers"),
        _trace(nights, "greedy_gap", "greedy", COLOURS["greedy"], "diamond", "lines+markers"),
    ]


def _trace(
    nights: list[dict[str, Any]], column: str, name: str, colour: str, symbol: str, mode: str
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
