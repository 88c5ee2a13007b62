"""Exports the dashboard as one HTML file that needs no server and no network."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import plotly.io
from dash import dcc, html
from plotly.offline import get_plotlyjs

from dashboards.pages.catalogue import PAGES, Page
from dashboards.pages.experiments import every_experiment
from dashboards.ui.blocks import Block, Card, Chart, Table
from dashboards.ui.rendering import heading, render
from dashboards.visit import Visit
from tardy_core.errors import TardyError
from tardy_core.planning.output.files import write_whole
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.damage import DamagedError

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Tardy</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{style}</style><script>{plotly}</script></head>
<body>{body}</body></html>
"""
_ROWS = 1_000
"""The most rows of a table, since the file has no further pages."""
_ATTRIBUTES = {"className": "class"} | {name: name for name in ("id", "href", "download", "title")}


def export_page(workspace: Workspace, path: Path) -> None:
    """Each page as it first opens, but with every experiment and longer tables; nothing twice."""
    pages = PAGES | {"/experiments": PAGES["/experiments"]._replace(blocks=every_experiment)}
    tabs, sections, seen = [], [], set[object]()
    for page in pages.values():
        if blocks := list(_new_blocks(page, workspace, seen)):
            tabs.append(html.A(page.title, href=f"#{page.title}"))
            content = [heading(page.title, ""), *render(blocks)]
            sections.append(html.Div(content, id=page.title, className="blocks"))
    header = html.Header([html.Span("Tardy", className="brand"), html.Nav(tabs)])
    body = [header, html.Main(sections)]
    style = (files("dashboards") / "assets" / "style.css").read_text(encoding="utf-8")
    write_whole(path, _PAGE.format(style=style, plotly=get_plotlyjs(), body=_html(body)).encode())


def _new_blocks(page: Page, workspace: Workspace, seen: set[object]) -> Iterator[Block]:
    try:
        blocks = page.blocks(Visit(workspace, page_rows=_ROWS))
    except (duckdb.Error, DamagedError) as error:
        raise TardyError(f"the page {page.title} cannot be read: {error}") from None
    for block in blocks:
        if (identity := _identity(block)) and identity not in seen:
            seen.add(identity)
            yield block


def _identity(block: Block) -> object:
    """Nothing for filters and links, which need the server."""
    match block:
        case Card():
            return block.title, block.headline
        case Chart():
            return block.figure.layout.title.text, block.sql
        case Table():
            return block.title, block.sql or id(block)
    return None


def _html(node: Any) -> str:
    """Dash's components as the HTML that they stand for."""
    match node:
        case str():
            return escape(node)
        case list():
            return "".join(map(_html, node))
        case dcc.Graph():
            return _graph(node)
        case dcc.Link():
            return ""
    given = {name: getattr(node, prop, None) for prop, name in _ATTRIBUTES.items()}
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in given.items() if value)
    tag = type(node).__name__.lower()
    return f"<{tag}{attributes}>{_html(node.children)}</{tag}>"


def _graph(graph: Any) -> str:
    height = graph.style["height"]
    options = {"include_plotlyjs": False, "full_html": False, "validate": False}
    return str(plotly.io.to_html(graph.figure, graph.config, default_height=height, **options))
