"""Converts batches and results to Arrow columns and back, with no loop over instances."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tardy_core.arrays import Ints, offsets_of
from tardy_core.model.batch import Batch
from tardy_core.model.features import COLUMNS
from tardy_core.model.result import Results


def lists(offsets: Ints, values: NDArray[Any]) -> pa.ListArray:
    """A column of lists: row i holds `values[offsets[i]:offsets[i + 1]]`."""
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)


def flat(column: pa.ChunkedArray) -> NDArray[Any]:
    """A column of lists, laid end to end."""
    return np.asarray(pc.list_flatten(column))


def job_columns(batch: Batch) -> dict[str, pa.Array]:
    """The batch's jobs as columns of lists, with a row for each instance."""
    return {name: lists(batch.offsets, getattr(batch, name)) for name in COLUMNS}


def batch_of(rows: pa.Table) -> Batch:
    """The instances in rows that have the columns of `job_columns`."""
    sizes = np.asarray(pc.list_value_length(rows["duration"]))
    return Batch(offsets_of(sizes), *(flat(rows[name]) for name in COLUMNS))


def schedule_columns(results: Results) -> dict[str, Any]:
    """The columns that `labels` and `evaluations` share, with a row for each result."""
    return {
        "objective": results.objective,
        "lower_bound": results.lower_bound,
        "seconds": results.seconds,
        "timed_out": results.timed_out,
        "start": lists(results.offsets, results.start),
        "tardy": lists(results.offsets, results.tardy),
    }


def with_constants(rows: pa.Table, constants: dict[str, object]) -> pa.Table:
    """The rows with further columns, each the same all the way down."""
    for name, value in constants.items():
        rows = rows.append_column(name, pa.repeat(value, len(rows)))
    return rows


def rank_by_size(sizes: Ints, seen: Counter[int]) -> Ints:
    """How many instances of its size came before each, those in `seen` too; they join `seen`."""
    rank = np.empty(len(sizes), np.int64)
    for size in np.unique(sizes).tolist():
        where = np.flatnonzero(sizes == size)
        rank[where] = seen[size] + np.arange(len(where))
        seen[size] += len(where)
    return rank
