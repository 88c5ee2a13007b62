"""Reads a sheet of an Excel workbook as cells of text.

calamine reads the cells; only openpyxl can tell how one is shown, in xlsx alone.
"""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection
from datetime import datetime
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.tables import xlsx
from tardy_core.planning.tables.grid import TYPED_NUMBER, Grid, Score, cells_of, mark_typed, rank

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell

_MOMENT = "%Y-%m-%d %H:%M:%S"
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
_EPOCH, _LEAP_DAY = datetime(1899, 12, 31), datetime(1900, 2, 28)
"""A length of time arrives as a moment after the epoch, up to a leap day that 1900 did not have."""
_FIRST_DATE = datetime(1930, 1, 1)
"""An earlier moment is a length of time."""


def read_workbook(name: str, data: bytes, wanted: str | None, score: Score) -> Grid:
    """The sheet that is `wanted`, or else the first visible one with the best header."""
    try:
        prepared = xlsx.prepare(name, data, wanted) if _is_zip(data) else xlsx.Prepared(data)
        data, unread, outlines = prepared
        book = fastexcel.read_excel(data)
        sheet, cells, notes = _choose_sheet(name, book, wanted, unread, score)
        if cells.is_empty():
            return Grid(cells)
        cells = _with_errors(sheet, _with_stored_numbers(book, sheet.name, cells))
        cells = _with_bare_dates(name, data, sheet, _with_times(book, sheet.name, cells))
        if (outline := outlines.get(sheet.name)) is None:
            return Grid(cells, usual_mark=None, notes=notes)
        cells = _with_leading_zeros(data, sheet, cells)
        cells = _with_formulas(data, sheet, cells, outline.last_row)
        cells = _with_merged_cells(sheet, cells, outline.merged)
        return Grid(cells, usual_mark=None, notes=notes, hidden=outline.hidden)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{name} cannot be read as a workbook ({cause}); save it again, with no password"
        ) from None


