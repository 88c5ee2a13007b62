"""The look that all figures share. A method keeps its colour everywhere."""

from collections.abc import Sequence
from html import escape
from itertools import cycle

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

INK, MUTED, GRID = "#1f2933", "#616e7c", "#e9edf1"

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F7F7F")
"""Okabe and Ito's colours, which colour-blind eyes tell apart; grey stands in for their yellow."""

COLOURS = dict(
    zip(
        ("transformer", "edd", "greedy", "ilp", "lstm", "cp", "auto", "guided"),
        PALETTE,
        strict=True,
    )
)
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "star", "hexagon")

TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "title": {"x": 0.01, "font": {"size": 18}, "subtitle": {"font": {"color": MUTED}}},
        "colorway": PALETTE,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": {"gridcolor": GRID, "zeroline": False, "automargin": True},
        "yaxis": {"gridcolor": GRID, "zerolinecolor": GRID, "automargin": True},
        "legend": {"orientation": "h", "yref": "container", "y": 0.01, "yanchor": "bottom"},
        "margin": {"t": 110, "r": 24, "l": 64, "b": 56},
    }
)


def colours(methods: Sequence[str]) -> list[str]:
    """A colour for each curve: its method's, or for a method's later curves one not yet taken."""
    own = {COLOURS.get(method) for method in methods}
    spare = cycle([colour for colour in PALETTE if colour not in own] or PALETTE)
    return [
        COLOURS[method] if method in COLOURS and method not in methods[:index] else next(spare)
        for index, method in enumerate(methods)
    ]


def faded(colour: str, opacity: float = 0.15) -> str:
    return "rgba({}, {}, {}, {})".format(*hex_to_rgb(colour), opacity)


def plain(text: object) -> str:
    """A user's text, which Plotly would otherwise read as markup."""
    return escape(str(text), quote=False)


def titled(figure: go.Figure, title: str, subtitle: str) -> go.Figure:
    """The figure in the shared style, saying what it shows."""
    return figure.update_layout(
        template=TEMPLATE, title={"text": title, "subtitle": {"text": subtitle}}
    )
