"""Reports how the last runs went, for `tardy status` and the dashboard."""

from typing import Any

from tardy_core.nightly.data import NIGHTLY
from tardy_core.pipeline.runs import is_running
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_RUNS = """
SELECT
    runs.* EXCLUDE (settings), attempted_at, unlearnt, outcome,
    coalesce(verdicts, []) AS verdicts, coalesce(agenda, []) AS agenda
FROM runs
JOIN (
    SELECT run_id, max(happened_at) AS attempted_at FROM run_events WHERE event = 'started'
    GROUP BY ALL
) USING (run_id)
LEFT JOIN (
    SELECT
        run_id,
        list(verdict ORDER BY decided_at) AS verdicts,
        string_agg(outcome, ', ' ORDER BY decided_at) AS outcome
    FROM verdicts AS verdict GROUP BY run_id
) USING (run_id)
LEFT JOIN (
    SELECT run_id, list(item ORDER BY method) AS agenda FROM agendas AS item GROUP BY run_id
) USING (run_id)
LEFT JOIN (
    SELECT run_id, count(reason) AS unlearnt FROM inbox_files WHERE outcome = 'taken' GROUP BY ALL
) USING (run_id)
WHERE flow LIKE ? AND run_id LIKE ? ORDER BY attempted_at DESC LIMIT ?
"""

_CHAMPIONS = """
SELECT champions.*, name, steps, min_size, max_size, reason
FROM champions
JOIN models USING (model_id)
LEFT JOIN (SELECT challenger AS model_id, reason FROM verdicts WHERE promoted) USING (model_id)
ORDER BY since DESC
"""


def last_runs(workspace: Workspace, count: int, flow: str = "%") -> list[dict[str, Any]]:
    """The latest first, each with its `agenda` and `verdicts`; `flow` is a pattern for SQL's LIKE.

    An `unfinished` run is told apart as `running` or `interrupted`.
    """
    rows: list[dict[str, Any]] = query(workspace, _RUNS, [flow, "%", count]).to_pylist()
    for row in rows:
        if row["status"] == "unfinished":
            row["status"] = "running" if is_running(workspace, row["run_id"]) else "interrupted"
    return rows


def recorded_run(workspace: Workspace, run_id: str) -> dict[str, Any]:
    """One run, with its `agenda` and `verdicts`."""
    row: dict[str, Any] = query(workspace, _RUNS, ["%", run_id, 1]).to_pylist()[0]
    return row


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
            f"Nothing learns from {night['unlearnt']:,} of the tables that it took in: "
            "those for one machine with several windows for a job are only stored and labelled."
        )
    return lines + learning_lines(night)


def learning_lines(night: dict[str, Any]) -> list[str]:
    """A night's verdicts, and why it left a method as it was."""
    idle = [item for item in night["agenda"] if not item["learns"]]
    lines = ["Nothing to learn."] * (bool(idle) and idle == night["agenda"])
    lines += [line for verdict in night["verdicts"] for line in _verdict_lines(verdict)]
    return lines + [f"{item['method']} stays as it is: {item['reason']}." for item in idle]


def _verdict_lines(verdict: dict[str, Any]) -> list[str]:
    heading = "Promoted" if verdict["promoted"] else "Not promoted"
    gaps = ((name, verdict[f"{name}_gap"]) for name in ("champion", "challenger", "greedy"))
    lines = [f"{heading} for {verdict['method']}. {verdict['reason']}"]
    scores = ", ".join(f"{name} {gap:.1%}" for name, gap in gaps if gap is not None)
    if scores and verdict["method"] != "auto":
        lines.append(f"Mean gap on {verdict['instances']:,} unseen instances: {scores}.")
    return lines


def champion_line(champion: dict[str, Any]) -> str:
    """A row of `champions` in words."""
    since = f"since {champion['since'].astimezone():%Y-%m-%d %H:%M}"
    return ", ".join([champion["method"], since, *["pinned"] * champion["pinned"]])
