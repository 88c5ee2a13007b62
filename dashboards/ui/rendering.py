"""Renders blocks as Dash components. Text goes in as text, never as markup."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import groupby

import plotly.graph_objects as go
import polars as pl
import pyarrow as pa
from dash import dcc, html
from dash.development.base_component import Component

from dashboards.ui.blocks import (
    DATA_DOCS_PATH,
    Block,
    Card,
    Chart,
    Filter,
    Filters,
    Link,
    Links,
    Table,
)
from dashboards.ui.formatting import as_text, format_columns
from dashboards.ui.responsive import lay_out
from tardy_core.planning.output.wording import counted
from tardy_core.planning.output.writers import WRITERS
from tardy_core.planning.plan import CROWDED_OUT, IMPOSSIBLE, ON_TIME, OVERDUE, PINNED_LATE
from tardy_core.system.offline_charts import CONFIG

_LONG_TEXT = 48
"""A column with a cell of more characters is set as prose, which wraps."""
_TONES = {
    **dict.fromkeys(("passed", "promoted", ON_TIME), "good"),
    **dict.fromkeys(("failed", CROWDED_OUT, IMPOSSIBLE, OVERDUE, PINNED_LATE), "alarming"),
    "refused": "plain",
}
"""Words that stand out in a table."""


def render(blocks: Sequence[Block], narrow: bool = False) -> list[Component]:
    """The blocks, for a phone if `narrow`. Adjacent cards share a row, and so do links."""
    rendered: list[Component] = []
    for kind, run in groupby(enumerate(blocks), lambda each: type(each[1])):
        row = [_block(block, number, narrow) for number, block in run]
        rendered += [html.Div(row, className="blocks")] if kind in (Card, Links) else row
    return rendered


def _block(block: Block, number: int, narrow: bool) -> Component:
    match block:
        case Card():
            return card(block)
        case Chart():
            return plot(block.figure, narrow, {"chart": number}, _source(block.sql, block.rows))
        case Table():
            return table(block)
        case Links():
            return html.Nav([html.Span(block.caption), *map(link, block.links)], className="links")
        case Filters():
            return html.Div([_filter(each) for each in block.filters], className="filters")


def heading(title: str, purpose: str) -> Component:
    """A page's title, over a line that says what it is for."""
    return html.Div([html.H1(title), html.P(purpose)], className="heading")


def card(block: Card, *extras: Component) -> Component:
    """A card, with any `extras` at its foot."""
    content = [html.H2(block.title), html.Strong(block.headline), *map(html.P, block.lines)]
    command = [html.Pre(block.command, className="command")] if block.command else []
    return html.Section([*content, *command, *extras], className=f"card {block.tone}")


def plot(
    figure: go.Figure, narrow: bool, name: str | dict[str, int], *extras: Component
) -> Component:
    """A chart with the id `name`, laid out for a phone if `narrow`, over any `extras`."""
    title, subtitle, plain, shape = lay_out(figure, narrow)
    size = {"height": f"{plain['layout'].pop('height')}px"}
    config = CONFIG | {"displayModeBar": False if narrow else "hover"}
    graph = dcc.Graph(id=name, figure=plain, config=config, responsive=True, style=size)
    content = [html.H2(title), html.P(subtitle), html.Div(graph, className="figure"), *extras]
    return html.Section(content, className=f"chart {shape}")


def table(block: Table) -> Component:
    """A table, with the links to its other pages and its SQL."""
    rows, names = block.rows.to_pylist(), block.rows.column_names
    kinds = [_kind(column) for column in block.rows.columns]
    head = html.Tr([html.Th(name, className=kind) for name, kind in zip(names, kinds, strict=True)])
    lines = []
    for row, texts in zip(rows, zip(*format_columns(block.rows), strict=True), strict=True):
        cells = [*map(_marked, texts)]
        if block.leads_to:
            address = block.leads_to(row)
            cells[0] = dcc.Link(cells[0], href=address, refresh=address.startswith(DATA_DOCS_PATH))
        titled = zip(cells, kinds, names, strict=True)  # A phone shows each cell's title.
        lines.append(html.Tr([html.Td(c, className=kind, title=name) for c, kind, name in titled]))
    body = html.Div(html.Table([html.Thead(head), html.Tbody(lines)]), className="scrolling")
    pages = [html.Nav([*map(link, block.pages)], className="links")] if block.pages else []
    source = [html.Footer(_folded("SQL", html.Pre(block.sql)))] if block.sql else []
    content = [html.H2(block.title), html.P(block.note), body, *pages, *source]
    return html.Section(content, className="table")


def link(block: Link) -> Component:
    """A link that changes the page without loading the app again."""
    return dcc.Link(block.text, href=block.address, className="current" if block.current else "")


def field(caption: str, control: Component) -> Component:
    """A control under its caption."""
    return html.Div([html.Span(caption), control], className="field")


def _kind(column: pa.ChunkedArray) -> str:
    values = column.to_pylist()
    if any(isinstance(value, int | float) for value in values):
        return "number"
    return "prose" * any(len(str(value)) > _LONG_TEXT for value in values)


def _marked(text: str) -> str | Component:
    return html.Span(text, className=f"badge {_TONES[text]}") if text in _TONES else text


def _source(sql: str, rows: pa.Table) -> Component:
    data = b64encode(WRITERS[".csv"](pl.DataFrame(rows))).decode()
    download = html.A("CSV", href=f"data:text/csv;base64,{data}", download="rows.csv")
    shown = _folded(counted(len(rows), "row"), html.Pre(as_text(rows)))
    return html.Footer([_folded("SQL", html.Pre(sql)), shown, download])


def _folded(summary: str, content: Component) -> Component:
    return html.Details([html.Summary(summary), content])


def _filter(block: Filter) -> Component:
    choices = dcc.Dropdown(
        list(block.options),
        list(block.chosen) if block.multi else next(iter(block.chosen), None),
        id={"filter": block.parameter},
        multi=block.multi,
        placeholder=block.placeholder,
        maxHeight=320,
    )
    return field(block.caption, choices)