def _load(book: fastexcel.ExcelReader, title: str, kind: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(title, header_row=None, skip_rows=0, dtypes=kind)


def _choose_sheet(
    name: str,
    book: fastexcel.ExcelReader,
    wanted: str | None,
    unread: Collection[str],
    score: Score,
) -> tuple[fastexcel.ExcelSheet, pl.DataFrame, tuple[str, ...]]:
    titles = [title for title in book.sheet_names if wanted in (None, title)]
    if not titles:
        raise InputError(f'{name} has no sheet "{wanted}"; it has {", ".join(book.sheet_names)}')
    sheets = (_load(book, title, "string") for title in titles if title not in unread)
    shown = ((each, each.to_polars()) for each in sheets if wanted or each.visible == "visible")
    best = max(shown, key=lambda each: rank(each[1], score)[0], default=None)
    if best is None:
        raise InputError(f"{name} has only hidden sheets; name one with --sheet")
    note = f'Of {len(titles)} sheets, "{best[0].name}" was read; --sheet picks another.'
    return *best, (note,) if len(titles) > 1 else ()


def _with_stored_numbers(
    book: fastexcel.ExcelReader, title: str, cells: pl.DataFrame
) -> pl.DataFrame:
    """calamine's text has nine decimals at most, and does not tell a number from a text."""
    doubtful = pl.all().str.contains(rf"{TYPED_NUMBER}$|^-?\d+\.\d{{7,}}$")
    if not any(cells.select(doubtful.any()).row(0)):
        return cells
    values, stored = (_load(book, title, kind).to_polars() for kind in ("float", "boolean"))
    return cells.with_columns(
        pl.when(stored[column].is_not_null(), pl.col(column).str.contains(".", literal=True))
        .then(mark_typed(pl.lit(values[column]).cast(pl.String)))
        .otherwise(column)
        .alias(column)
        for column in cells.columns
    )


def _with_errors(sheet: fastexcel.ExcelSheet, cells: pl.DataFrame) -> pl.DataFrame:
    """A cell such as #N/A must not pass for an empty one."""
    _, found = sheet.to_arrow_with_errors()
    places = [error.offset_position for error in found.errors] if found else []
    return cells.with_columns(
        column.scatter([row for row, at in places if at == position], "#ERROR")
        for position, column in enumerate(cells)
    )


def _with_times(book: fastexcel.ExcelReader, title: str, cells: pl.DataFrame) -> pl.DataFrame:
    """Round times, which are stored as floats, to the second; write lengths of time as h:mm:ss."""
    exact = pl.all().str.extract(r"^(\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+)$")
    moments = cells.select(exact.str.to_datetime(f"{_MOMENT}%.f", strict=False).dt.round("1s"))
    lengths = moments.select(pl.when(pl.all() < _FIRST_DATE).then(pl.all() - _EPOCH))
    doubtful = (pl.all() < _FIRST_DATE) & ~pl.all().is_between(_EPOCH, _LEAP_DAY, closed="left")
    if any(moments.select(doubtful.any()).row(0)):  # Seldom, as it reads the sheet again.
        stored = _load(book, title, "duration").to_polars()
        lengths = lengths.select(
            pl.when(length.is_not_null()).then(stored[length.name]).fill_null(length)
            for length in lengths
        )
    return cells.select(
        pl.coalesce(_elapsed(length), moment.dt.to_string(_MOMENT), text).alias(text.name)
        for length, moment, text in zip(lengths, moments, cells, strict=True)
    )


def _elapsed(lengths: pl.Series) -> pl.Expr:
    seconds = (pl.lit(lengths).dt.total_milliseconds() + 500) // 1_000
    rest = (seconds.abs() % 3_600 * 10**9).cast(pl.Time).dt.to_string(":%M:%S")
    sign = pl.when(seconds < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    return pl.format("{}{}{}", sign, seconds.abs() // 3_600, rest)


def _with_merged_cells(
    sheet: fastexcel.ExcelSheet, cells: pl.DataFrame, merged: pl.DataFrame
) -> pl.DataFrame:
    """A merged cell holds for each of its rows that has anything else.

    It stays in its first column, so that a title across the table does not pass for a header.
    """
    if merged.is_empty():
        return cells
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    rows = pl.select(row=pl.int_range(1, cells.height + 1))
    source = pl.when(filled, pl.col("row") <= pl.col("bottom")).then("top").otherwise("row") - 1
    for position, column in enumerate(cells, start=_first_column(sheet)):
        if len(own := merged.filter(column=position).sort("top")):
            above = rows.join_asof(own, left_on="row", right_on="top")
            cells = cells.with_columns(column.gather(above.select(source).to_series()))
    return cells


def _first_column(sheet: fastexcel.ExcelSheet) -> int:
    return sheet.available_columns()[0].absolute_index + 1


def _with_bare_dates(
    name: str, data: bytes, sheet: fastexcel.ExcelSheet, cells: pl.DataFrame
) -> pl.DataFrame:
    """A date is stored as its midnight. Among times of day, the cell's format says which it is."""
    midnight = cells.select(pl.all().str.contains(_MIDNIGHT).any()).row(0)
    timed = pl.all().str.contains(r"^\d{4}-\d\d-\d\d \d") & ~pl.all().str.contains(_MIDNIGHT)
    mixed = [a and b for a, b in zip(midnight, cells.select(timed.any()).row(0), strict=True)]
    if any(mixed) and not _has(data, "workbook.xml", b""):
        raise InputError(
            f"{name} has midnights among other times, and this format does not tell them from "
            "whole days; save it as xlsx"
        )
    formats = _described(data, sheet, _format, cells.height) if any(mixed) else ()
    shown = [column.str.contains("(?i)h+:m") for column in formats]
    return cells.with_columns(
        pl.when(shown[position] if shown and mixed[position] else False)
        .then(column)
        .otherwise(column.str.replace(_MIDNIGHT, "$1"))
        .alias(column.name)
        for position, column in enumerate(cells)
    )


def _with_leading_zeros(
    data: bytes, sheet: fastexcel.ExcelSheet, cells: pl.DataFrame
) -> pl.DataFrame:
    """The order that is shown as 007 may be stored as 7, with the format 000."""
    if not _has(data, "styles", rb'formatCode="00+"'):
        return cells
    formats = _described(data, sheet, _format, cells.height)
    return cells.with_columns(
        pl.when(shown.str.contains("^00+$") & column.str.contains(r"^\d+$"))
        .then(pl.col(column.name).str.zfill(shown.str.len_chars()))
        .otherwise(column)
        for column, shown in zip(cells, formats, strict=True)
    )


def _with_formulas(
    data: bytes, sheet: fastexcel.ExcelSheet, cells: pl.DataFrame, last_row: int
) -> pl.DataFrame:
    """Programs save formulas with 0 or nothing for a result. Those are given as their text."""
    if not (
        _has(data, "workbook", b'fullCalcOnLoad="(?:1|true)"')
        and _has(data, "worksheets/", b"</f>")
        and not _has(data, "worksheets/", rb"</f><v>(?!0?<)")
    ):
        return cells
    formulas = _described(data, sheet, _formula, last_row)
    formulas.columns = cells.columns
    taller = pl.concat([cells, cells.clear(formulas.height - cells.height)])
    return pl.DataFrame(formula.fill_null(taller[formula.name]) for formula in formulas)


def _format(cell: "ReadOnlyCell") -> str | None:
    return str(cell.number_format)


def _formula(cell: "ReadOnlyCell") -> str | None:
    return str(getattr(cell.value, "text", cell.value)) if cell.data_type == "f" else None


def _is_zip(data: bytes) -> bool:
    return data.startswith(b"PK")


def _has(data: bytes, prefix: str, pattern: bytes) -> bool:
    if not _is_zip(data):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = (name for name in archive.namelist() if name.startswith(f"xl/{prefix}"))
        return any(re.search(pattern, archive.read(name)) for name in names)


def _described(
    data: bytes,
    sheet: fastexcel.ExcelSheet,
    describe: Callable[["ReadOnlyCell"], str | None],
    last_row: int,
) -> pl.DataFrame:
    """A text for each cell of the sheet's columns, down to `last_row`."""
    from openpyxl import load_workbook

    left = _first_column(sheet)
    with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it skips.
        page = load_workbook(io.BytesIO(data), read_only=True)[sheet.name]
        page.reset_dimensions()
        rows = page.iter_rows(1, last_row, left, left + sheet.width - 1)
        return cells_of([describe(cell) for cell in row] for row in rows)
