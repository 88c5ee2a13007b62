"""Schedules every job table in a folder."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from tardy_core.errors import InputError, TardyError
from tardy_core.planning.output.files import FORMATS, encode, write_whole
from tardy_core.planning.planner import Planning, model_notes, plan_table
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.folders import STILL_WRITTEN, being_written, reading_of, tables_in

SCHEDULES, OUTDATED = "schedules", "outdated"

_BLANK = dict.fromkeys(("jobs", "late_weight", "lower_bound", "model", "reason"))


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
            found = _retired(file, target, _solved(file, reading, planning, target))
        rows.append(_BLANK | {"name": str(name)} | found)
        report("solve", len(rows), len(files))
    return rows


def _solved(file: Path, reading: Reading, planning: Planning, target: Path) -> dict[str, Any]:
    try:
        plan = plan_table(file, reading, planning)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, encode(plan, target.suffix))
    except Exception as error:  # No file, however odd, may stop the others.
        return _failed(str(error) if isinstance(error, TardyError) else f"{file}: {error!r}")
    values = {
        "late_weight": plan.late_weight,
        "lower_bound": None if plan.by_lateness else plan.lower_bound,
        "model": " ".join(model_notes(plan.jobs.instance, planning)),
    }
    return {"outcome": plan.status, "jobs": len(plan.jobs), **values}


def _retired(file: Path, target: Path, found: dict[str, Any]) -> dict[str, Any]:
    """What was `found`, once the table's schedules that no longer hold are moved aside.

    Those are all if it failed, and otherwise any in another format that are older than it.
    """
    failed = found["outcome"] == "failed"
    for old in filter(Path.is_file, map(target.with_suffix, FORMATS)):
        try:
            if failed or (old != target and old.stat().st_mtime < file.stat().st_mtime):
                _move_aside(old, file.name)
        except OSError as error:
            stuck = f"{old} is out of date, and cannot be moved: {error.strerror}"
            found = _failed("; ".join(filter(None, (found.get("reason"), stuck))))
    return found


def _move_aside(schedule: Path, table: str) -> None:
    """The schedule may hold its user's notes, so it replaces no earlier one."""
    (folder := schedule.parent / OUTDATED).mkdir(exist_ok=True)
    names = (folder / f"{table}.{number}{schedule.suffix}" for number in count(1))
    schedule.rename(next(name for name in names if not name.exists()))


def _failed(reason: str) -> dict[str, Any]:
    return {"outcome": "failed", "reason": reason}
