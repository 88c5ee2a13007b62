"""The Data page: the instances before and after resampling, and the checks on them."""

from dashboards.figures.data import counts_chart
from dashboards.ui.blocks import DATA_DOCS_PATH, Block, Card, ChartQuery, Filters, Table
from dashboards.visit import Visit, sql_in
from tardy_core.planning.output.wording import counted

_EMPTY = Card("Data", "No instances yet", ["This draws, labels and checks some:"], "tardy run")

_SAMPLES = """
SELECT sample FROM counts_by_size JOIN runs USING (run_id)
GROUP BY sample ORDER BY bool_and(flow LIKE 'experiment-%'), max(started_at) DESC, sample
"""

_COUNTS = """SELECT size, sum(COLUMNS('labelled|proven|kept|train|validation|test'))::BIGINT
FROM counts_by_size WHERE {sample} GROUP BY size ORDER BY size"""

_VALIDATED = "SELECT run_id FROM quality_checks GROUP BY run_id ORDER BY max(checked_at) DESC"

_LATEST_CHECKS = """WITH latest AS (
    FROM quality_checks WHERE {runs}
    QUALIFY checked_at = max(checked_at) OVER (PARTITION BY labelling)
)"""

_CHECKS = """{latest}
SELECT
    if(bool_and(passed), 'passed', 'failed') AS result,
    suite,
    name AS "what must hold",
    sum(checked)::BIGINT AS "rows checked",
    sum(failed)::BIGINT AS "rows failed"
FROM latest GROUP BY ALL ORDER BY result, suite, name"""

_FAILING = """{latest}
SELECT name AS "what must hold", unnest(failing_rows) AS "failing row", labelling
FROM latest WHERE NOT passed ORDER BY ALL"""

_VALIDATIONS = """{latest}
SELECT
    data_docs AS report,
    if(bool_and(passed), 'passed', 'failed') AS result,
    split_part(labelling, '.', 2) AS dataset,
    checked_at AS checked
FROM latest WHERE data_docs IS NOT NULL GROUP BY ALL ORDER BY checked DESC"""

_SETS = """SELECT dataset, source, family, instances, duplicates, created_at AS made
FROM datasets ORDER BY created_at DESC"""

_TOTALS = "SELECT count(*) AS sets, coalesce(sum(instances), 0)::BIGINT AS instances FROM datasets"


def data(visit: Visit) -> list[Block]:
    """One sample's counts, by default the latest's, with the checks and the data sets."""
    (totals,) = visit.rows(_TOTALS)
    if not totals["sets"]:
        return [_EMPTY]
    samples = [row["sample"] for row in visit.rows(_SAMPLES)]
    sample = visit.choice("sample") or next(iter(samples), "none yet")
    runs = (row["run_id"] for row in visit.rows(_VALIDATED))
    filters = [
        visit.filter("sample", "Sample", samples, sample, multi=False),
        visit.filter("run_id", "Checks made by", runs, "all runs", multi=True),
    ]
    sets = counted(totals["sets"], "data set")
    stored = Card("Stored", f"{totals['instances']:,} instances", [f"In {sets}."])
    verdict, *checks = _checks(visit)
    return [
        Filters(filters),
        stored,
        verdict,
        *visit.charts(ChartQuery(_COUNTS.format(sample=sql_in("sample", [sample])), counts_chart)),
        *checks,
        visit.table("Data sets", "Duplicates were stored already, and are left out.", _SETS),
    ]


def _checks(visit: Visit) -> list[Block]:
    """A card with the verdict; the rows that fail, if any do; and all the checks."""
    runs = visit.chosen("run_id")
    latest = _LATEST_CHECKS.format(runs=sql_in("run_id", runs) if runs else "true")
    sql = _CHECKS.format(latest=latest)
    if not len(rows := visit.read(sql)):
        return [Card("Quality", "Not checked yet", ["Each run checks its data:"], "tardy run")]
    checks = Table("Quality checks", "From each data set's latest validation.", rows, sql)
    sql = _VALIDATIONS.format(latest=latest)
    note = "Great Expectations' own report of each validation."
    docs = Table(
        "Data Docs",
        note,
        visit.read(sql),
        sql,
        leads_to=lambda row: f"{DATA_DOCS_PATH}{row['report']}",
    )
    reports = [checks, docs] if len(docs.rows) else [checks]
    if not (failed := rows["result"].to_pylist().count("failed")):
        lines = ["A network learns only from data that has passed."]
        return [Card("Quality", f"All {len(rows)} checks pass", lines, tone="good"), *reports]
    lines = ["Nothing is trained on a data set that fails."]
    return [
        Card("Quality", f"{failed} of {len(rows)} checks fail", lines, tone="alarming"),
        visit.table("Failing rows", "Up to 100 for each check.", _FAILING.format(latest=latest)),
        *reports,
    ]
