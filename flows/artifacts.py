"""Shows a run's tables in Prefect's UI, as Markdown artifacts."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from dashboards.reports import labellers
from tardy_core.nightly.health import learning_lines, recorded_run
from tardy_core.pipeline.runs import Run
from tardy_core.warehouse.reading import query

Rows = Sequence[Mapping[str, Any]]

ROWS_SHOWN = 200
"""The most rows of a table that an artifact has."""


_COMPARISONS = """
SELECT
    method,
    source,
    coalesce(size::VARCHAR, 'all') AS jobs,
    instances,
    format('{:.1f}%', 100 * champion_gap) AS champion,
    format('{:.1f}%', 100 * challenger_gap) AS challenger,
    format('{:.1f}%', 100 * greedy_gap) AS greedy,
    clearly_worse
FROM comparisons WHERE run_id = ? ORDER BY method, source, size NULLS FIRST
"""


def show_table(key: str, summary: str, rows: Rows, columns: Sequence[str]) -> None:
    """Log the summary, and make it the artifact `key`, with the first rows."""
    get_run_logger().info(summary)
    paragraphs = [summary, _table(rows[:ROWS_SHOWN], columns)] if rows else [summary]
    more = [f"And {len(rows) - ROWS_SHOWN:,} more."] if len(rows) > ROWS_SHOWN else []
    create_markdown_artifact("\n\n".join(paragraphs + more), key, description=summary)


def show_files(key: str, files: Rows, columns: Sequence[str]) -> None:
    """The artifact `key`: files by `outcome`, those with a problem first, and further `columns`."""
    counts = Counter(file["outcome"] for file in files)
    summary = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())
    troubled = sorted(files, key=lambda file: not file["reason"])
    show_table(
        key, f"Files: {summary or 'none'}.", troubled, ("name", "outcome", *columns, "reason")
    )


def show_labellers(run: Run, labelling: str) -> None:
    """Who made the labels."""
    show_table("labels", " ".join(labellers(run.workspace, labelling)), [], ())


def show_drift(features: Rows) -> None:
    """The night's rows of `drift`, if it has any."""
    if features:
        drifted = sum(feature["drifted"] for feature in features)
        summary = (
            f"The inbox differs from the training data in {drifted} of {len(features)} features."
        )
        columns = ("feature", "inbox_median", "training_median", "distance", "drifted")
        show_table("drift", summary, features, columns)


def show_verdict(run: Run) -> None:
    """What the night learnt, and its trials by source and size."""
    night = recorded_run(run.workspace, run.run_id)
    comparisons = query(run.workspace, _COMPARISONS, [run.run_id])
    models = (
        f"Champion of {each['method']} before the night: {each['champion'] or 'none'}. "
        f"Challenger: {each['challenger']}."
        for each in night["verdicts"]
    )
    summary = "\n\n".join([*learning_lines(night), *models])
    show_table("verdict", summary, comparisons.to_pylist(), comparisons.column_names)


def _table(rows: Rows, columns: Sequence[str]) -> str:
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
