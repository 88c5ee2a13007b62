"""Decides what a night can learn, from what has come since each method's last verdict."""

from typing import Any

from tardy_core.errors import TardyError
from tardy_core.nightly.champion import champion_path
from tardy_core.nightly.network.incumbent import from_pipeline
from tardy_core.nightly.search.tables import hard_tables
from tardy_core.nightly.settings import LEAST_GROUPS, Night
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.settings import MAX_SIZE
from tardy_core.warehouse import staging
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.tables.nights import AGENDAS

_FOR_A_NETWORK = """
SELECT count(*) FROM instances
WHERE source = 'inbox' AND len(features) = 0 AND size <= ?
    AND instance_id IN (SELECT instance_id FROM labels WHERE proven)
    AND dataset IN (
        SELECT dataset FROM datasets
        WHERE created_at > ALL (SELECT decided_at FROM verdicts WHERE method = ?)
    )
"""
_LAST_TUNINGS = """
SELECT kind, max(decided_at) AS decided_at, arg_max(promoted, decided_at) AS promoted
FROM verdicts WHERE method = 'auto' GROUP BY ALL ORDER BY decided_at
"""


def set_agenda(run: Run, night: Night) -> list[dict[str, Any]]:
    """Store and return the night's rows of `agendas`; a resumed night keeps its first."""
    with staging(run.workspace, name := f"agenda-{run.run_id}") as part:
        if part:
            items = {"auto": _tuning(run, night), night.method: _retraining(run, night)}
            rows = [{"run_id": run.run_id, "method": key} | item for key, item in items.items()]
            part.write(AGENDAS, rows)
    stored: list[dict[str, Any]] = run.workspace.read(AGENDAS, [name]).to_pylist()
    return stored


def _item(learns: bool, reason: str, kind: str | None = None) -> dict[str, Any]:
    return {"learns": learns, "reason": reason, "kind": kind}


def _tuning(run: Run, night: Night) -> dict[str, Any]:
    """Of the kinds with new tables, or whose last tuning gained, that which has waited longest."""
    if not night.tuning.minutes:
        return _item(False, "tuning.minutes is 0")
    if not (found := hard_tables(run.workspace)):
        return _item(False, "the inbox has no shop that it cannot prove at once")
    try:
        champion_path(run.workspace.root, "auto")
    except TardyError as error:
        return _item(False, f"its champion cannot be read: {str(error).removesuffix('.')}")
    last = {row["kind"]: row for row in query(run.workspace, _LAST_TUNINGS).to_pylist()}
    of_kind = {tables.kind: tables for tables in found}
    open_ = [tables for tables in found if tables.kind not in last] + [
        of_kind[kind]
        for kind, row in last.items()
        if kind in of_kind and (row["promoted"] or of_kind[kind].latest > row["decided_at"])
    ]
    for tables in open_:
        if tables.enough:
            count = f"{tables.total:,} tables with {tables.kind}"
            return _item(True, f"the inbox has {count} that it cannot prove at once", tables.kind)
    if not open_:
        return _item(False, "no table that it cannot prove has come since its last tuning")
    tables = open_[0]
    return _item(
        False,
        f"it waits for more tables than the {tables.total:,} that it cannot prove: a trial needs "
        f"{LEAST_GROUPS} among the latest that share few jobs, and earlier ones to learn from",
    )


def _retraining(run: Run, night: Night) -> dict[str, Any]:
    if night.retrain != "when new":
        return _item(night.retrain == "always", f"retrain is {night.retrain}")
    largest = night.resampling.max_size or MAX_SIZE
    if count := query(run.workspace, _FOR_A_NETWORK, [largest, night.method])[0][0].as_py():
        return _item(True, f"the inbox has new tables for one machine: {count:,}")
    if model := from_pipeline(run, night.method):
        return _item(True, f"the pipeline has made {model}")
    return _item(False, f"the inbox has no new table for one machine, of up to {largest:,} jobs")
