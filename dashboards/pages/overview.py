"""The Overview page, and the scores and headline charts that the Methods page shares with it."""

from functools import partial
from typing import Any

from dashboards.figures.headline import gap_chart, time_chart, trained_range
from dashboards.pages.nights import status_cards
from dashboards.ui.blocks import Block, Card, ChartQuery
from dashboards.visit import Visit, sql_in

NOTHING_COMPARED = Card(
    "Methods", "No comparison yet", ["This sets them against the ILP:"], "tardy run"
)

_ENTRANTS = """
SELECT run_id, method, model_id, family, min_size, max_size
FROM scores
JOIN (SELECT run_id, flow FROM runs) USING (run_id)
LEFT JOIN (SELECT model_id, min_size, max_size FROM models) USING (model_id)
GROUP BY run_id, flow, method, model_id, family, min_size, max_size
ORDER BY
    flow SIMILAR TO 'pipeline|.*evaluate.*' DESC,
    bool_or(method = 'ilp') OVER (PARTITION BY run_id) DESC,
    max(max(evaluated_at)) OVER (PARTITION BY run_id) DESC,
    method, model_id, family
"""

_SCORES = """SELECT * FROM scores
WHERE {where}
QUALIFY evaluated_at = max(evaluated_at)
    OVER (PARTITION BY run_id, name, backend, model_id, family, size)
ORDER BY name, backend, family, size"""


def overview(visit: Visit) -> list[Block]:
    """The charts are of the pipeline's latest run; failing that, of whatever was evaluated last."""
    cards: list[Card] = status_cards(visit)
    if not (evaluated := entrants(visit)):
        return [*cards, NOTHING_COMPARED]
    run_id = evaluated[0]["run_id"]
    shown = [row for row in evaluated if row["run_id"] == run_id]
    gap, time = headlines(scores(sql_in("run_id", [run_id])), shown)
    if not any(row["method"] == "ilp" for row in shown):
        return [*cards, NOTHING_COMPARED, *visit.charts(gap)]
    return [*cards, *visit.charts(gap, time)]


def entrants(visit: Visit) -> list[dict[str, Any]]:
    """Who was evaluated in which run: the pipeline's runs first, and the latest of them first."""
    return visit.rows(_ENTRANTS)


def scores(where: str) -> str:
    """SQL for the scores that meet `where`. If a run's seeds repeat an entrant, it counts once."""
    return _SCORES.format(where=where)


def headlines(sql: str, shown: list[dict[str, Any]]) -> tuple[ChartQuery, ChartQuery]:
    """Gap and time by size. The training range is shaded if the `shown` entrants agree on it."""
    gap = partial(gap_chart, trained=trained_range(shown))
    return ChartQuery(sql, gap), ChartQuery(sql, time_chart)
