"""Stores data sets, reads their instances, and refuses those that failed validation."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Flags
from tardy_core.errors import InputError, TardyError
from tardy_core.pipeline.columns import plain, with_constants
from tardy_core.pipeline.identity import Hashes, as_hashes
from tardy_core.pipeline.runs import Run, as_json, now
from tardy_core.pipeline.shards import load
from tardy_core.warehouse import Part, Workspace
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.tables.data import DATASETS, INSTANCES, QUALITY_CHECKS
from tardy_core.warehouse.workspace import FORMAT, PLAIN_FORMAT

INSTANCES_LOCK = "instances"
"""Held from the look for duplicates until the part is published."""


class ValidationError(TardyError):
    """Stored data failed a check. Trying again will not help."""


def require(workspace: Workspace, name: str) -> None:
    """Refuse to go on without a part, naming the stage that makes it."""
    if not workspace.has(name):
        stage = name.partition("-")[0]
        raise InputError(f"{workspace.root} has no part {name}; run the stage {stage} first")


def require_valid(workspace: Workspace, labellings: Iterable[str]) -> None:
    """Raise unless each labelling passed its latest validation."""
    validations = workspace.read(QUALITY_CHECKS).group_by(["labelling", "checked_at"])
    verdicts = validations.aggregate([("passed", "all")]).sort_by("checked_at").to_pylist()
    passed = {verdict["labelling"]: verdict["passed_all"] for verdict in verdicts}
    for labelling in labellings:
        if labelling not in passed:
            raise InputError(f"{labelling} has not been validated; run the stage validate first")
        if not passed[labelling]:
            raise ValidationError(
                f"{labelling} failed its latest validation; see: "
                'tardy sql "FROM quality_checks WHERE NOT passed"'
            )


def store(run: Run, part: Part, shards: Sequence[Path], settings: object) -> int:
    """Write saved shards of instances as a data set, marking those that are stored already.

    `settings` are those that generated them, or None for a user's. Returns how many are new.
    """
    hashes = np.concatenate([_hashes(load(shard, ["instance_id"])) for shard in shards])
    duplicate = _duplicates(run.workspace, hashes)
    names: dict[str, object] = {"dataset": part.name, "run_id": run.run_id}
    done, needed = 0, PLAIN_FORMAT
    for rows in map(load, shards):
        marks = pa.array(duplicate[done : done + len(rows)])
        part.write(INSTANCES, with_constants(rows, names).append_column("duplicate", marks))
        done += len(rows)
        if not plain(INSTANCES.filled(rows, ["features"])).all():
            needed = FORMAT
    (kind,) = load(shards[0], ["source", "family"]).slice(0, 1).to_pylist()
    counts = {"instances": int((~duplicate).sum()), "duplicates": int(duplicate.sum())}
    made = {"settings": as_json(settings), "created_at": now()}
    part.write(DATASETS, [names | kind | counts | made])
    run.workspace.raise_format(needed)
    return counts["instances"]


def dataset_of(labelling: str) -> str:
    """The data set that a labelling is of: `label-KEY.DATASET`."""
    return labelling.partition(".")[2]


def describe(workspace: Workspace, dataset: str) -> dict[str, Any]:
    """The data set's row of `datasets`."""
    require(workspace, dataset)
    row: dict[str, Any] = workspace.read(DATASETS, [dataset]).to_pylist()[0]
    return row


def read_instances(file: Path, columns: list[str] | None = None) -> pa.Table:
    """A file's instances, but for the duplicates."""
    rows = read_parquet(file, columns and [*columns, "duplicate"])
    rows = rows.filter(pc.invert(rows["duplicate"])).drop_columns("duplicate")
    return INSTANCES.filled(rows, columns)


def _duplicates(workspace: Workspace, hashes: Hashes) -> Flags:
    """Which of these come earlier in the list, or are in the workspace."""
    distinct, first = np.unique(hashes, return_index=True)
    duplicate = np.ones(len(hashes), np.bool_)
    duplicate[first] = False
    for file in workspace.files(INSTANCES):
        stored = _hashes(read_instances(file, ["instance_id"]))
        place = np.searchsorted(distinct, stored).clip(max=len(distinct) - 1)
        duplicate[first[place[distinct[place] == stored]]] = True
    return duplicate


def _hashes(rows: pa.Table) -> Hashes:
    return as_hashes(rows["instance_id"])
