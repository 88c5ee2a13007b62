"""Takes in the job tables in `WORKSPACE/inbox`. Files are moved aside, and never deleted."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tardy_core.errors import InputError, TardyError
from tardy_core.model.features import Feature
from tardy_core.model.instance import Instance
from tardy_core.model.tuned import kind_of
from tardy_core.nightly.overlap import sketch_of
from tardy_core.nightly.splits import INBOX, roll_splits
from tardy_core.pipeline.columns import INSTANCE_COLUMNS, instance_of, row_of
from tardy_core.pipeline.generate import ingest
from tardy_core.pipeline.runs import Run, key, now
from tardy_core.planning.jobs import Jobs, read_jobs
from tardy_core.planning.plan import make_plan
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.folders import (
    STILL_WRITTEN,
    being_written,
    reading_of,
    stamp,
    tables_in,
)
from tardy_core.single.downtime import downtime_as_jobs
from tardy_core.solving import solve
from tardy_core.system.files import write_text
from tardy_core.warehouse import Workspace, staging
from tardy_core.warehouse.checksums import sha256_of
from tardy_core.warehouse.tables.nights import INBOX_FILES

TAKEN, REJECTED = "taken", "rejected"
INSTANCE_FILE, _LONGEST_STEM = ".instance.json", 60


@dataclass(frozen=True)
class _Arrival:
    file: Path
    outcome: Literal["taken", "rejected", "waiting"] = "waiting"
    reason: str | None = STILL_WRITTEN
    modified_at: datetime = field(default_factory=now)
    sha256: str | None = None
    instance: Instance | None = None
    sketch: list[int] | None = None


def inbox_of(workspace: Workspace) -> Path:
    """The inbox, made if need be."""
    (folder := workspace.root / INBOX).mkdir(exist_ok=True)
    return folder


def add_to_inbox(workspace: Workspace, name: str, jobs: Jobs) -> Path:
    """Save a table as its instance, since the inbox's settings may not suit its file."""
    fields = row_of(_to_store(jobs)) | {"job_hashes": sketch_of(jobs)}
    text = json.dumps(fields, default=np.ndarray.tolist)
    stem = re.sub(r"\W+", "-", Path(name).stem, flags=re.ASCII)[:_LONGEST_STEM].strip("-")
    write_text(text, path := inbox_of(workspace) / f"{stem or 'plan'}-{key(text)}{INSTANCE_FILE}")
    return path


def take_in(run: Run) -> list[dict[str, Any]]:
    """Store the tables that are whole, and return the night's rows of `inbox_files`.

    A resumed night keeps the files that it first took; later ones wait for the next.
    """
    inbox, name = inbox_of(run.workspace), f"intake-{run.run_id}"
    with staging(run.workspace, name) as part:
        if part:
            arrivals = _arrivals(run, inbox)
            _store(run, inbox, arrivals)
            roll_splits(run, part)
            part.write(INBOX_FILES, [_row(run, inbox, each) for each in arrivals])
    rows: list[dict[str, Any]] = run.workspace.read(INBOX_FILES, [name]).to_pylist()
    present = {_text(file.relative_to(inbox)): file for file in _tables(inbox, Reading())}
    for row in rows:
        if row["moved_to"] and row["name"] in present:
            _move(present[row["name"]], inbox / row["moved_to"], row)
    return rows


def _tables(inbox: Path, reading: Reading) -> list[Path]:
    return tables_in(inbox, reading, (inbox / TAKEN, inbox / REJECTED))


def _arrivals(run: Run, inbox: Path) -> list[_Arrival]:
    reading = reading_of(inbox)
    files = _tables(inbox, reading)
    unfinished = being_written(files)
    run.report("inbox", 0, len(files))
    arrivals = []
    for done, file in enumerate(files, 1):
        arrivals.append(_Arrival(file) if file in unfinished else _read(file, reading))
        run.report("inbox", done, len(files))
    return sorted(arrivals, key=lambda each: each.modified_at)


