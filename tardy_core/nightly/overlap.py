"""Tells which of the inbox's tables share most of their jobs, as successive order books do."""

from collections import Counter
from collections.abc import Collection, Sequence
from math import inf
from zlib import crc32

import polars as pl

from tardy_core.planning.jobs import Jobs
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

SKETCH_SIZE = 256
"""A table is known by so many of its jobs: those of the least hashes (Broder's MinHash)."""

_DUE_BITS = 31
_DUES = 2**_DUE_BITS

_SKETCHES = """
SELECT instance_id, job_hashes FROM instances JOIN inbox_files USING (run_id, name)
WHERE source = 'inbox' AND job_hashes IS NOT NULL
"""


def sketch_of(jobs: Jobs) -> list[int]:
    """For each of those jobs, a hash of its name and duration above the low bits of its due date.

    In a table with no names, the due date is hashed in their place.
    """
    known_by = "name" if "job" in jobs.orders.headers else "due"
    own = jobs.windows.head(len(jobs)).drop_nulls("due")
    keyed = own.select(pl.concat_str(known_by, "duration", separator=" ").alias("key"), "due")
    hashed = {crc32(key.encode()) << _DUE_BITS | due % _DUES for key, due in keyed.iter_rows()}
    return sorted(hashed)[:SKETCH_SIZE]


def stored_sketches(workspace: Workspace) -> dict[str, list[int]]:
    """By instance. The tables that Tardy 0.1.0 took in have none."""
    rows = query(workspace, _SKETCHES).to_pylist()
    return {row["instance_id"]: row["job_hashes"] for row in rows}


def share_most(one: Collection[int], other: Collection[int]) -> bool:
    """Whether over half of the smaller table's jobs are in the other, by their sketches.

    Their due dates must differ alike: names may only number the rows, and times count from today.
    """
    seen_to = min((max(each) for each in (one, other) if len(each) == SKETCH_SIZE), default=inf)
    first, second = (
        dict(divmod(value, _DUES) for value in each if value <= seen_to) for each in (one, other)
    )
    shifts = Counter((first[job] - second[job]) % _DUES for job in first.keys() & second.keys())
    return 2 * max(shifts.values(), default=0) > min(len(first), len(second))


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
