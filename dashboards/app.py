"""The Dash app over the warehouse. It holds no file, so it never blocks a run."""

from pathlib import Path

from dash import Dash, Input, Output, State, dcc, html
from dash.exceptions import PreventUpdate

from dashboards.overview import Card, Chart, overview
from tardy_core.pages import CONFIG
from tardy_core.pipeline.runs import key
from tardy_core.warehouse import Workspace

ASSETS = Path(__file__).with_name("assets")
REFRESH_SECONDS = 5


def create_app(path: Path) -> Dash:
    """The app; `flows.loopback.serving` keeps other sites' pages away from it."""
    workspace = Workspace.open(path)
    app = Dash(__name__, title="Tardy", update_title="", assets_folder=str(ASSETS))
    app.layout = [
        html.Header([html.H1("Tardy"), html.P(str(workspace.root))]),
        html.Main(id="page"),
        dcc.Store(id="shown"),
        dcc.Interval(id="clock", interval=1000 * REFRESH_SECONDS),
    ]

    @app.callback(
        Output("page", "children"),
        Output("shown", "data"),
        Input("clock", "n_intervals"),
        State("shown", "data"),
    )
    def draw(_: int | None, shown: str | None) -> tuple[list[html.Section], str]:
        """Draw again only when a part has come or gone, so that a reader's zoom stays."""
        if (parts := key(workspace.names())) == shown:
            raise PreventUpdate
        items = overview(workspace)
        return [_card(each) if isinstance(each, Card) else _chart(each) for each in items], parts

    return app


def _card(card: Card) -> html.Section:
    content = [html.H2(card.title), html.Strong(card.headline), *map(html.P, card.lines)]
    command = [html.Pre(card.command)] if card.command else []
    return html.Section([*content, *command], className="alarming" if card.alarming else "")


def _chart(chart: Chart) -> html.Section:
    graph = dcc.Graph(figure=chart.figure, config=CONFIG, responsive=True, className="figure")
    sql = html.Details([html.Summary("SQL"), html.Pre(chart.sql)])
    return html.Section([graph, sql], className="chart")
