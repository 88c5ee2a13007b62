"""Stores a researcher's instances as a data set with a name, and finds one by its name."""

import re
import shutil
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from tardy_core.errors import InputError
from tardy_core.pipeline import shards
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.datasets import INSTANCES_LOCK, describe, store
from tardy_core.pipeline.own_data.records import stored_rows, unused
from tardy_core.pipeline.own_data.sources import records_in
from tardy_core.pipeline.runs import Run, key
from tardy_core.planning.reading import Reading
from tardy_core.warehouse import Workspace, staging
from tardy_core.warehouse.tables.data import DATASETS

IMPORTED = "imported"
"""The `source` of such instances. Their `family` is their set's name."""

_DECIDING = ["instance_id", "split", "known_best", "known_bound"]


class Imported(NamedTuple):
    """The set's row of `datasets`, and the fields or columns that were `unused`."""

    dataset: dict[str, Any]
    unused: list[str]


def import_data(run: Run, path: Path, name: str, reading: Reading | None = None) -> Imported:
    """Store the instances of a file or a folder, whole or not at all.

    Args:
        run: The run to work in, from `start_run`.
        path: JSON Lines, a Parquet file of an instance a row, a long table, or a folder.
        name: Letters, digits, dots and dashes.
        reading: How tables are read. A long table takes its `columns`, `sheet` and `encoding`.

    Raises:
        InputError: An instance is wrong, none is new, or another set has the name.
    """
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise InputError(f"the name is {name!r}; give up to 60 letters, digits, dots and dashes")
    (scratch := run.workspace.scrap()).mkdir()
    try:
        saved, digest, others = _saved(run, path, name, reading or Reading(), scratch)
        part_name = f"import-{key(name, digest)}"
        with run.workspace.lock(INSTANCES_LOCK), staging(run.workspace, part_name) as part:
            if part:
                if name in _imported(run.workspace):
                    raise InputError(
                        f"there is another data set {name}; choose another name, or first run "
                        f"`tardy data remove {name}`"
                    )
                if not store(run, part, saved, None):
                    raise InputError(f"{path}: the workspace has all these instances already")
    finally:
        shutil.rmtree(scratch)
    return Imported(describe(run.workspace, part_name), sorted(others))


def dataset_named(workspace: Workspace, name: str) -> str:
    """The part of the imported set of this name; any other set goes by the name of its part."""
    imported = _imported(workspace)
    if name in imported or name in _rows(workspace, "generate-", "ingest-", "import-"):
        return imported.get(name, name)
    raise InputError(f"{workspace.root} has no data set {name!r}; `tardy data list` names them")


def _imported(workspace: Workspace) -> dict[str, str]:
    return {row["family"]: part for part, row in _rows(workspace, "import-").items()}


def _rows(workspace: Workspace, *prefixes: str) -> dict[str, dict[str, Any]]:
    parts = [part for prefix in prefixes for part in workspace.names(prefix)]
    return {row["dataset"]: row for row in workspace.read(DATASETS, parts).to_pylist()}


def _saved(
    run: Run, path: Path, name: str, reading: Reading, scratch: Path
) -> tuple[list[Path], str, set[str]]:
    """Shards in the scratch folder, a hash of all that they say, and what was not used."""
    constants: dict[str, object] = {"source": IMPORTED, "family": name}
    saved: list[Path] = []
    others: set[str] = set()
    digest = sha256()
    try:
        for records in filter(len, records_in(path, reading, scratch, others)):
            others |= unused(records)
            rows = with_constants(stored_rows(records), constants)
            shards.save(rows, file := scratch / f"{len(saved)}.arrow")
            saved.append(file)
            for column in _DECIDING:
                digest.update(repr(rows[column].to_pylist()).encode())
    except (InputError, pa.ArrowException) as error:
        message = str(error)
        raise InputError(
            message if message.startswith(str(path)) else f"{path}: {message}"
        ) from None
    except OSError as error:
        if not error.filename or not Path(error.filename).is_relative_to(path):
            raise
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from None
    if not saved:
        raise InputError(f"{path} has no instances")
    return saved, digest.hexdigest(), others
