"""What the overview shows, for the app and for the exported page alike."""

from typing import NamedTuple

import plotly.graph_objects as go

from dashboards.figures.headline import gap_chart, time_chart
from dashboards.figures.nights import gap_by_night_chart
from tardy_core.nightly import health
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.definitions import literal
from tardy_core.warehouse.reading import query

_LATEST_EVALUATION = """
SELECT evaluation, min(min_size) AS least, max(max_size) AS most, bool_or(method = 'ilp') AS timed
FROM scores
JOIN (SELECT run_id, flow FROM runs) USING (run_id)
LEFT JOIN (SELECT model_id, min_size, max_size FROM models) USING (model_id)
GROUP BY evaluation, flow
ORDER BY flow SIMILAR TO 'pipeline|.*evaluate.*' DESC, timed DESC, max(evaluated_at) DESC
LIMIT 1
"""

_NIGHTS = """SELECT * FROM gap_by_night
WHERE method = (SELECT arg_max(method, decided_at) FROM verdicts)"""


class Card(NamedTuple):
    title: str
    headline: str
    lines: list[str]
    command: str | None = None
    """What fills it, if it is empty."""
    alarming: bool = False


class Chart(NamedTuple):
    figure: go.Figure
    sql: str


def overview(workspace: Workspace) -> list[Card | Chart]:
    return [
        *_champions(workspace),
        _last_night(workspace),
        *_headlines(workspace),
        *_nights(workspace),
    ]


def _champions(workspace: Workspace) -> list[Card]:
    cards = [
        Card("Champion", each["model_id"], [health.title_line(each)])
        for each in health.champions(workspace)
    ]
    return cards or [Card("Champion", "None yet", ["The first night crowns one."])]


def _last_night(workspace: Workspace) -> Card:
    if not (night := health.last_night(workspace)):
        lines = ["tardy up retrains every night. To run one now:"]
        return Card("Last night", "None yet", lines, "tardy night")
    headline = (
        f"{night['status'].capitalize()}, {night['attempted_at'].astimezone():%Y-%m-%d %H:%M}"
    )
    return Card("Last night", headline, health.story(night), alarming=health.failed(night))


def _headlines(workspace: Workspace) -> list[Card | Chart]:
    """From the pipeline's latest run; failing that, from whatever was evaluated last."""
    missing = Card("Methods", "No comparison yet", ["This sets them against the ILP:"], "tardy run")
    if not (found := query(workspace, _LATEST_EVALUATION).to_pylist()):
        return [missing]
    (latest,) = found
    where = f"WHERE evaluation = {literal(latest['evaluation'])} AND source = 'generated'"
    gaps, times = (f"SELECT * FROM {view}\n{where}" for view in ("gap_by_size", "time_by_size"))
    trained = (latest["least"], latest["most"]) if latest["least"] else None
    gap = Chart(gap_chart(query(workspace, gaps), trained), gaps)
    if not latest["timed"]:
        return [missing, gap]
    return [gap, Chart(time_chart(query(workspace, times)), times)]


def _nights(workspace: Workspace) -> list[Chart]:
    rows = query(workspace, _NIGHTS)
    return [Chart(gap_by_night_chart(rows), _NIGHTS)] if len(rows) else []
