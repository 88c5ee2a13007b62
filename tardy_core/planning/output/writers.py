"""Writes a table as CSV, TSV, Excel or Parquet bytes, in which users' text stays text."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

from tardy_core.planning.limits import MAX_ROWS, check_limit
from tardy_core.planning.tables.frames import as_text
from tardy_core.planning.tables.table import MOST_QUOTED, Column
from tardy_core.planning.values.numbers import number_text

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

_COLUMN_PIXELS = 140
"""The width of a worksheet's columns."""
_SHEET_DIGITS = 15
"""A worksheet keeps so many digits; a column with longer numbers is written as text."""
_SHEET_CHARACTERS = 32_767
_SHOWN_AS: dict[object, str] = {pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Date: "yyyy-mm-dd"}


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
    """Plain cells under a filter. An Excel table would not take every header."""
    from xlsxwriter import Workbook

    check_limit("a worksheet", table.height, MAX_ROWS - 1, "rows")
    columns = [_for_a_sheet(column) for column in table]
    for column in columns:
        _check_lengths(column)
    file = io.BytesIO()
    with Workbook(file, {"nan_inf_to_errors": True, "in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Schedule")
        sheet.add_write_handler(str, _write_text)
        sheet.write_row(0, 0, table.columns)
        for position, column in enumerate(columns):
            shown = _SHOWN_AS.get(column.dtype.base_type())
            style = shown and workbook.add_format({"num_format": shown})
            sheet.write_column(1, position, column.to_list(), style)
        sheet.set_column_pixels(0, table.width - 1, _COLUMN_PIXELS)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        sheet.freeze_panes(1, 0)
    return file.getvalue()


def _write_text(sheet: "Worksheet", row: int, column: int, text: str, *style: object) -> object:
    """Never as a formula or a link, nor as the markup that XlsxWriter takes <r>…</r> for."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, *style)


def _check_lengths(column: pl.Series) -> None:
    """Refuse a header or a text that a sheet would cut short. It counts an emoji as two."""
    text = pl.Series([column.name])
    text = text.append(column) if column.dtype == pl.String else text
    lengths = text.str.len_chars() + text.str.count_matches(r"[^\x00-\uffff]")
    rows = pl.int_range(1, len(text) + 1, eager=True)
    Column(column.name[:MOST_QUOTED], text, "the schedule's workbook", rows).refuse(
        lengths > _SHEET_CHARACTERS,
        f"a cell holds at most {_SHEET_CHARACTERS:,} characters; shorten it, or write .csv, "
        ".parquet or .json",
    )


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
