"""Draws a Gantt chart of any schedule, as a Plotly figure."""

import html
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import plotly.graph_objects as go
import polars as pl
from plotly.colors import qualitative

_FRAME_PIXELS, _LANE_PIXELS, _MOST_PIXELS = 220, 26, 900
"""The chart's height: for the title, axis and legend, for each lane, and at most."""


class Look(NamedTuple):
    """How one kind of bar is drawn; `width` is its share of a lane.

    An `outline` parts bars that touch. By default it has the bar's colour, so the shortest show.
    """

    colour: str
    width: float = 0.7
    outline: str | None = None


def gantt(
    bars: pl.DataFrame,
    title: str,
    looks: Mapping[str, Look] | None = None,
    bands: pl.DataFrame | None = None,
    lanes: Sequence[str] = (),
) -> go.Figure:
    """Draw `bars` (lane, start, end, kind, hover) over `bands` (start, end, kind).

    Kinds, and lanes unless `lanes` lists them, come in the order of their first bar. Times are
    numbers or date-times. If the bars have a `caption`, it is written on those that it fits. Kinds
    that `looks` lacks take their colours from a palette; beside captions, those get no legend.
    """
    pixels = _LANE_PIXELS * (2 if lanes else 1)
    names = _escaped(pl.Series(lanes) if lanes else bars["lane"].unique(maintain_order=True))
    figure, named = go.Figure(), "caption" in bars.columns
    for position, ((kind,), rows) in enumerate(bars.group_by("kind", maintain_order=True)):
        look = (looks or {}).get(kind) or Look(qualitative.Safe[position % len(qualitative.Safe)])
        figure.add_bar(
            **_extent(rows),
            name=html.escape(kind, quote=False),
            y=_escaped(rows["lane"]).to_list(),
            width=look.width,
            marker={
                "color": look.colour,
                "line": {"color": look.outline or look.colour, "width": 1},
            },
            hovertext=_escaped(rows["hover"]).str.replace_all("\n", "<br>").to_list(),
            hoverinfo="text",
            text=_escaped(rows["caption"]).to_list() if named else None,
            yaxis="y2",
        )
    for (kind,), rows in () if bands is None else bands.group_by("kind", maintain_order=True):
        colour = (looks or {}).get(kind, Look("lightgrey")).colour
        figure.add_bar(
            **_extent(rows),
            name=kind,
            y=[0.5] * len(rows),
            width=1,
            marker={"color": colour, "line_width": 0},
            hoverinfo="skip",
        )
    if named:
        figure.update_traces(textposition="inside", insidetextanchor="middle", textangle=0)
        figure.update_layout(showlegend=bool(looks), uniformtext={"minsize": 10, "mode": "hide"})
    dated = bars.schema["start"].is_temporal()
    return figure.update_layout(
        template="plotly_white",
        title={"text": html.escape(title, quote=False), "x": 0.01},
        barmode="overlay",
        height=min(_FRAME_PIXELS + pixels * len(names), _MOST_PIXELS),
        margin={"t": 60, "r": 20, "b": 90},
        legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
        xaxis={"type": "date" if dated else "linear", "showgrid": True, "zeroline": False},
        yaxis={"range": [0, 1], "visible": False, "fixedrange": True},
        yaxis2={
            "overlaying": "y",
            "type": "category",
            "categoryarray": names.to_list(),
            "range": [len(names) - 0.5, -0.5],
            "automargin": True,
        },
    )


def _extent(rows: pl.DataFrame) -> dict[str, object]:
    length = rows["end"] - rows["start"]
    if length.dtype.is_temporal():
        length = length.dt.total_microseconds() / 1000
    return {"base": rows["start"].to_list(), "x": length.to_list(), "orientation": "h"}


def _escaped(text: pl.Series) -> pl.Series:
    """Plotly reads tags and entities in any text that it draws."""
    return text.str.replace_many({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
