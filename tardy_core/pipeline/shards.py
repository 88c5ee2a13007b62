"""Cuts a stage's work into shards and saves each, so that a kill loses only those under way."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import feather

from tardy_core.arrays import Flags
from tardy_core.pipeline.columns import plain
from tardy_core.pipeline.runs import Run, Work
from tardy_core.system.files import replacing
from tardy_core.warehouse import Part

COMPILED = ("auto", "greedy", "edd")
"""The methods that are fast enough for large shards of plain instances."""

COMPILED_JOBS, OTHER_JOBS = 100_000, 300
"""About how many jobs a shard has for a method in `COMPILED`, and for any other."""

FILE_BYTES = 2**26
"""How much memory small tables fill before they are written as one file."""


class Shard(NamedTuple):
    """A few seconds' `work`, and how many `instances` it counts for in the progress report."""

    instances: int
    work: Work


def cut_rows(rows: pa.Table, method: str, slow: Flags | None = None) -> Iterator[pa.Table]:
    """The rows in pieces, each a shard's worth for `method`; the `slow` ones go to another first.

    They are copies, as a slice would be sent to another machine with all that it was cut from.
    """
    fast = plain(rows) & (method in COMPILED)
    fast = fast if slow is None else fast & ~slow
    work = np.asarray(rows["size"]) * np.where(fast, OTHER_JOBS, COMPILED_JOBS)
    shard = (np.cumsum(work) - work) // (COMPILED_JOBS * OTHER_JOBS)
    cuts = np.flatnonzero(np.diff(shard)) + 1
    for positions in np.split(np.arange(len(rows)), cuts) if len(rows) else ():
        yield rows.take(positions)


def run_shards(run: Run, part: Part, shards: Iterable[Shard], total: int) -> list[Path]:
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
    for number, rows in run.executor(missing()):
        save(rows, paths[number])
        del waiting[number]
        run.report(stage, seen - sum(waiting.values()), total)
    return paths


def save(rows: pa.Table, path: Path) -> None:
    """Write a scratch file, whole or not at all."""
    with replacing(path) as draft:
        feather.write_feather(rows, draft, compression="zstd")


def load(path: Path, columns: list[str] | None = None) -> pa.Table:
    """Read a file that `save` wrote."""
    return feather.read_table(path, columns)


def coalesced(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small tables joined into ones that are worth a file."""
    group: list[pa.Table] = []
    held = 0
    for piece in pieces:
        group.append(piece)
        held += piece.nbytes
        if held >= FILE_BYTES:
            yield joined(group)
            group, held = [], 0
    if group:
        yield joined(group)


def joined(pieces: Iterable[pa.Table]) -> pa.Table:
    """One table of them all; a column that only some have is NULL in the others."""
    return pa.concat_tables(pieces, promote_options="default")
