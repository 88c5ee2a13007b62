"""Cutting a file's instances into shards of a few seconds' work."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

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
