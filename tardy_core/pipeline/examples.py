"""Prepares a sample for training, in pieces that each mix all sizes and fit in memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.errors import InputError
from tardy_core.learning.examples import Examples, Shards
from tardy_core.model.features import COLUMNS
from tardy_core.pipeline.columns import batch_of, flat
from tardy_core.pipeline.datasets import require_valid
from tardy_core.pipeline.identity import as_hashes
from tardy_core.pipeline.labelled import LabelledFile, labelled_files
from tardy_core.pipeline.shards import load, save
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.tables.data import COUNTS_BY_SIZE, SAMPLES

PIECE_JOBS = 10_000_000
"""About how many jobs of the training split are in memory at once."""

VALIDATION_JOBS = 100_000
"""About how much of the validation split chooses the checkpoint; more would only cost time."""


class TrainingData(NamedTuple):
    """What a network learns from; `min_size` is the fewest jobs in a training instance."""

    shards: Shards
    validation: Examples
    min_size: int


def training_data(workspace: Workspace, sample: str, scratch: Path) -> TrainingData:
    """Spread the training split over files in `scratch`, and thin out the validation split."""
    counts = workspace.read(COUNTS_BY_SIZE, [sample])
    sizes, train, held_out = (np.asarray(counts[name]) for name in ("size", "train", "validation"))
    if not (train.any() and held_out.any()):
        raise InputError(
            f"{sample} has {train.sum()} training and {held_out.sum()} validation instances with "
            "a proven label; generate more, raise the cap, or allow the labels more time"
        )
    pieces: list[list[Path]] = [[] for _ in range(-(-(sizes @ train) // PIECE_JOBS))]
    stride = -(-(sizes @ held_out) // VALIDATION_JOBS)
    validation = []
    for number, rows in enumerate(sampled(workspace, sample)):
        bucket = (as_hashes(rows["instance_id"]) >> np.uint64(32)).astype(np.int64)
        is_train = np.asarray(pc.equal(rows["split"], "train"))
        is_held_out = np.asarray(pc.equal(rows["split"], "validation"))
        validation.append(rows.take(np.flatnonzero(is_held_out)[::stride]))
        for index, files in enumerate(pieces):
            files.append(scratch / f"{index}.{number}.arrow")
            save(rows.filter(is_train & (bucket % len(pieces) == index)), files[-1])
    return TrainingData(
        [partial(_loaded, files) for files in pieces],
        examples_of(pa.concat_tables(validation)),
        int(sizes[train > 0].min()),
    )


def sampled(workspace: Workspace, sample: str) -> Iterator[pa.Table]:
    """A sample's instances with their splits and tardy flags, a stored file at a time."""
    files: dict[tuple[str, int], LabelledFile] = {}
    for file in workspace.files(SAMPLES, [sample]):
        listed = read_parquet(file, ["labelling", "file", "instance_id", "split"])
        new = [each for each in listed["labelling"].unique().to_pylist() if (each, 0) not in files]
        require_valid(workspace, new)
        files |= {(each.labelling, each.number): each for each in labelled_files(workspace, new)}
        groups = listed.group_by(["labelling", "file"], use_threads=False)
        listings = groups.aggregate([("instance_id", "list"), ("split", "list")])
        for labelling, number, ids, splits in zip(*listings.columns, strict=True):
            source = files[labelling.as_py(), number.as_py()]
            rows = source.read(["instance_id", "tardy", "features", *COLUMNS])
            kept = rows.take(pc.index_in(ids.values, rows["instance_id"].combine_chunks()))
            yield kept.append_column("split", splits.values)


def examples_of(rows: pa.Table) -> Examples:
    """Labelled rows as the examples that a network learns from."""
    return Examples(batch_of(rows), flat(rows["tardy"]))


def _loaded(files: list[Path]) -> Examples:
    return examples_of(pa.concat_tables(map(load, files)))
