"""The tables of the flow-shop paper's experiments. Its x₁ to x₃ are x0 to x2 here."""

import pyarrow as pa

from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_REPEATS = """
SELECT
    name AS method,
    count(*) AS runs,
    round(avg(makespan), 1) AS makespan,
    round(avg(makespan / optimum), 4) AS "ratio to the optimum",
    round(stddev(makespan / optimum), 4) AS "its deviation",
    round(avg(x0), 3) AS x0, round(avg(x1), 3) AS x1, round(avg(x2), 3) AS x2
FROM flowshop_trials WHERE run_id = $run_id AND series = 'table'
GROUP BY name ORDER BY runs DESC, name
"""

_TESTS = """
SELECT
    if(optimal = 'chosen', 'least expected', 'least observed') AS "optimal parameters",
    series AS "of",
    against,
    round(distance, 4) AS "energy distance",
    round(p_value, 4) AS p
FROM flowshop_tests WHERE run_id = $run_id ORDER BY optimal, series DESC, against
"""

_UNSEEN = """
WITH ratios AS (
    SELECT *, makespan / optimum AS ratio FROM flowshop_trials
    WHERE run_id = $run_id AND series = 'unseen'
), paired AS (
    SELECT own.*, 100 * (own.ratio - even.ratio) AS points
    FROM ratios AS own LEFT JOIN (FROM ratios WHERE name = 'uniform') AS even
    USING (problem, orders)
)
SELECT
    name AS parameters,
    orders AS "best of",
    round(avg(x0), 2) AS x0, round(avg(x1), 2) AS x1, round(avg(x2), 2) AS x2,
    round(avg(ratio), 4) AS "ratio to the optimum",
    round(avg(points), 2) AS "points over uniform",
    round(1.96 * stddev(points) / sqrt(count(*)), 2) AS "± at 95%",
    count(*) AS problems
FROM paired GROUP BY name, orders ORDER BY orders, avg(ratio)
"""

TABLES = {
    "Table 1: one problem, tuned again and again": _REPEATS,
    "Whether two sets of optimal parameters have one distribution": _TESTS,
    "Learned and other parameters on unseen problems": _UNSEEN,
}


def tables(workspace: Workspace, run_id: str) -> dict[str, pa.Table]:
    """Those of `TABLES` that the run has rows for."""
    found = {title: query(workspace, sql, {"run_id": run_id}) for title, sql in TABLES.items()}
    return {title: rows for title, rows in found.items() if len(rows)}
