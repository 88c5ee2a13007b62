"""Work in shards, each saved as it ends, so that a killed stage loses only those under way."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import feather

from tardy_core.pipeline.runs import Run, Work
from tardy_core.system.files import replacing
from tardy_core.warehouse import Part

FILE_BYTES = 2**26


class Shard(NamedTuple):
    instances: int
    work: Work


def work_through(run: Run, part: Part, shards: Iterable[Shard], total: int) -> list[Path]:
    """Do the shards that the part's scratch folder lacks; return each one's file, in order.

    `shards` must come out the same on every attempt, and `total` is the sum of their instances.
    """
    stage = part.name.partition("-")[0]
    paths: list[Path] = []
    waiting: dict[int, int] = {}
    seen = 0

    def missing() -> Iterator[tuple[int, Work]]:
        nonlocal seen
        for number, shard in enumerate(shards):
            paths.append(part.scratch / f"{number}.arrow")
            seen += shard.instances
            if not paths[number].exists():
                waiting[number] = shard.instances
                yield number, shard.work

    run.report(stage, 0, total)
    for number, rows in run.spread(missing()):
        save(rows, paths[number])
        del waiting[number]
        run.report(stage, seen - sum(waiting.values()), total)
    return paths


def save(rows: pa.Table, path: Path) -> None:
    with replacing(path) as draft:
        feather.write_feather(rows, draft, compression="zstd")


def load(path: Path, columns: list[str] | None = None) -> pa.Table:
    return feather.read_table(path, columns)


def packed(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small tables joined into ones that are worth a file."""
    group: list[pa.Table] = []
    held = 0
    for piece in pieces:
        group.append(piece)
        held += piece.nbytes
        if held >= FILE_BYTES:
            yield pa.concat_tables(group)
            group, held = [], 0
    if group:
        yield pa.concat_tables(group)


COMPILED = ("auto", "greedy", "edd")
COMPILED_JOBS = 100_000
OTHER_JOBS = 300


def slices(rows: pa.Table, method: str) -> Iterator[pa.Table]:
    """Copies, since a slice would be sent to another machine with all that it was cut from."""
    jobs = COMPILED_JOBS if method in COMPILED else OTHER_JOBS
    sizes = np.asarray(rows["size"])
    shard = (np.cumsum(sizes) - sizes) // jobs
    cuts = np.flatnonzero(np.diff(shard)) + 1
    for positions in np.split(np.arange(len(rows)), cuts) if len(rows) else ():
        yield rows.take(positions)
