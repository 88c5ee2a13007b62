"""Evaluates the champion, the challenger and the greedy rules on unseen instances, and decides."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.nightly.data import inbox_labellings
from tardy_core.nightly.network.paired_test import Gaps, compare, judge, means, weights_of
from tardy_core.nightly.overlap import independent_groups, stored_sketches
from tardy_core.nightly.settings import Night
from tardy_core.nightly.verdict import Contest, publish
from tardy_core.pipeline.columns import plain, rank_by_size
from tardy_core.pipeline.evaluate import evaluate_rows
from tardy_core.pipeline.labelled import labelled
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.settings import MAX_SIZE, Entrant
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_GAPS = """
WITH trial AS (
    SELECT *, least(label, min(objective) OVER (PARTITION BY instance_id)) AS best
    FROM evaluations
    JOIN (SELECT instance_id, min(objective) AS label FROM labels GROUP BY ALL) USING (instance_id)
    WHERE evaluation = ?
), gaps AS (
    SELECT instance_id, source, size, name, (objective - best) / greatest(objective, 1) AS gap
    FROM trial
)
SELECT
    instance_id,
    source,
    size,
    max(gap) FILTER (name = 'champion') AS champion,
    max(gap) FILTER (name = 'challenger') AS challenger,
    max(gap) FILTER (name = 'greedy') AS greedy
FROM gaps JOIN (SELECT instance_id, arrived_at FROM instances) USING (instance_id)
GROUP BY instance_id, source, size, arrived_at ORDER BY arrived_at DESC, instance_id
"""


def trial(run: Run, night: Night, fresh: str, champion: str | None, challenger: str) -> str:
    """Solve the plain test instances of the `fresh` labelling and the inbox; return the part."""
    models = {"champion": champion, "challenger": challenger}
    entrants = [
        Entrant(night.method, night.trial.backend, model, name, night.trial.time_limit)
        for name, model in models.items()
        if model
    ]
    small = pc.field("size") <= (night.resampling.max_size or MAX_SIZE)
    latest = labelled(run.workspace, inbox_labellings(run.workspace), "test")
    unseen = [*_first(run.workspace, fresh, night.trial.per_size), *latest]
    name = f"evaluate-{key(entrants)}.{run.run_id}"
    rows = pa.concat_tables(unseen).filter(small)
    rows = rows.filter(plain(rows))
    return evaluate_rows(run, name, rows, [*entrants, Entrant("greedy"), Entrant("noisy-greedy")])


def decide(run: Run, night: Night, evaluation: str, champion: str | None, challenger: str) -> None:
    """Judge the trial, and publish the verdict."""
    gaps = _gaps(run.workspace, evaluation, champion)
    comparisons, scores = compare(gaps), means(gaps, weights_of(gaps, night.trial))
    scores["independent_groups"] = len(np.unique(gaps.group))
    judgement = judge(gaps, comparisons, night.trial)
    publish(run, Contest(night.method, champion, challenger), judgement, scores, comparisons)


def _gaps(workspace: Workspace, evaluation: str, champion: str | None) -> Gaps:
    """Where a label is not proven, the best known schedule stands in for the optimum."""
    rows, sketches = query(workspace, _GAPS, [evaluation]), stored_sketches(workspace)
    groups = independent_groups([sketches.get(id_, ()) for id_ in rows["instance_id"].to_pylist()])
    rows = rows.append_column("group", pa.array(groups, pa.int64()))
    gaps = Gaps(*(np.asarray(rows[name]) for name in Gaps._fields))
    return gaps if champion else gaps._replace(champion=None)


def _first(workspace: Workspace, labelling: str, per_size: int) -> Iterator[pa.Table]:
    seen: Counter[int] = Counter()
    for rows in labelled(workspace, [labelling], "test"):
        yield rows.filter(rank_by_size(np.asarray(rows["size"]), seen) < per_size)
