"""Stage 4: cap the instances of each size and source, without replacement."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Flags, Ints, offsets_of
from tardy_core.learning.resampling import cap_groups
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.datasets import dataset_of, describe, labelled_files, read_labelled
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.settings import Resampling
from tardy_core.pipeline.shards import packed
from tardy_core.pipeline.verdicts import require_valid
from tardy_core.warehouse import Workspace, staging
from tardy_core.warehouse.tables.data import COUNTS_BY_SIZE, SAMPLES

_LEFT_OUT = -1


class _File(NamedTuple):
    labelling: str
    number: int
    source: str
    paths: tuple[Path, Path]


def sample_name(labellings: Sequence[str], settings: Resampling) -> str:
    return f"resample-{key(sorted(set(labellings)), settings)}"


def resample(run: Run, labellings: Sequence[str], settings: Resampling) -> str:
    """Store which instances are kept, from those with a proven label; return the sample's name."""
    files = list(_files(run.workspace, sorted(set(labellings))))
    name = sample_name(labellings, settings)
    with staging(run.workspace, name) as part:
        if part:
            run.report("resample", 0, 1)
            chosen = list(zip(files, _chosen(files, settings), strict=True))
            for rows in packed(_kept(file, kept) for file, kept in chosen):
                part.write(SAMPLES, with_constants(rows, {"sample": name}))
            counts = _summed(pa.concat_tables(_counts(file, kept) for file, kept in chosen))
            part.write(
                COUNTS_BY_SIZE, with_constants(counts, {"sample": name, "run_id": run.run_id})
            )
            run.report("resample", 1, 1)
    return name


def _files(workspace: Workspace, labellings: list[str]) -> Iterator[_File]:
    for labelling in labellings:
        pairs = labelled_files(workspace, labelling)
        require_valid(workspace, labelling)
        source = describe(workspace, dataset_of(labelling))["source"]
        yield from (_File(labelling, number, source, pair) for number, pair in enumerate(pairs))


def _chosen(files: list[_File], settings: Resampling) -> list[Flags]:
    """For each file, which instances are kept. This holds one number an instance in memory."""
    sources = sorted({file.source for file in files})

    def groups(file: _File) -> Ints:
        rows = read_labelled(file.paths, ["size", "proven"])
        sizes = np.asarray(rows["size"])
        eligible = np.asarray(rows["proven"]) & (sizes > 0)
        if settings.max_size is not None:
            eligible &= sizes <= settings.max_size
        return np.where(eligible, sizes * len(sources) + sources.index(file.source), _LEFT_OUT)

    by_file = [groups(file) for file in files]
    group = np.concatenate(by_file)
    kept = np.zeros(len(group), np.bool_)
    kept[cap_groups(group, settings.cap, settings.seed)] = True
    return np.split(kept & (group != _LEFT_OUT), offsets_of(list(map(len, by_file)))[1:-1])


def _kept(file: _File, kept: Flags) -> pa.Table:
    rows = read_labelled(file.paths, ["instance_id", "size", "source", "split"]).filter(kept)
    return with_constants(rows, {"labelling": file.labelling, "file": file.number})


def _counts(file: _File, kept: Flags) -> pa.Table:
    rows = read_labelled(file.paths, ["size", "source", "split", "proven"])
    flags = {"labelled": np.ones_like(kept), "proven": rows["proven"], "kept": kept}
    for split in ("train", "validation", "test"):
        flags[split] = pc.and_(pc.equal(rows["split"], split), kept)
    return _summed(pa.table({"size": rows["size"], "source": rows["source"], **flags}))


def _summed(rows: pa.Table) -> pa.Table:
    keys, counted = rows.column_names[:2], rows.column_names[2:]
    sums = rows.group_by(keys).aggregate([(name, "sum") for name in counted])
    return sums.rename_columns({f"{name}_sum": name for name in counted}).sort_by("size")
