"""The Methods page: any methods, models, families and runs side by side."""

from collections.abc import Sequence
from typing import Any

from dashboards.figures.comparison import accuracy_chart, optimal_chart, quality_chart
from dashboards.figures.experiments import FIGURES
from dashboards.pages.overview import NOTHING_COMPARED, entrants, headlines, scores
from dashboards.ui.blocks import Block, Card, Chart, ChartQuery, Filters
from dashboards.visit import Visit, sql_in

_NO_MATCH = Card("Methods", "Nothing matches", ["No run has evaluated all that is chosen above."])
_UNCALIBRATED = Card(
    "Calibration",
    "Not measured yet",
    ["This tests whether a network's probabilities are true:"],
    "tardy experiment calibration",
)

_ACCURACY = """WITH chosen AS ({scores}),
sampled AS (
    SELECT * FROM evaluations
    SEMI JOIN chosen USING (evaluation, name, backend, family)
    WHERE {where} AND optimum IS NOT NULL AND instance_id < '{prefix}g'
)
SELECT
    sampled.run_id, evaluation, name, method, backend, model_id, time_limit, family, sampled.size,
    count(*) AS instances,
    count(*) AS proven,
    avg(list_avg(list_transform(list_zip(sampled.tardy, label), lambda j: (j[1] = j[2])::INT)))
        AS accuracy
FROM sampled
JOIN (
    SELECT instance_id, arg_min(tardy, labelling) AS label FROM labels
    WHERE role = 'label' AND proven AND instance_id IN (SELECT instance_id FROM sampled)
    GROUP BY ALL
) USING (instance_id)
GROUP BY ALL ORDER BY ALL"""
_ACCURACY_SAMPLE = 20_000
"""About as many schedules as are compared job by job."""

_CALIBRATED = """
SELECT run_id FROM reliability JOIN runs USING (run_id)
ORDER BY {chosen} DESC, started_at DESC LIMIT 1
"""

_MODELS = """SELECT
    model_id AS model, name, max_size AS "most jobs", instances, parameters, steps,
    tardiness_accuracy AS "flag accuracy", value_accuracy AS "value accuracy"
FROM models WHERE {where} ORDER BY created_at DESC"""


def methods(visit: Visit) -> list[Block]:
    """The filters, and the charts of what they choose: by default the pipeline's latest run."""
    if not (evaluated := entrants(visit)):
        return [NOTHING_COMPARED]
    runs = visit.chosen("run_id") or _latest_runs(visit, evaluated)
    filters, where = _filters(visit, evaluated, runs), _conditions(visit, runs)
    sql = scores(where)
    if not (shown := visit.rows(sql)):
        return [filters, _NO_MATCH]
    models = sorted({row["model_id"] for row in shown} - {None})
    gap, time = headlines(sql, [row for row in evaluated if row["model_id"] in models])
    accuracy = _accuracy(where, sum(row["proven"] for row in shown))
    others = ChartQuery(sql, quality_chart), ChartQuery(sql, optimal_chart), accuracy
    blocks: list[Block] = [filters, *visit.charts(gap, time, *others), _calibration(visit, models)]
    if models:
        note = "The thesis's two accuracies, on the validation split."
        blocks.append(visit.table("Models", note, _MODELS.format(where=sql_in("model_id", models))))
    return blocks


def _latest_runs(visit: Visit, evaluated: list[dict[str, Any]]) -> list[str]:
    """For each thing that is chosen, the foremost run that has it."""
    runs = [
        next((row["run_id"] for row in evaluated if row[column] == value), evaluated[0]["run_id"])
        for column in ("method", "model_id", "family")
        for value in visit.chosen(column)
    ]
    return list(dict.fromkeys(runs or [evaluated[0]["run_id"]]))


def _filters(visit: Visit, evaluated: list[dict[str, Any]], runs: Sequence[str]) -> Filters:
    fields = {
        "method": ("Methods", "all"),
        "model_id": ("Models", "all"),
        "family": ("Families", "all"),
        "run_id": ("Runs", ", ".join(runs)),
    }
    filters = [
        visit.filter(column, caption, (row[column] for row in evaluated), placeholder, multi=True)
        for column, (caption, placeholder) in fields.items()
    ]
    return Filters(filters)


def _conditions(visit: Visit, runs: Sequence[str]) -> str:
    """Greedy stays, whatever is chosen: it is the bar that a network has to clear."""
    conditions = [sql_in("run_id", runs)]
    if chosen := visit.chosen("method"):
        conditions.append(sql_in("method", dict.fromkeys([*chosen, "greedy"])))
    if chosen := visit.chosen("model_id"):
        conditions.append(f"(model_id IS NULL OR {sql_in('model_id', chosen)})")
    if chosen := visit.chosen("family"):
        conditions.append(sql_in("family", chosen))
    return " AND ".join(conditions)


def _accuracy(where: str, schedules: int) -> ChartQuery:
    """Ids are hashes in hexadecimal, so those up to some prefix are a fair sample."""
    share = min(_ACCURACY_SAMPLE / max(schedules, 1), 1)
    prefix = f"{int(share * 0xFFFF):04x}"
    sql = _ACCURACY.format(scores=scores(where), where=where, prefix=prefix)
    return ChartQuery(sql, accuracy_chart)


def _calibration(visit: Visit, models: list[str]) -> Card | Chart:
    """Of a model on the page, if one was calibrated; otherwise of the last that was."""
    chosen = sql_in("model_id", models) if models else "model_id IS NOT NULL"
    runs = visit.rows(_CALIBRATED.format(chosen=chosen))
    queries = (FIGURES["reliability"].of_run(row["run_id"]) for row in runs)
    return next(iter(visit.charts(*queries)), _UNCALIBRATED)
