"""Reads a table as its user sees it: named columns and numbered rows, without titles and totals."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.limits import check_shape
from tardy_core.planning.reading import Mark, TableReading
from tardy_core.planning.tables import layout
from tardy_core.planning.tables.frames import as_text
from tardy_core.planning.tables.grid import SPACES, TOP_ROWS, TYPED_NUMBER, Grid, Score, find_header
from tardy_core.planning.tables.sources import Source, read_content, split_text

_NOTHING = r"(?i)^(?:[-–—]+|n/?a|nan|nat|none|null|00[-./]00[-./]0000|0000-00-00)$"
_CONTROL = r"[\x00-\x1f\x7f-\x9f]+"
MOST_QUOTED, _MOST_LISTED = 60, 2_000
"""A message shows at most so many characters of a cell, and of the columns' names."""


@dataclass(frozen=True)
class Column:
    """Trimmed text, null where a cell is empty, that knows where each cell came from."""

    name: str
    text: pl.Series
    source: str = ""
    rows: pl.Series | None = None
    """Each cell's row as a number, or its place in words."""

    @classmethod
    def of_option(cls, option: str, values: list[object]) -> Self:
        """Values from the command line, to be read just as cells are."""
        return cls(option, _trimmed(pl.Series([str(value) for value in values], dtype=pl.String)))

    def optional(self) -> Self:
        """The column with the usual ways to write "nothing" taken as empty."""
        return replace(self, text=self.text.set(self.text.str.contains(_NOTHING), None))

    def by_distinct(self, read: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
        """What `read` gives for each cell, reading a text only once however often it recurs."""
        distinct = self.text.unique().alias("text")
        if 2 * len(distinct) > len(self.text):
            return read(self.text)
        found = read(distinct).with_columns(_text=distinct)
        cells = self.text.to_frame("_text")
        each = cells.join(found, "_text", "left", nulls_equal=True, maintain_order="left")
        return each.drop("_text")

    def refuse_rows(self, positions: pl.Series, advice: str) -> None:
        """`refuse`, for the cells at these positions."""
        self.refuse(pl.int_range(len(self.text), eager=True).is_in(positions.implode()), advice)

    def refuse(self, wrong: pl.Series, advice: str) -> None:
        """Raise for the first cell that is `wrong`, if any is; `advice` says what is right."""
        if not wrong.any():
            return
        first, others = wrong.arg_true()[0], int(wrong.sum()) - 1
        row = None if self.rows is None else self.rows[first]
        where = row if isinstance(row, str) else f"row {row}"
        place = "" if row is None else f"{self.source}, {where}: "
        value = self.text[first]
        shown = "empty" if value is None else f'"{value[:MOST_QUOTED]}"'
        if value and value.startswith("="):
            advice += "; a formula has no result until a spreadsheet has saved the file"
        more = f" ({others:,} more like it)" if others else ""
        raise InputError(re.sub(_CONTROL, " ", f"{place}{self.name} is {shown}; {advice}{more}"))


@dataclass(frozen=True)
class Table:
    """The rows under the header. `cells` are text, unless the source gave its columns types."""

    source: str
    cells: pl.DataFrame
    rows: pl.Series
    typed: bool = False
    separator: str | None = None
    usual_mark: Mark | None = "point"
    notes: tuple[str, ...] = ()

    @property
    def listing(self) -> str:
        """The columns' names, for a message."""
        names = ", ".join(self.cells.columns)[:_MOST_LISTED]
        return re.sub(_CONTROL, " ", f"the columns are: {names}")

    def column(self, name: str) -> Column:
        """One column, ready to be read as numbers, times or words."""
        return Column(name, _trimmed(as_text(self.cells[name])), self.source, self.rows)

    def names(self, header: str) -> pl.Series:
        """The column as the names of its rows; a row with none is called by its number."""
        given = replace(self, cells=self.cells.select(header)).as_given()[header]
        if given.dtype.is_float() and (given == given.round()).all():  # As pandas holds nulls.
            given = given.cast(pl.Int64, strict=False)
        names = tidy_names(given.cast(pl.String) if given.dtype.is_numeric() else as_text(given))
        return names.replace("", None).fill_null("row " + self.rows.cast(pl.String))

    def as_given(self) -> pl.DataFrame:
        """The cells, to be passed on."""
        if self.typed:
            return self.cells
        return self.cells.select(pl.all().str.replace(f"{TYPED_NUMBER}e0$", "$1"))


def read_table(source: Source, reading: TableReading, score: Score) -> Table:
    """Read any source. The header is the first row with the highest `score`."""
    name, content = read_content(source, reading, score)
    cells = split_text(name, content, score) if isinstance(content, str) else content
    return as_table(name, cells, score)


def as_table(name: str, content: Grid | pl.DataFrame, score: Score) -> Table:
    """The rows of typed columns, or those that lie under a grid's header."""
    if isinstance(content, Grid):
        return _under_header(name, content, score)
    check_shape(name, *content.shape)
    rows = pl.int_range(1, content.height + 1, eager=True)
    filled = content.select(pl.any_horizontal(False, pl.all().is_not_null())).to_series()
    return Table(name, content.filter(filled), rows.filter(filled), typed=True)


def printable(text: pl.Expr) -> pl.Expr:
    """The text on one line, and harmless to a terminal."""
    return text.str.replace_all(_CONTROL, " ")


def tidy_names(names: pl.Series) -> pl.Series:
    """Names that look alike are alike. A leading ' is a spreadsheet's guard against formulas."""
    spaced = _normalised(names, "NFC").str.replace_all("\u00a0", " ").str.strip_chars(" \t\r\n\0")
    return spaced.str.replace(r"^'([-+=@])", "$1")


def _trimmed(text: pl.Series) -> pl.Series:
    plain = _normalised(text, "NFKC").str.strip_chars(" \t\r\n\0\u200b\ufeff")
    return plain.replace("", None).alias("text")


def _normalised(text: pl.Series, form: Literal["NFC", "NFKC"]) -> pl.Series:
    """Normalising is slow, and does nothing to ASCII."""
    return text.str.normalize(form) if text.str.contains(r"[^\x00-\x7f]").any() else text


def _under_header(name: str, grid: Grid, score: Score) -> Table:
    (_, width), top = find_header(grid.cells.head(TOP_ROWS).rows(), score)
    if not width:
        raise InputError(f"{name} is empty")
    header, body = grid.cells.row(top), grid.cells[top + 1 :]
    keep, notes = layout.rows_with_data(body), grid.notes
    rows = keep.cast(pl.Int64) + grid.first_row + top + 1
    if grid.separator == SPACES:
        Column("the first cell", body.to_series()[keep], name, rows).refuse(
            layout.short_rows(body[keep], width),
            f"the row has fewer cells than the header's {width}, and spaces do not show which is "
            'missing; write "" for an empty cell, and put quotes around a header with spaces',
        )
    units: layout.Row = (None,) * len(header)
    if len(keep) and layout.is_units(first := layout.without_titles(body.row(keep[0]), header)):
        units, keep, rows = first, keep[1:], rows[1:]
    if layout.ends_in_total(body[keep], [score([given or ""]) > 0 for given in header]):
        notes = (*notes, f"Row {rows[-1]} is a total, and was left out.")
        keep, rows = keep[:-1], rows[:-1]
    if grid.hidden is not None and len(hidden := rows.filter(rows.is_in(grid.hidden.implode()))):
        more = f" and {len(hidden) - 1:,} more" if len(hidden) > 1 else ""
        notes = (*notes, f"Rows that are hidden or filtered out count too: row {hidden[0]}{more}.")
    columns = []
    for given, title, cells in zip(header, layout.titles(header, units), body[keep], strict=True):
        if given is None and grid.separator:
            stray = Column("a cell past the last column", _trimmed(cells), name, rows)
            advice = f'put quotes around a value with "{grid.separator}"'
            stray.refuse(stray.text.is_not_null(), advice)
        if (given or "").strip() or _trimmed(cells).count():
            columns.append(cells.alias(title))
    return Table(name, pl.DataFrame(columns), rows, False, grid.separator, grid.usual_mark, notes)
