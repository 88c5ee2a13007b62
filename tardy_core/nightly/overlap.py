"""Tells which of the inbox's tables share most of their jobs, as successive order books do."""

from collections.abc import Collection, Sequence
from zlib import crc32

import polars as pl

from tardy_core.planning.jobs import Jobs
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

SKETCH_SIZE = 256
"""A table is known by so many of its jobs: those of the least hashes (Broder's MinHash)."""

_SKETCHES = """
SELECT instance_id, job_hashes FROM instances JOIN inbox_files USING (run_id, name)
WHERE source = 'inbox' AND job_hashes IS NOT NULL
"""


def sketch_of(jobs: Jobs) -> list[int]:
    """A job is the same in another table if its duration is, and its name or else its due date."""
    known_by = "name" if "job" in jobs.orders.headers else "due"
    own = jobs.windows.head(len(jobs)).select(pl.col(known_by, "duration").cast(pl.String))
    keys = own.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    return sorted({crc32(key.encode()) for key in keys})[:SKETCH_SIZE]


def stored_sketches(workspace: Workspace) -> dict[str, list[int]]:
    """By instance. The tables that Tardy 0.1.0 took in have none."""
    rows = query(workspace, _SKETCHES).to_pylist()
    return {row["instance_id"]: row["job_hashes"] for row in rows}


def share_most(one: Collection[int], other: Collection[int]) -> bool:
    """Whether over half of the smaller table's jobs are in the other, by their sketches."""
    seen_to = min((max(each) for each in (one, other) if len(each) == SKETCH_SIZE), default=2**32)
    first, second = ({value for value in each if value <= seen_to} for each in (one, other))
    return 2 * len(first & second) > min(len(first), len(second))


def independent_groups(sketches: Sequence[Collection[int]]) -> list[int]:
    """A group for each table: that of the first leader with which it shares most, or its own."""
    leaders: list[Collection[int]] = []
    groups = []
    for sketch in sketches:
        near = (number for number, leader in enumerate(leaders) if share_most(sketch, leader))
        groups.append(next(near, len(leaders)) if sketch else len(leaders))
        if groups[-1] == len(leaders):
            leaders.append(sketch)
    return groups
