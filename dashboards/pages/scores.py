"""What the overview and the page of methods share: which scores, and the headline charts."""

from functools import partial
from typing import Any

from dashboards.blocks import Card
from dashboards.drawing import Drawing
from dashboards.figures.headline import gap_chart, time_chart, trained_range
from dashboards.visit import Visit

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


def entrants(visit: Visit) -> list[dict[str, Any]]:
    """Who was evaluated in which run: the pipeline's runs first, and the latest of them first."""
    return visit.rows(_ENTRANTS)


def scores(where: str) -> str:
    """SQL for scores. Where a run's seeds repeat an entrant, it counts once."""
    return _SCORES.format(where=where)


def headlines(sql: str, shown: list[dict[str, Any]]) -> tuple[Drawing, Drawing]:
    """The training range is shaded if the `shown` entrants' networks agree on it."""
    return Drawing(sql, partial(gap_chart, trained=trained_range(shown))), Drawing(sql, time_chart)
