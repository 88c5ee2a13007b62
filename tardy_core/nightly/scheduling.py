"""Scheduling every job table in a folder."""

from pathlib import Path
from typing import Any

from tardy_core.errors import InputError, TardyError
from tardy_core.nightly.folders import STILL_WRITTEN, being_written, reading_of, tables_in
from tardy_core.pipeline.runs import Run
from tardy_core.planning.jobs import read_jobs
from tardy_core.planning.output import encode, write_whole
from tardy_core.planning.plan import Solver, make_plan
from tardy_core.planning.reading import Reading

SCHEDULES = "schedules"

_BLANK = dict.fromkeys(("jobs", "late_weight", "lower_bound", "reason"))


def solve_files(run: Run, folder: Path, solver: Solver, suffix: str) -> list[dict[str, Any]]:
    """Write each table's schedule under `folder/schedules`, and return a row for each file."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}; make it, and put job tables in it")
    reading = reading_of(folder)
    files = tables_in(folder, reading, [folder / SCHEDULES])
    unfinished = being_written(files)
    rows: list[dict[str, Any]] = []
    run.report("solve", 0, len(files))
    for file in files:
        name = file.relative_to(folder)
        found: dict[str, Any] = {"outcome": "waiting", "reason": STILL_WRITTEN}
        if file not in unfinished:
            found = _solved(file, reading, solver, folder / SCHEDULES / f"{name}.schedule{suffix}")
        rows.append(_BLANK | {"name": str(name)} | found)
        run.report("solve", len(rows), len(files))
    return rows


def _solved(file: Path, reading: Reading, solver: Solver, target: Path) -> dict[str, Any]:
    try:
        plan = make_plan(read_jobs(file, reading), solver)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, encode(plan, target.suffix))
    except TardyError as error:
        return {"outcome": "failed", "reason": str(error)}
    values = {"late_weight": plan.objective, "lower_bound": plan.lower_bound}
    return {"outcome": plan.status, "jobs": len(plan.jobs), **values}
