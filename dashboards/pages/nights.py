"""The Nights page: what each night found and decided."""

from typing import Any

from dashboards.figures.nights import drift_chart, gap_by_night_chart, training_chart, trial_chart
from dashboards.ui.blocks import Block, Card, ChartQuery, Filters, Tone
from dashboards.ui.formatting import format_cell
from dashboards.visit import Visit, sql_in
from tardy_core.nightly import health
from tardy_core.nightly.data import NIGHTLY
from tardy_core.warehouse.definitions import literal

_CURVES_SHOWN = 4
"""How many of the latest models' training curves are drawn while none is chosen."""

_MODELS = """
SELECT model_id, method, model_id IN (SELECT challenger FROM verdicts) AS nightly
FROM models ORDER BY nightly DESC, created_at DESC
"""

_GAPS = "SELECT * FROM gap_by_night WHERE {method} ORDER BY night, source"

_VERDICTS = """SELECT
    coalesce(decided_at, ended_at) AS decided,
    CASE
        WHEN promoted THEN 'promoted'
        WHEN NOT promoted THEN 'refused'
        WHEN NOT learns THEN 'nothing to learn'
        ELSE status
    END AS verdict,
    coalesce(verdicts.reason, CASE WHEN NOT learns THEN agendas.reason END, message) AS reason,
    instances,
    champion_gap AS "champion's gap",
    challenger_gap AS "challenger's gap",
    greedy_gap AS "greedy's gap"
FROM runs
LEFT JOIN (FROM verdicts WHERE {method}) AS verdicts USING (run_id)
LEFT JOIN (FROM agendas WHERE {method}) AS agendas USING (run_id)
WHERE flow = {flow} AND (promoted IS NOT NULL OR NOT learns OR status = 'failed')
ORDER BY decided DESC"""

_CHANGES = """SELECT happened_at AS "when", action, model_id AS champion, reason
FROM promotions WHERE {method} AND run_id IS NULL ORDER BY number DESC"""

_CURVES = """SELECT model_id, name, method, instances, step, loss,
    validation_loss, validation_gap, curves.tardiness_accuracy
FROM training_curves AS curves JOIN models USING (model_id)
WHERE {models} ORDER BY created_at DESC, step"""

_TRIAL = """SELECT
    time_limit,
    sum(champion / weight) / sum(best_known / weight) - 1 AS champion,
    sum(challenger / weight) / sum(best_known / weight) - 1 AS challenger,
    count(*) AS tables
FROM paired_runs
WHERE run_id = (SELECT arg_max(run_id, decided_at) FROM verdicts WHERE method = 'auto')
GROUP BY ALL HAVING sum(best_known) > 0 ORDER BY time_limit"""

_DRIFT = """SELECT night, drift.*
FROM drift JOIN (SELECT DISTINCT run_id, night FROM gap_by_night WHERE {method}) USING (run_id)
ORDER BY night, feature"""


def nights(visit: Visit) -> list[Block]:
    """Of one method, as each has a champion of its own: by default the last to be trained."""
    models = visit.rows(_MODELS)
    method = visit.choice("method") or next((row["method"] for row in models), "auto")
    own = [row["model_id"] for row in models if row["method"] == method]
    curves = visit.chosen("model_id") or own[:_CURVES_SHOWN] or [""]
    chosen = sql_in("method", [method])
    filters = [
        visit.filter("method", "Method", (row["method"] for row in models), method, multi=False),
        visit.filter("model_id", "Training curves of", own, "the latest models", multi=True),
    ]
    tables = [
        visit.table(
            "Promotions and refusals",
            "A challenger must be better beyond noise, and clearly worse nowhere.",
            _VERDICTS.format(method=chosen, flow=literal(NIGHTLY)),
        ),
        visit.table("Changes by hand", "Rollbacks and pins.", _CHANGES.format(method=chosen)),
    ]
    charts = [
        ChartQuery(_CURVES.format(models=sql_in("model_id", curves)), training_chart),
        ChartQuery(_DRIFT.format(method=chosen), drift_chart),
    ]
    headline = ChartQuery(_GAPS.format(method=chosen), gap_by_night_chart)
    if method == "auto":
        filters, headline, charts = filters[:1], ChartQuery(_TRIAL, trial_chart), []
    return [
        *[Filters(filters)] * bool(models),
        *status_cards(visit),
        *visit.charts(headline),
        *(table for table in tables if len(table.rows)),
        *visit.charts(*charts),
    ]


def status_cards(visit: Visit) -> list[Card]:
    """The champions, and how the last night went."""
    champions = [_champion(row) for row in health.champions(visit.workspace)]
    nobody = Card("Champion", "None yet", ["The first night crowns one."])
    return [*(champions or [nobody]), _last_night(visit)]


def _champion(row: dict[str, Any]) -> Card:
    lines = [health.champion_line(row)]
    if row["method"] == "auto" and row["reason"]:
        lines.append(row["reason"])
    if row["max_size"]:
        lines.append(f"It learnt from instances of up to {row['max_size']:,} jobs.")
    return Card("Champion", row["model_id"], lines, tone="good")


def _last_night(visit: Visit) -> Card:
    if not (night := health.last_night(visit.workspace)):
        lines = ["tardy up learns from the inbox every night. To run one now:"]
        return Card("Last night", "None yet", lines, "tardy night")
    headline = f"{night['status'].capitalize()}, {format_cell('when', night['attempted_at'])}"
    tone: Tone = "alarming" if health.failed(night) else "plain"
    return Card("Last night", headline, health.night_lines(night), tone=tone)
