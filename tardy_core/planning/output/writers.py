"""Writes a table as CSV, TSV, Excel or Parquet bytes, in which users' text stays text."""

import io
from collections.abc import Callable

import polars as pl

from tardy_core.planning.limits import MAX_ROWS, check_limit
from tardy_core.planning.tables.frames import as_text
from tardy_core.planning.values.numbers import number_text

_COLUMN_PIXELS = 140
"""The width of a worksheet's columns."""
_SHEET_DIGITS = 15
"""A worksheet keeps so many digits; a column with longer numbers is written as text."""


def _csv(table: pl.DataFrame, separator: str = ",") -> bytes:
    table = pl.DataFrame(_as_written(column) for column in table)
    headers = pl.select(_defused(pl.lit(pl.Series(table.columns)))).to_series()
    table = table.select(_defused(pl.col(pl.String))).rename(
        dict(zip(table.columns, headers, strict=True))
    )
    text = table.write_csv(separator=separator)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark.


def _as_written(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String) if column.dtype.is_numeric() else as_text(column)
    return text.alias(column.name)


def _defused(text: pl.Expr) -> pl.Expr:
    """A spreadsheet would run a cell that begins like a formula, unless a ' comes first."""
    harmless = text.str.contains(r"^[-+]?[\d.,: ]*(?:[eE][-+]?\d+)?$")
    return pl.when(harmless).then(text).otherwise(text.str.replace(r"^(\s*[-+=@]|[\t\r])", "'$1"))


def _xlsx(table: pl.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    check_limit("a worksheet", table.height, MAX_ROWS - 1, "rows")
    file = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with Workbook(file, options | {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Schedule")
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # Even {=A1}.
        pl.DataFrame(_for_a_sheet(column) for column in table).write_excel(
            workbook,
            sheet,
            dtype_formats={pl.Datetime: "yyyy-mm-dd hh:mm:ss", (pl.Int64, pl.Float64): "General"},
            column_widths=_COLUMN_PIXELS,
            freeze_panes=(1, 0),
        )
    return file.getvalue()


def _for_a_sheet(column: pl.Series) -> pl.Series:
    """A sheet has no zones, and rounds long numbers."""
    kind = column.dtype
    if isinstance(kind, pl.Datetime):
        return column.dt.replace_time_zone(None)
    if kind.is_integer() or kind.is_decimal():
        text = number_text(column)
        fits = (text.str.count_matches(r"\d") <= _SHEET_DIGITS).all()
        return column.cast(pl.Int64 if kind.is_integer() else pl.Float64) if fits else text
    return column if kind.is_float() or kind in (pl.Boolean, pl.Date) else _as_written(column)


def _parquet(table: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    table.write_parquet(file)
    return file.getvalue()


WRITERS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    ".csv": _csv,
    ".tsv": lambda table: _csv(table, "\t"),
    ".xlsx": _xlsx,
    ".parquet": _parquet,
}
