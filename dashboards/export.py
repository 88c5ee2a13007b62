"""The dashboard as one page that needs no server and no network."""

from html import escape
from importlib.resources import files
from pathlib import Path

from plotly.offline import get_plotlyjs

from dashboards.overview import Card, Chart, overview
from tardy_core.errors import TardyError
from tardy_core.files import write_text
from tardy_core.pages import CONFIG
from tardy_core.warehouse import Workspace

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Tardy</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{style}</style><script>{plotly}</script></head>
<body><header><h1>Tardy</h1></header><main>{sections}</main></body></html>
"""


def export_page(workspace: Workspace, path: Path) -> None:
    sections = (
        _card(each) if isinstance(each, Card) else _chart(each) for each in overview(workspace)
    )
    style = (files("dashboards") / "assets" / "style.css").read_text(encoding="utf-8")
    page = _PAGE.format(style=style, plotly=get_plotlyjs(), sections="\n".join(sections))
    try:
        write_text(page, path)
    except OSError as error:
        raise TardyError(f"{path} cannot be written: {error.strerror}") from None


def _card(card: Card) -> str:
    lines = "".join(f"<p>{escape(line)}</p>" for line in card.lines)
    command = f"<pre>{escape(card.command)}</pre>" if card.command else ""
    return (
        f'<section class="{"alarming" if card.alarming else ""}"><h2>{escape(card.title)}</h2>'
        f"<strong>{escape(card.headline)}</strong>{lines}{command}</section>"
    )


def _chart(chart: Chart) -> str:
    figure = chart.figure.to_html(CONFIG, include_plotlyjs=False, full_html=False)
    return (
        f'<section class="chart"><div class="figure">{figure}</div>'
        f"<details><summary>SQL</summary><pre>{escape(chart.sql)}</pre></details></section>"
    )
