"""Scheduling every job table in a folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tardy_core.errors import InputError, TardyError
from tardy_core.nightly.folders import being_written, reading_of, tables_in
from tardy_core.pipeline.runs import Run
from tardy_core.planning.jobs import read_jobs
from tardy_core.planning.output import encode, write_whole
from tardy_core.planning.plan import Solver, make_plan
from tardy_core.planning.reading import Reading

SCHEDULES = "schedules"


def solve_files(run: Run, folder: Path, solver: Solver, suffix: str) -> list[dict[str, Any]]:
    """Write each table's schedule under `folder/schedules`, and return a row for each file."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}; make it, and put job tables in it")
    return list(_solved(run, folder, solver, suffix))


def _solved(run: Run, folder: Path, solver: Solver, suffix: str) -> Iterator[dict[str, Any]]:
    reading = reading_of(folder)
    files = tables_in(folder, reading, [folder / SCHEDULES])
    unfinished = being_written(files)
    run.report("solve", 0, len(files))
    for done, file in enumerate(files, 1):
        name = file.relative_to(folder)
        row = {"file": str(name), "status": "waiting", "detail": "it is still being written"}
        if file not in unfinished:
            row |= _solve(file, reading, solver, folder / SCHEDULES / f"{name}.schedule{suffix}")
        yield row
        run.report("solve", done, len(files))


def _solve(file: Path, reading: Reading, solver: Solver, target: Path) -> dict[str, str]:
    try:
        plan = make_plan(read_jobs(file, reading), solver)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, encode(plan, target.suffix))
    except TardyError as error:
        return {"status": "failed", "detail": str(error)}
    found = f"late weight {plan.objective}, at least {plan.lower_bound}"
    return {"status": plan.status, "detail": f"{len(plan.jobs):,} jobs; {found}; in {target}"}
