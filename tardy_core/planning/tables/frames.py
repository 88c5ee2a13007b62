"""Reads tables whose columns have types: Parquet, and frames of Polars or pandas."""

import io
from typing import TYPE_CHECKING

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_UNPACKED_MEGABYTES, check_limit, check_shape
from tardy_core.planning.tables.grid import mark_typed

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(name: str, data: bytes) -> pl.DataFrame:
    """The file's rows, once its footer shows them to be within the limits."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        footer = pq.read_metadata(io.BytesIO(data))
        check_shape(name, footer.num_rows, footer.num_columns)
        unpacked = sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups))
        check_limit(name, unpacked / 2**20, MAX_UNPACKED_MEGABYTES, "MB unpacked")
        frame = pl.read_parquet(data)
        return _with_dates(frame) if b"pandas" in (footer.metadata or {}) else frame
    except (OSError, pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error}") from None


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
