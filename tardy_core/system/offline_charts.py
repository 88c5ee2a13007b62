"""How Plotly figures are shown: with no link or button that leads off the machine."""

from typing import Any

import plotly.graph_objects as go

CONFIG: Any = {"displaylogo": False, "responsive": True, "showSendToCloud": False}


def page(figure: go.Figure) -> str:
    """The figure as one HTML file that needs no network."""
    return str(figure.to_html(include_plotlyjs=True, config=CONFIG))
