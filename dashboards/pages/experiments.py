"""The Experiments page: the thesis's five figures, further experiments and the flow-shop paper."""

import json
from collections.abc import Callable, Mapping
from functools import partial

import plotly.graph_objects as go
import pyarrow as pa

from dashboards.estimates import table
from dashboards.figures import flowshop
from dashboards.figures.experiments import FIGURES
from dashboards.flowshop_tables import TABLES
from dashboards.style import escaped, titled
from dashboards.ui.blocks import Block, Card, ChartQuery, Filters, Link, Links, Row, Table, of_run
from dashboards.visit import Visit, address
from tardy_core.pipeline.settings import Entrant

THESIS = ("5.1", "5.2", "5.3", "5.4", "5.5")
FLOW_SHOP = ("flowshop-table", "flowshop-learning")

_RUNS = """
SELECT regexp_extract(flow, 'experiment-(.+)-', 1) AS name, run_id, settings
FROM runs WHERE flow LIKE 'experiment-%' AND status = 'finished' ORDER BY ended_at DESC
"""


def experiments(visit: Visit) -> list[Block]:
    """Links to the experiments, and the one that the address chooses: by default the thesis's."""
    runs = visit.rows(_RUNS)
    latest = {run["name"]: run for run in reversed(runs)}
    chosen = visit.choice("experiment") or "thesis"
    if chosen == "thesis":
        blocks = _thesis(visit, latest)
    elif chosen == "flowshop":
        blocks = _flow_shop(visit, latest)
    else:
        blocks = _in_full(visit, [run for run in runs if run["name"] == chosen])
    return [*_contents(latest, chosen), *blocks]


def every_experiment(visit: Visit) -> list[Block]:
    """The latest run of each, for a page that has no links."""
    latest = {run["name"]: run for run in reversed(visit.rows(_RUNS))}
    runs = [latest[name] for name in sorted(latest) if name not in FLOW_SHOP]
    results = (block for run in runs for block in _results(visit, run))
    return [*_missing("The thesis", THESIS, latest), *results, *_flow_shop(visit, latest)]


def _contents(latest: Mapping[str, Row], chosen: str) -> list[Links]:
    further = {name: name for name in sorted(latest) if name not in THESIS + FLOW_SHOP}
    groups = {
        "The thesis": {"thesis": "All five"} | {name: name for name in THESIS if name in latest},
        "Further": further or {"further": "None yet"},
        "Flow shops": {"flowshop": "The paper"},
    }

    def link(name: str, text: str) -> Link:
        return Link(text, address("/experiments", {"experiment": name}), name == chosen)

    return [Links(title, [*map(link, names, names.values())]) for title, names in groups.items()]


def _thesis(visit: Visit, latest: Mapping[str, Row]) -> list[Block]:
    charts = visit.charts(*(_queries(latest[name])[0] for name in THESIS if name in latest))
    return [*_missing("The thesis", THESIS, latest), *charts]


def _flow_shop(visit: Visit, latest: Mapping[str, Row]) -> list[Block]:
    blocks: list[Block] = [*_missing("The flow-shop paper", FLOW_SHOP, latest)]
    for run_id in (latest[name]["run_id"] for name in FLOW_SHOP if name in latest):
        blocks += visit.charts(*(each.of_run(run_id) for each in flowshop.FIGURES.values()))
        for title, template in TABLES.items():
            if len(rows := visit.read(sql := of_run(template, run_id))):
                blocks.append(Table(title, f"From the run {run_id}.", rows, sql))
    return blocks


def _missing(title: str, names: tuple[str, ...], latest: Mapping[str, Row]) -> list[Card]:
    absent = [name for name in names if name not in latest]
    headline = f"{len(absent)} of {len(names)} experiments not run yet"
    return [Card(title, headline, command=f"tardy experiment {' '.join(absent)}")] * bool(absent)


def _in_full(visit: Visit, runs: list[Row]) -> list[Block]:
    """One of an experiment's runs: by default the latest."""
    if not runs or runs[0]["name"] in FLOW_SHOP:
        lines = ["With no name, the command lists them all."]
        return [Card("Further experiments", "Not run yet", lines, "tardy experiment calibration")]
    run = next((run for run in runs if run["run_id"] == visit.choice("run_id")), runs[0])
    ids = [run["run_id"] for run in runs]
    choice = Filters([visit.filter("run_id", "Run", ids, ids[0], multi=False)])
    return [*[choice] * (len(runs) > 1), *_results(visit, run)]


def _results(visit: Visit, run: Row) -> list[Block]:
    plan, _ = json.loads(run["settings"])
    lines = table(visit.workspace, run["run_id"], [Entrant(**each) for each in plan["entrants"]])
    note = "Mean gap in percent, with 95% intervals; the last column is paired with the first row."
    return [*visit.charts(*_queries(run)), Table("Results", note, pa.Table.from_pylist(lines))]


def _queries(run: Row) -> list[ChartQuery]:
    names = json.loads(run["settings"])[0]["figures"]
    queries = (FIGURES[name].of_run(run["run_id"]) for name in names)
    return [ChartQuery(sql, partial(_retitled, draw, _title(run))) for sql, draw in queries]


def _retitled(draw: Callable[[pa.Table], go.Figure], title: str, rows: pa.Table) -> go.Figure:
    """The figure under its experiment's title; its own opens the subtitle."""
    own = (figure := draw(rows)).layout.title
    return titled(figure, escaped(title), f"{own.text}. {own.subtitle.text}")


def _title(run: Row) -> str:
    title = json.loads(run["settings"])[0]["title"]
    return f"{run['name']} {title}" if run["name"] in THESIS else str(title)
