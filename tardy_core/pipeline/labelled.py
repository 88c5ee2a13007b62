"""Reads instances with their labels and their present splits, for every stage after labelling."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.pipeline.datasets import dataset_of, read_instances, require
from tardy_core.pipeline.settings import Split
from tardy_core.pipeline.splits import Moves, read_moves, with_moves
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.damage import damaged
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.tables.data import INSTANCES, LABELS

_FROM_LABEL = ["objective", "proven", "start", "tardy"]
"""The columns that come from the file of labels."""


class LabelledFile(NamedTuple):
    """A labelling's file number `number`, with its instances' file and the `moves` of these."""

    instances: Path
    labels: Path
    labelling: str
    number: int
    moves: Moves

    def read(self, columns: list[str] | None = None) -> pa.Table:
        """The instances, with the `objective`, `proven`, `start` and `tardy` of their labels.

        By default all the `columns` are read.
        """
        from_label = [name for name in _FROM_LABEL if columns is None or name in columns]
        own = columns and [*{"instance_id", *columns} - {*from_label}]
        rows = read_instances(self.instances, own)
        labels = read_parquet(self.labels, ["instance_id", *from_label])
        labels = labels.slice(0, len(rows))  # Cross-checks come last.
        if not labels["instance_id"].equals(rows["instance_id"]):  # The set was made anew.
            raise damaged(self.labels.parent, self.labels.name, "labels other instances")
        for name in from_label:
            rows = rows.append_column(name, labels[name])
        if self.moves and "split" in rows.column_names:
            rows = with_moves(rows, self.moves)
        return rows.select(columns or rows.column_names)


def paired_files(workspace: Workspace, labelling: str) -> list[tuple[Path, Path]]:
    """Each file of instances, with the file that holds their labels; neither is verified yet."""
    require(workspace, dataset_of(labelling))
    require(workspace, labelling)
    listed = workspace.listing([dataset_of(labelling)])
    files = [file.path for file in listed if file.table == INSTANCES.name]
    folder = workspace.part(labelling)
    return [(file, folder / LABELS.file_name(number)) for number, file in enumerate(files)]


def labelled_files(workspace: Workspace, labellings: Iterable[str]) -> list[LabelledFile]:
    """The files of these labellings in order, once they are verified."""
    moves, files = read_moves(workspace), []
    for labelling in labellings:
        pairs = paired_files(workspace, labelling)
        workspace.verify(workspace.listing([dataset_of(labelling), labelling]))
        for number, (instances, labels) in enumerate(pairs):
            files.append(LabelledFile(instances, labels, labelling, number, _own(instances, moves)))
    return files


def moves_in(files: Iterable[LabelledFile]) -> Moves:
    """The moves of all these files' instances. A part that depends on splits is named by them."""
    return {id_: split for file in files for id_, split in file.moves.items()}


def labelled(
    workspace: Workspace, labellings: Iterable[str], split: Split | None = None
) -> Iterator[pa.Table]:
    """The rows of `LabelledFile.read` in these labellings, a file at a time."""
    for rows in map(LabelledFile.read, labelled_files(workspace, labellings)):
        yield rows if split is None else rows.filter(pc.field("split") == split)


def _own(instances: Path, moves: Moves) -> Moves:
    """The moves of this file's instances."""
    if not moves:
        return {}
    ids = read_instances(instances, ["instance_id"])["instance_id"]
    moved = ids.filter(pc.is_in(ids, pa.array(moves.keys(), pa.string())))
    return {id_: moves[id_] for id_ in moved.to_pylist()}
