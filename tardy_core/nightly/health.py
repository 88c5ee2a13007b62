"""Reports how the last runs went, for `tardy status` and the dashboard."""

from typing import Any

from tardy_core.nightly.data import NIGHTLY
from tardy_core.pipeline.runs import is_running
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_RUNS = """
SELECT runs.* EXCLUDE (settings), attempted_at, verdicts.* EXCLUDE (run_id), unlearnt
FROM runs
JOIN (
    SELECT run_id, max(happened_at) AS attempted_at FROM run_events WHERE event = 'started'
    GROUP BY ALL
) USING (run_id)
LEFT JOIN verdicts USING (run_id)
LEFT JOIN (
    SELECT run_id, count(reason) AS unlearnt FROM inbox_files WHERE outcome = 'taken' GROUP BY ALL
) USING (run_id)
WHERE flow LIKE ? ORDER BY attempted_at DESC LIMIT ?
"""

_CHAMPIONS = """
SELECT champions.*, name, steps, min_size, max_size
FROM champions JOIN models USING (model_id) ORDER BY since DESC
"""


def last_runs(workspace: Workspace, count: int, flow: str = "%") -> list[dict[str, Any]]:
    """The latest first, each with its verdict if any; `flow` is a pattern for SQL's LIKE.

    An `unfinished` run is told apart as `running` or `interrupted`.
    """
    rows: list[dict[str, Any]] = query(workspace, _RUNS, [flow, count]).to_pylist()
    for row in rows:
        if row["status"] == "unfinished":
            row["status"] = "running" if is_running(workspace, row["run_id"]) else "interrupted"
    return rows


def last_night(workspace: Workspace) -> dict[str, Any] | None:
    """The latest night's row of `last_runs`, if there is one."""
    return next(iter(last_runs(workspace, 1, NIGHTLY)), None)


def failed(run: dict[str, Any]) -> bool:
    """Whether a row of `last_runs` ended in an error or was killed."""
    return run["status"] in ("failed", "interrupted")


def champions(workspace: Workspace) -> list[dict[str, Any]]:
    """Each method's champion with its model's facts, the latest first."""
    rows: list[dict[str, Any]] = query(workspace, _CHAMPIONS).to_pylist()
    return rows


def night_lines(night: dict[str, Any]) -> list[str]:
    """A night in a few sentences."""
    lines = [night["message"]] if night["message"] else []
    if night["status"] == "interrupted":
        lines.append("It was stopped before its end; the next night resumes it.")
    if night["unlearnt"]:
        lines.append(
            f"The networks do not learn from {night['unlearnt']:,} of the tables that it took in: "
            "those with machines, changeovers or several windows are only stored and labelled."
        )
    if night["outcome"]:
        lines += verdict_lines(night)
    return lines


def verdict_lines(verdict: dict[str, Any]) -> list[str]:
    """A row of `verdicts` in words."""
    heading = "Promoted" if verdict["promoted"] else "Not promoted"
    gaps = ((name, verdict[f"{name}_gap"]) for name in ("champion", "challenger", "greedy"))
    lines = [f"{heading}. {verdict['reason']}"]
    if scores := ", ".join(f"{name} {gap:.1%}" for name, gap in gaps if gap is not None):
        lines.append(f"Mean gap on {verdict['instances']:,} unseen instances: {scores}.")
    return lines


def champion_line(champion: dict[str, Any]) -> str:
    """A row of `champions` in words."""
    since = f"since {champion['since'].astimezone():%Y-%m-%d %H:%M}"
    return ", ".join([champion["method"], since, *["pinned"] * champion["pinned"]])
