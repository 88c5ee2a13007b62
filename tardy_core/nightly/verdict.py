"""Decides a night's trial. Verdict and promotion are one part: both hold, or neither."""

from typing import Any

import numpy as np

from tardy_core.nightly.champion import CHAMPION_LOCK, VERDICT, Champion, champion_of, change
from tardy_core.nightly.paired_test import Gaps, Judgement, compare, judge, means, weights_of
from tardy_core.nightly.settings import Night
from tardy_core.pipeline.runs import Run, now
from tardy_core.warehouse import staging
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.tables.nights import COMPARISONS, PROMOTIONS, VERDICTS

_GAPS = """
WITH trial AS (
    SELECT *, coalesce(optimum, min(objective) OVER (PARTITION BY instance_id)) AS best
    FROM evaluations WHERE evaluation = ?
), gaps AS (
    SELECT instance_id, source, size, name, (objective - best) / greatest(objective, 1) AS gap
    FROM trial
)
SELECT
    source,
    size,
    max(gap) FILTER (name = 'champion') AS champion,
    max(gap) FILTER (name = 'challenger') AS challenger,
    max(gap) FILTER (name = 'greedy') AS greedy
FROM gaps GROUP BY instance_id, source, size ORDER BY instance_id
"""


def verdict_name(run: Run) -> str:
    """The part that `decide` publishes; a night that has it is not trained again."""
    return VERDICT + run.run_id


def decide(run: Run, night: Night, evaluation: str, champion: str | None, challenger: str) -> None:
    """Judge the trial, and promote the challenger if it wins and the champion may change."""
    workspace, stamp = run.workspace, {"run_id": run.run_id}
    gaps = _gaps(run, evaluation, champion)
    comparisons = compare(gaps)
    judgement = judge(gaps, comparisons, night.trial)
    with workspace.lock(CHAMPION_LOCK), staging(workspace, verdict_name(run)) as part:
        if part:
            judgement = _allowed(judgement, champion_of(workspace, night.method), champion)
            entrants = {"method": night.method, "champion": champion, "challenger": challenger}
            scores = means(gaps, weights_of(gaps, night.trial))
            part.write(VERDICTS, [stamp | entrants | scores | _columns(judgement)])
            part.write(COMPARISONS, [stamp | row for row in comparisons])
            if judgement.wins:
                row = change(workspace, challenger, "promoted", judgement.reason, run.run_id)
                part.write(PROMOTIONS, [row])


def _gaps(run: Run, evaluation: str, champion: str | None) -> Gaps:
    """Where a label is not proven, the best of the trial's schedules stands in for the optimum."""
    rows = query(run.workspace, _GAPS, [evaluation])
    gaps = Gaps(*(np.asarray(rows[name]) for name in Gaps._fields))
    return gaps if champion else gaps._replace(champion=None)


def _allowed(judgement: Judgement, present: Champion, champion: str | None) -> Judgement:
    if judgement.wins and present.model_id != champion:
        reason = (
            f"{present.model_id} became the champion during the night, and was not in the trial."
        )
        return judgement._replace(wins=False, outcome="champion changed", reason=reason)
    if judgement.wins and present.pinned:
        reason = f"{judgement.reason} But the champion is pinned."
        return judgement._replace(wins=False, outcome="pinned", reason=reason)
    return judgement


def _columns(judgement: Judgement) -> dict[str, Any]:
    columns = judgement._asdict()
    return {"promoted": columns.pop("wins"), **columns, "decided_at": now()}
