"""What a page is made of, for the app and for the exported file alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import plotly.graph_objects as go
import pyarrow as pa

from tardy_core.warehouse.definitions import literal

Row = Mapping[str, Any]
DATA_DOCS_PATH = "/data-docs/"
"""Below it lie pages that are files, and not the app's."""

Tone = Literal["plain", "good", "alarming"]


class Card(NamedTuple):
    """A headline in a box, with some lines of detail."""

    title: str
    headline: str
    lines: Sequence[str] = ()
    command: str | None = None
    """The command that would fill it, if it is empty."""
    tone: Tone = "plain"


class ChartQuery(NamedTuple):
    """A query, and the function that draws a figure from its rows."""

    sql: str
    """DuckDB does the aggregating. `$run_id` stands for the run, if the query is about one."""
    draw: Callable[[pa.Table], go.Figure]

    def of_run(self, run_id: str) -> "ChartQuery":
        """The same chart, of this run."""
        return self._replace(sql=of_run(self.sql, run_id))


def of_run(sql: str, run_id: str) -> str:
    """The query with the run's id written out, so that it can be pasted into a shell."""
    return sql.strip().replace("$run_id", literal(run_id))


class Chart(NamedTuple):
    """A figure, with the query and the rows that it was drawn from."""

    figure: go.Figure
    sql: str
    rows: pa.Table


class Link(NamedTuple):
    """A link within the app; `current` marks the one to the page that is open."""

    text: str
    address: str
    current: bool = False


class Links(NamedTuple):
    """A row of links after a caption."""

    caption: str
    links: Sequence[Link]


class Table(NamedTuple):
    """Rows under a title and a note, with their query if there is one."""

    title: str
    note: str
    rows: pa.Table
    sql: str | None = None
    pages: Sequence[Link] = ()
    """To the rows before and after these."""
    leads_to: Callable[[Row], str] | None = None
    """The address that a row's first cell links to."""


class Filter(NamedTuple):
    """A drop-down list that sets a `parameter` of the address; with `multi`, to many values."""

    parameter: str
    caption: str
    options: Sequence[str]
    chosen: Sequence[str]
    placeholder: str
    """What is shown while nothing is chosen."""
    multi: bool = True


class Filters(NamedTuple):
    """A row of filters."""

    filters: Sequence[Filter]


Block = Card | Chart | Links | Table | Filters
