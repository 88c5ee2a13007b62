"""Reads tables whose columns have types: Parquet, and frames of Polars or pandas."""

import io
from itertools import accumulate
from typing import TYPE_CHECKING

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_CELLS, check_limit, check_shape, check_unpacked
from tardy_core.planning.tables.grid import mark_typed

if TYPE_CHECKING:
    import pandas as pd
    from pyarrow.parquet import ParquetFile

_BATCH_ROWS = 256
"""Text that is stored as changes is unpacked so many rows at a time, to measure it."""


def read_parquet(name: str, data: bytes) -> pl.DataFrame:
    """The file's rows, if they are within the limits."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        _check_size(name, file := pq.ParquetFile(io.BytesIO(data)))
        frame = pl.read_parquet(data)
        check_unpacked(name, sum(map(_text_bytes, frame)))
        return _with_dates(frame) if b"pandas" in (file.metadata.metadata or {}) else frame
    except (OSError, pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error}") from None


def _check_size(name: str, file: "ParquetFile") -> None:
    """Refuse what Polars could not hold. It holds a dictionary's text once, and any other whole."""
    footer = file.metadata
    check_shape(name, footer.num_rows, footer.num_columns)
    groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    check_limit(name, sum(chunk.num_values for chunk in chunks), MAX_CELLS, "cells")
    check_unpacked(name, sum(group.total_byte_size for group in groups))
    if delta := {each.path_in_schema for each in chunks if "DELTA_BYTE_ARRAY" in each.encodings}:
        batches = file.iter_batches(_BATCH_ROWS, columns=list(delta))
        for size in accumulate(batch.nbytes for batch in batches):
            check_unpacked(name, size)


def _text_bytes(column: pl.Series) -> int:
    """The size of the column's text, at any depth, if each cell had its own copy."""
    match column.dtype:
        case pl.Struct():
            return sum(map(_text_bytes, column.struct.unnest()))
        case pl.List() | pl.Array():
            return _text_bytes(column.explode())
        case pl.Categorical() | pl.Enum():
            sizes = column.cat.len_bytes()
        case pl.String() | pl.Binary():
            sizes = column.cast(pl.Binary).bin.size()
        case _:
            return 0
    return int(sizes.cast(pl.Int64).sum())


def from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    """The frame's columns, and its index if that has a name. Mixed objects become text."""
    named = [level for level in frame.index.names if level not in (None, *frame.columns)]
    flat = (frame.reset_index(named) if named else frame).rename(columns=str)
    if flat.columns.has_duplicates:
        raise InputError(f"the frame repeats a column's name: {', '.join(flat.columns)}")
    mixed = {name: "string" for name, kind in flat.dtypes.items() if kind == "object"}
    return _with_dates(pl.from_pandas(flat.astype(mixed)))


def _with_dates(frame: pl.DataFrame) -> pl.DataFrame:
    """pandas has no type for dates, and holds a column of them as midnights."""
    plain = (column for column in frame if _is_wall_time(column.dtype))
    return frame.with_columns(c.dt.date() for c in plain if (c == c.dt.truncate("1d")).all())


def _is_wall_time(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.Datetime) and kind.time_zone is None


def as_text(column: pl.Series) -> pl.Series:
    """The column as a planner would have typed it, without loss."""
    kind = column.dtype
    if kind.is_float() or kind.is_decimal():
        return pl.select(mark_typed(pl.lit(column).cast(pl.String))).to_series()
    if isinstance(kind, pl.Duration):
        return column.to_physical().cast(pl.String) + f" {kind.time_unit}"
    if isinstance(kind, pl.Datetime):
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if kind.time_zone else ""))
    if kind.is_nested() or kind in (pl.Binary, pl.Object):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    return column.cast(pl.String)