def _read(file: Path, reading: Reading) -> _Arrival:
    before = stamp(file)
    try:
        written, digest = datetime.fromtimestamp(file.stat().st_mtime, UTC), sha256_of(file)
    except OSError as error:
        return _Arrival(file, reason=f"it cannot be read: {error.strerror}")
    try:
        if file.name.endswith(INSTANCE_FILE):
            found = _saved(file)
        else:
            found = _to_store(jobs := read_jobs(file, reading, now=written)), sketch_of(jobs)
        arrival = _Arrival(file, "taken", _why_not_learnt(found[0]), written, digest, *found)
    except Exception as error:  # No file, however odd, may stop the others.
        reason = str(error) if isinstance(error, TardyError) else repr(error)
        arrival = _Arrival(file, "rejected", reason, written, digest)
    return arrival if stamp(file) == before else _Arrival(file)


def _saved(file: Path) -> tuple[Instance, list[int]]:
    """What `add_to_inbox` wrote."""
    try:
        fields = json.loads(file.read_bytes())
        instance = instance_of(dict.fromkeys(INSTANCE_COLUMNS) | fields)
        sketch = [each % 2**63 for each in map(int, fields["job_hashes"])]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"it is not an instance that the Solve page saved: {error}") from None
    if instance.required.any():
        solve(instance, "greedy")  # Raises on a clash.
    return instance, sketch


def _to_store(jobs: Jobs) -> Instance:
    """The table's instance: as a plain one, which networks learn from, if there is such a form."""
    if not len(jobs):
        raise InputError("it has no jobs")
    instance = jobs.instance
    if instance.required.any():
        make_plan(jobs, partial(solve, method="greedy"))  # Raises on a clash.
    reducible = {*instance.features} <= {Feature.REQUIRED, Feature.DOWNTIME}
    return _as_plain(instance) if reducible else instance


def _as_plain(instance: Instance) -> Instance:
    """The same optimal schedules with no required job: each outweighs all the others together."""
    instance = downtime_as_jobs(instance)
    heavy = instance.weight[~instance.required].sum() + 1
    return instance.replace(
        weight=np.where(instance.required, heavy, instance.weight), required=None
    )


def _why_not_learnt(instance: Instance) -> str | None:
    if not instance.features or kind_of(instance.features):
        return None
    return "it is stored and labelled, but not learnt from: it has one machine and several windows"


def _store(run: Run, inbox: Path, arrivals: list[_Arrival]) -> None:
    if taken := [each for each in arrivals if each.instance]:
        ingest(
            run,
            [each.instance for each in taken if each.instance],
            [_text(each.file.relative_to(inbox)) for each in taken],
            ["test"] * len(taken),
            [each.modified_at for each in taken],
            INBOX,
        )


def _row(run: Run, inbox: Path, arrival: _Arrival) -> dict[str, Any]:
    name = _text(arrival.file.relative_to(inbox))
    return {
        "run_id": run.run_id,
        "name": name,
        "outcome": arrival.outcome,
        "reason": arrival.reason and _text(arrival.reason),
        "jobs": len(arrival.instance) if arrival.instance else None,
        "sha256": arrival.sha256,
        "moved_to": arrival.sha256 and f"{arrival.outcome}/{run.run_id}/{name}",
        "modified_at": arrival.modified_at,
        "job_hashes": arrival.sketch,
    }


def _move(file: Path, target: Path, row: dict[str, Any]) -> None:
    """Move a file aside, unless it was moved already or has been written anew."""
    if not target.exists() and sha256_of(file) == row["sha256"]:
        target.parent.mkdir(parents=True, exist_ok=True)
        if row["outcome"] == REJECTED:
            write_text(row["reason"] + "\n", target.with_name(f"{target.name}.reason.txt"))
        file.rename(target)


def _text(value: object) -> str:
    """A file's name need not be Unicode, but the warehouse's text must."""
    return str(value).encode(errors="backslashreplace").decode()
