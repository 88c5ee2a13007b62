"""Schedules every job table in a folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tardy_core.errors import InputError, TardyError
from tardy_core.planning.output.files import encode, write_whole
from tardy_core.planning.planner import Planning, plan_table
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.folders import STILL_WRITTEN, being_written, reading_of, tables_in

SCHEDULES = "schedules"

_BLANK = dict.fromkeys(("jobs", "late_weight", "lower_bound", "reason"))


def solve_files(
    folder: Path, planning: Planning, suffix: str, report: Callable[[str, int, int], None]
) -> list[dict[str, Any]]:
    """Write each table's schedule under `folder/schedules`, and return a row for each file.

    `suffix` is the schedules' format. `report` is given the stage, the files done and their total.
    """
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}; make it, and put job tables in it")
    reading = reading_of(folder)
    files = tables_in(folder, reading, [folder / SCHEDULES])
    unfinished = being_written(files)
    rows: list[dict[str, Any]] = []
    report("solve", 0, len(files))
    for file in files:
        name = file.relative_to(folder)
        found: dict[str, Any] = {"outcome": "waiting", "reason": STILL_WRITTEN}
        if file not in unfinished:
            target = folder / SCHEDULES / f"{name}.schedule{suffix}"
            found = _solved(file, reading, planning, target)
        rows.append(_BLANK | {"name": str(name)} | found)
        report("solve", len(rows), len(files))
    return rows


def _solved(file: Path, reading: Reading, planning: Planning, target: Path) -> dict[str, Any]:
    try:
        plan = plan_table(file, reading, planning)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, encode(plan, target.suffix))
    except TardyError as error:
        return {"outcome": "failed", "reason": str(error)}
    values = {"late_weight": plan.objective, "lower_bound": plan.lower_bound}
    return {"outcome": plan.status, "jobs": len(plan.jobs), **values}
