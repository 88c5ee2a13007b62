"""What a night leaves to read in Prefect's UI."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from tardy_core.nightly.health import verdict_lines
from tardy_core.pipeline.runs import Run
from tardy_core.warehouse.reading import query

_COMPARISONS = """
SELECT
    source,
    coalesce(size::VARCHAR, 'all') AS jobs,
    instances,
    format('{:.1f}%', 100 * champion_gap) AS champion,
    format('{:.1f}%', 100 * challenger_gap) AS challenger,
    format('{:.1f}%', 100 * greedy_gap) AS greedy,
    clearly_worse
FROM comparisons WHERE run_id = ? ORDER BY source, size NULLS FIRST
"""


def show_table(key: str, rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """An artifact of these columns, if there are any rows."""
    if rows:
        create_markdown_artifact(_table(rows, columns), key, _sync=True)


def show_verdict(run: Run) -> None:
    (verdict,) = query(run.workspace, "FROM verdicts WHERE run_id = ?", [run.run_id]).to_pylist()
    comparisons = query(run.workspace, _COMPARISONS, [run.run_id])
    lines = verdict_lines(verdict)
    get_run_logger().info(" ".join(lines))
    models = f"Champion: {verdict['champion'] or 'none'}. Challenger: {verdict['challenger']}."
    table = _table(comparisons.to_pylist(), comparisons.column_names)
    create_markdown_artifact("\n\n".join([*lines, models, table]), "verdict", _sync=True)


def _table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    head = [line(name.replace("_", " ") for name in columns), line("---" for _ in columns)]
    return "\n".join([*head, *(line(_cell(row[name]) for name in columns) for row in rows)])


def _cell(value: object) -> str:
    """A value as text that Markdown leaves as it is."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
