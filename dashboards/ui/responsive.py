"""Lays a figure out for the width of the page, whose text wraps where Plotly's does not."""

from collections.abc import Iterator
from html import unescape
from typing import Any, Literal, NamedTuple

import plotly.graph_objects as go

_HEIGHT, _PANEL_HEIGHT, _LEGEND_LINE = 380, 270, 21
"""In pixels: a chart, each of its panels when they are stacked, and a line of its legend."""
_BETWEEN_PANELS = 0.3
"""The space between stacked panels, as a share of a panel's height."""


class LaidOut(NamedTuple):
    """A figure as Plotly's JSON, with the titles that the page sets above it."""

    title: str
    subtitle: str
    figure: dict[str, Any]
    shape: Literal["wide", "square", ""]
    """Wide if it has panels side by side, and square if its axes have one scale."""


def lay_out(figure: go.Figure, narrow: bool) -> LaidOut:
    """The titles lifted out as plain text. On a `narrow` screen, panels go one above another."""
    plain = figure.to_dict()
    layout = plain["layout"]
    title = layout.pop("title", {})
    texts = (title.get("text", ""), title.get("subtitle", {}).get("text", ""))
    panels = [name.removeprefix("xaxis") for name in layout if name.startswith("xaxis")]
    layout["margin"] = {"t": 32, "r": 12, "l": 64, "b": 56}
    layout.setdefault("height", _HEIGHT)
    if narrow:
        layout["dragmode"] = False  # A finger scrolls the page.
        if layout["xaxis"].get("type") == "date":
            layout["xaxis"] |= {"tickangle": 0, "nticks": 3}
        if len(panels) > 1:
            _stack(layout, sorted(panels, key=lambda number: int(number or 1)))
    shown = (trace for trace in plain["data"] if trace.get("showlegend", True))
    named = [trace["name"] for trace in shown if "name" in trace]
    # A reader's zoom lasts while the chart is the same.
    layout["uirevision"] = repr((texts, named))
    entries = len(named) * layout.get("showlegend", True)
    layout["height"] += _LEGEND_LINE * (entries if narrow else entries // 3)
    heading, subtitle = (unescape(text.replace("<br>", " ")) for text in texts)
    if len(panels) > 1:
        return LaidOut(heading, subtitle, plain, "" if narrow else "wide")
    return LaidOut(heading, subtitle, plain, "square" if "scaleanchor" in layout["xaxis"] else "")


def _stack(layout: dict[str, Any], panels: list[str]) -> None:
    """`make_subplots` titles the panels with the figure's first annotations."""
    step = 1 / (len(panels) - _BETWEEN_PANELS / (1 + _BETWEEN_PANELS))
    titles: Iterator[dict[str, Any]] = iter(layout.get("annotations", ()))
    for index, number in enumerate(panels):
        top = 1 - index * step
        domain = [max(top - step / (1 + _BETWEEN_PANELS), 0), top]
        layout[f"xaxis{number}"] |= {"domain": [0, 1], "showticklabels": True}
        layout[f"yaxis{number}"] |= {"domain": domain, "showticklabels": True}
        next(titles, {}).update(x=0.5, y=top)
    for number in panels[:-1]:
        layout[f"xaxis{number}"].pop("title", None)
    layout["height"] = _PANEL_HEIGHT * len(panels)
