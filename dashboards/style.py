"""The look that all figures share. A method keeps its colour everywhere."""

from collections.abc import Collection, Sequence
from html import escape

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

INK, MUTED, GRID = "#1f2933", "#616e7c", "#e9edf1"
ACCENT = "#4b5ea3"
"""For what is about no method."""

COLOURS = {
    "transformer": "#0072B2",
    "edd": "#D55E00",
    "greedy": "#009E73",
    "ilp": "#CC79A7",
    "lstm": "#E69F00",
    "cp": "#56B4E9",
    "auto": "#000000",
    "guided": "#882255",
    "noisy-greedy": "#999933",
}
"""Okabe and Ito's colours, and two of Tol's; both sets are made for colour-blind eyes."""

SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "star", "hexagon")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_SHADES = (0, 0.45, -0.5, 0.25, -0.25, 0.6)
"""How much lighter, or below 0 darker, each further curve of one method is."""

GAP_AXIS = {"title_text": "mean gap", "tickformat": ".1~%", "rangemode": "tozero"}
TIME_AXIS = {
    "title_text": "mean time",
    "type": "log",
    "dtick": 1,
    "tickformat": "~s",
    "ticksuffix": "s",
}

_AXIS = {
    "automargin": True,
    "ticklabelstandoff": 5,
    "title": {"font": {"size": 13, "color": MUTED}, "standoff": 10},
}
TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "title": {"x": 0.01, "font": {"size": 18}, "subtitle": {"font": {"color": MUTED}}},
        "colorway": [*COLOURS.values()],
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": {"gridcolor": GRID, "zeroline": False, **_AXIS},
        "yaxis": {"gridcolor": GRID, "zerolinecolor": GRID, **_AXIS},
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}, "namelength": -1},
        "legend": {"orientation": "h", "yref": "container", "y": 0.01, "yanchor": "bottom"},
        "margin": {"t": 110, "r": 24, "l": 64, "b": 56},
    }
)


def colours(methods: Sequence[str]) -> list[str]:
    """A colour for each curve: its method's, and for a method's later curves a shade of that."""
    return [
        _shade(COLOURS.get(method, MUTED), _SHADES[nth % len(_SHADES)])
        for method, nth in zip(methods, occurrences(methods), strict=True)
    ]


def occurrences(methods: Sequence[str]) -> list[int]:
    """For each curve, how many of the same method come before it."""
    return [methods[:index].count(method) for index, method in enumerate(methods)]


def _shade(colour: str, lightening: float) -> str:
    target = 255 if lightening > 0 else 0
    mixed = (round(value + (target - value) * abs(lightening)) for value in hex_to_rgb(colour))
    return "#{:02X}{:02X}{:02X}".format(*mixed)


def faded(colour: str, opacity: float = 0.15) -> str:
    """A hexadecimal colour, made translucent."""
    return "rgba({}, {}, {}, {})".format(*hex_to_rgb(colour), opacity)


def escaped(text: object) -> str:
    """A user's text, which Plotly would otherwise read as markup."""
    return escape(str(text), quote=False)


def span(counts: Collection[int]) -> str:
    """The counts as one number, or as a range."""
    least, most = min(counts, default=0), max(counts, default=0)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def titled(figure: go.Figure, title: str, subtitle: str) -> go.Figure:
    """The figure in the shared style, saying what it shows."""
    titles = {"text": title, "subtitle": {"text": subtitle}}
    return figure.update_layout(template=TEMPLATE, title=titles)
