"""Makes what a run ends with: a table of results, and charts as pages that need no network."""

from collections.abc import Sequence
from pathlib import Path

import plotly.graph_objects as go
import pyarrow as pa

from dashboards.figures.experiments import FIGURES
from dashboards.figures.headline import gap_chart, time_chart, trained_range
from tardy_core.system.files import write_text
from tardy_core.system.offline_charts import page
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_ASKED = "evaluation IN (SELECT unnest(?::VARCHAR[]))"

_RESULTS = f"""
SELECT
    name,
    backend,
    family,
    string_agg(DISTINCT weights, ', ' ORDER BY weights) AS model,
    sum(instances)::BIGINT AS instances,
    sum(mean_gap * proven) / nullif(sum(proven), 0) AS mean_gap,
    sum(share_optimal * proven) / nullif(sum(proven), 0) AS share_optimal,
    sum(mean_seconds * instances) / sum(instances) AS mean_seconds,
    sum(time_outs)::BIGINT AS time_outs
FROM scores
LEFT JOIN (
    SELECT model_id, CASE name WHEN 'shipped' THEN name ELSE model_id END AS weights FROM models
) USING (model_id)
WHERE {_ASKED}
GROUP BY ALL
ORDER BY family, mean_gap, name
"""

_LABELLERS = """
SELECT solver, labeller, note, count(*) AS labels, count(*) FILTER (proven) AS proven
FROM labels WHERE labelling = ? AND role = 'label' GROUP BY ALL ORDER BY note NULLS FIRST, solver
"""

_TRAINED = f"""
SELECT DISTINCT min_size, max_size FROM models JOIN scores USING (model_id) WHERE {_ASKED}
"""


def results(workspace: Workspace, evaluations: Sequence[str]) -> pa.Table:
    """A row for each entrant, back end and family, over all sizes, with a learned one's models."""
    return query(workspace, _RESULTS, [evaluations])


def labellers(workspace: Workspace, labelling: str) -> list[str]:
    """Who made how many of these labels, and why Gurobi did not, a sentence each."""
    rows = query(workspace, _LABELLERS, [labelling]).to_pylist()
    return [
        f"{row['labels']:,} labels by {row['solver']}"
        + f" ({row['labeller']})" * (row["labeller"] != "auto")
        + f", {row['proven']:,} proven"
        + (f"; not by Gurobi: {row['note']}." if row["note"] else ".")
        for row in rows
    ]


def write_charts(workspace: Workspace, evaluations: Sequence[str], run_id: str) -> list[Path]:
    """Draw the headline charts of these evaluations, and return their paths."""
    scores = query(workspace, f"FROM scores WHERE {_ASKED}", [evaluations])
    trained = trained_range(query(workspace, _TRAINED, [evaluations]).to_pylist())
    return [
        write_chart(workspace, run_id, "gap_by_size", gap_chart(scores, trained)),
        write_chart(workspace, run_id, "time_by_size", time_chart(scores)),
    ]


def draw(workspace: Workspace, run_id: str, title: str, figures: Sequence[str]) -> list[Path]:
    """Write a run's figures under the experiment's title, and return their paths."""
    paths = []
    for name in figures:
        sql, chart = FIGURES[name].of_run(run_id)
        figure = chart(query(workspace, sql)).update_layout(title_text=title)
        paths.append(write_chart(workspace, run_id, name, figure))
    return paths


def write_chart(workspace: Workspace, run_id: str, name: str, figure: go.Figure) -> Path:
    """Write `charts/RUN_ID/NAME.html`, a page that holds all that it needs."""
    path = workspace.root / "charts" / run_id / f"{name}.html"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(page(figure), path)
    return path
