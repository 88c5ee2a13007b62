"""Builds and serves the Dash app. It holds no file of the warehouse, so it never blocks a run."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from a2wsgi import WSGIMiddleware
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate
from flask import Response, send_from_directory

from dashboards.access import WithSecret
from dashboards.pages.catalogue import DETAILS, PAGES, Page
from dashboards.query_cache import version
from dashboards.solve import callbacks, view
from dashboards.ui.blocks import DATA_DOCS_PATH, Block, Card, Link
from dashboards.ui.rendering import heading, link, render
from dashboards.visit import Visit
from tardy_core.system.loopback import address_of, serving
from tardy_core.system.secret import kept_secret
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.damage import DamagedError
from tardy_core.warehouse.tables.data import DATA_DOCS

ASSETS = Path(__file__).with_name("assets")
REFRESH_SECONDS = 3
"""How often the browser asks whether the warehouse has changed."""
NARROW_PIXELS = 700
"""In a narrower window, charts are laid out for a phone."""
SOLVE = "/solve"

_TITLES = {path: page.title for path, page in PAGES.items()} | {SOLVE: "Solve"}
_NOT_FOUND = Page("Not found", "", lambda _: [Card("Address", "There is no such page")])
_ON_NAVIGATE = f"() => {{ window.scrollTo(0, 0); return window.innerWidth < {NARROW_PIXELS}; }}"


@contextmanager
def dashboard_on(listener: socket.socket, workspace: Path) -> Iterator[str]:
    """Serve the workspace's dashboard on the listener, and give the link that opens it."""
    app = WSGIMiddleware(create_app(workspace).server)
    secret = kept_secret(workspace / "dashboard.secret")
    with serving(WithSecret(app, secret), listener):  # type: ignore[arg-type]
        yield f"{address_of(listener)}/?token={secret}"


def create_app(path: Path) -> Dash:
    """The app; `dashboard_on` keeps other accounts, and other sites' pages, away from it."""
    workspace = Workspace.open(path)
    app = Dash(
        __name__,
        title="Tardy",
        update_title="",
        assets_folder=str(ASSETS),
        suppress_callback_exceptions=True,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">')
    app.layout = _frame(workspace)
    _draw_pages(app, workspace)
    _follow_choices(app, workspace)
    _serve_data_docs(app, workspace)
    callbacks.register(app, workspace)
    return app


def _frame(workspace: Workspace) -> list[Component]:
    where = html.Span(workspace.root.name, title=str(workspace.root), className="workspace")
    solving = heading("Solve", "Schedule your own jobs, and see why any are late.")
    return [
        html.Header([dcc.Link("Tardy", href="/", className="brand"), html.Nav(id="tabs"), where]),
        html.Main(id="page"),
        html.Main(html.Div([solving, *view.form()], className="blocks"), id="solve", hidden=True),
        dcc.Location(id="address", refresh="callback-nav"),
        dcc.Store(id="narrow"),
        dcc.Store(id="parts"),
        dcc.Interval(id="clock", interval=1000 * REFRESH_SECONDS),
    ]


def _draw_pages(app: Dash, workspace: Workspace) -> None:
    app.clientside_callback(_ON_NAVIGATE, Output("narrow", "data"), Input("address", "pathname"))

    @app.callback(Output("parts", "data"), Input("clock", "n_intervals"), State("parts", "data"))
    def watch(_: int | None, seen: str | None) -> Any:
        """A page is drawn again only when a part has come or gone."""
        return no_update if (parts := version(workspace)) == seen else parts

    @app.callback(
        Output("page", "children"),
        Output("tabs", "children"),
        Output("solve", "hidden"),
        Input("address", "pathname"),
        Input("address", "search"),
        Input("narrow", "data"),
        Input("parts", "data"),
    )
    def draw(path: str, search: str, narrow: bool, _: str) -> tuple[Any, list[Component], bool]:
        section = "/" + path.split("/")[1]
        tabs = [link(Link(title, each, each == section)) for each, title in _TITLES.items()]
        if path == SOLVE:
            return [], tabs, False
        page = (PAGES | DETAILS).get(path, _NOT_FOUND)
        blocks = render(_blocks(page, Visit.at(workspace, path, search)), narrow)
        content = [heading(page.title, page.purpose), *blocks]
        return html.Div(content, id=f"page-{page.title}", className="blocks"), tabs, True


def _serve_data_docs(app: Dash, workspace: Workspace) -> None:
    def data_docs(part: str) -> Response:
        """The workspace may be another's, so its page may run and load nothing."""
        page = send_from_directory(workspace.parts, f"{part}/{DATA_DOCS}")
        policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
        page.headers["Content-Security-Policy"] = policy
        return page

    app.server.add_url_rule(f"{DATA_DOCS_PATH}<part>", view_func=data_docs)


def _blocks(page: Page, visit: Visit) -> Sequence[Block]:
    try:
        return page.blocks(visit)
    except (duckdb.Error, DamagedError) as error:
        return [Card("Warehouse", "This page cannot be read", [str(error)], tone="alarming")]


def _follow_choices(app: Dash, workspace: Workspace) -> None:
    """A filter or a click on a point changes the address, and only the address changes the page."""

    @app.callback(
        Output("address", "href"),
        Input({"filter": ALL}, "value"),
        State({"filter": ALL}, "id"),
        State("address", "pathname"),
        State("address", "search"),
        prevent_initial_call=True,
    )
    def filtered(values: list[Any], filters: list[dict[str, str]], path: str, search: str) -> str:
        visit = Visit.at(workspace, path, search)
        chosen = {each["filter"]: value for each, value in zip(filters, values, strict=True)}
        if (address := visit.address_with(chosen)) == visit.address_with({}):
            raise PreventUpdate
        return address

    @app.callback(
        Output("address", "href", allow_duplicate=True),
        Input({"chart": ALL}, "clickData"),
        prevent_initial_call=True,
    )
    def clicked(_: list[Any]) -> str:
        clicks = [each["value"] for each in ctx.triggered if each["value"]]
        if not clicks or not isinstance(point := clicks[0]["points"][0].get("customdata"), str):
            raise PreventUpdate
        return f"/methods/instances?{point}"
