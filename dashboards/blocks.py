"""What a page is made of, for the app and for the exported file alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import plotly.graph_objects as go
import pyarrow as pa

Row = Mapping[str, Any]
Tone = Literal["plain", "good", "alarming"]


class Card(NamedTuple):
    title: str
    headline: str
    lines: Sequence[str] = ()
    command: str | None = None
    """What fills it, if it is empty."""
    tone: Tone = "plain"


class Chart(NamedTuple):
    figure: go.Figure
    sql: str
    rows: pa.Table


class Link(NamedTuple):
    text: str
    address: str
    current: bool = False


class Links(NamedTuple):
    label: str
    links: Sequence[Link]


class Table(NamedTuple):
    title: str
    note: str
    rows: pa.Table
    sql: str | None = None
    pages: Sequence[Link] = ()
    """To the rows before and after these."""
    leads_to: Callable[[Row], str] | None = None
    """The address that a row's first cell links to."""


class Filter(NamedTuple):
    parameter: str
    label: str
    options: Sequence[str]
    chosen: Sequence[str]
    otherwise: str
    """What is shown while nothing is chosen."""
    several: bool = True


class Filters(NamedTuple):
    filters: Sequence[Filter]


Block = Card | Chart | Links | Table | Filters
