"""A table as its user sees it: named columns and numbered rows, without titles and totals."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.formats.frames import as_text, from_pandas
from tardy_core.planning.formats.grid import TOP_ROWS, TYPED_NUMBER, Grid, Score, find_header
from tardy_core.planning.limits import check_shape
from tardy_core.planning.reading import Mark, Reading, Upload
from tardy_core.planning.sources import Source, read_content, read_file
from tardy_core.planning.units import unit_named

_NOTHING = r"(?i)^(?:[-–—]+|n/?a|nan|nat|none|null)$"
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt(summe)?)\W*")
_CONTROL = r"[\x00-\x1f\x7f-\x9f]+"


@dataclass(frozen=True)
class Column:
    """Trimmed text, null where a cell is empty, that knows where each cell came from."""

    name: str
    text: pl.Series
    source: str = ""
    rows: pl.Series | None = None

    @classmethod
    def of_option(cls, option: str, values: list[object]) -> Self:
        """Values from the command line, to be read just as cells are."""
        return cls(option, _trimmed(pl.Series([str(value) for value in values], dtype=pl.String)))

    def optional(self) -> Self:
        """The column with the usual ways to write "nothing" taken as empty."""
        return replace(self, text=self.text.set(self.text.str.contains(_NOTHING), None))

    def refuse(self, wrong: pl.Series, advice: str) -> None:
        """Raise for the first cell that is `wrong`, if any is."""
        if not wrong.any():
            return
        first, *others = wrong.arg_true()
        place = "" if self.rows is None else f"{self.source}, row {self.rows[first]}: "
        value = self.text[first]
        shown = "empty" if value is None else f'"{value[:60]}"'
        more = f" ({len(others):,} more like it)" if others else ""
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

    def column(self, name: str) -> Column:
        """One column, ready to be read as numbers, times or words."""
        return Column(name, _trimmed(as_text(self.cells[name])), self.source, self.rows)

    def as_given(self) -> pl.DataFrame:
        """The cells, to be passed on."""
        if self.typed:
            return self.cells
        return self.cells.select(pl.all().str.replace(f"{TYPED_NUMBER}e0$", "$1"))


def read_table(source: Source, reading: Reading, score: Score = len) -> Table:
    """Read any source. The header is the first row with the highest `score`, by default width."""
    if isinstance(source, str | Path):
        source = read_file(Path(source))
    if isinstance(source, Upload):
        name, content = source.name, read_content(source, reading, score)
    else:
        name = "the frame"
        content = source if isinstance(source, pl.DataFrame) else from_pandas(source)
    if isinstance(content, Grid):
        return _without_total(_under_header(name, content, score))
    check_shape(name, *content.shape)
    rows = pl.int_range(1, content.height + 1, eager=True)
    filled = content.select(pl.any_horizontal(False, pl.all().is_not_null())).to_series()
    return Table(name, content.filter(filled), rows.filter(filled), typed=True)


def printable(text: pl.Expr) -> pl.Expr:
    """The text on one line, and harmless to a terminal."""
    return text.str.replace_all(_CONTROL, " ")


def _trimmed(text: pl.Series) -> pl.Series:
    plain = text.str.normalize("NFKC").str.strip_chars(" \t\r\n\0\u200b\ufeff")
    return plain.replace("", None).alias("text")


def _under_header(name: str, grid: Grid, score: Score) -> Table:
    (_, width), top = find_header(grid.cells.head(TOP_ROWS).rows(), score)
    if not width:
        raise InputError(f"{name} is empty")
    header, body = grid.cells.row(top), grid.cells[top + 1 :]
    filled = body.select(pl.all().str.contains(r"[^\s\x00\x1a]").fill_null(False))
    rows = pl.int_range(body.height, eager=True) + grid.first_row + top + 1
    remark = (filled.sum_horizontal() == 1) & body.to_series().str.contains("^(?:# |```)")
    keep = (filled.max_horizontal() & ~remark.fill_null(False)).arg_true()
    units: tuple[str | None, ...] = (None,) * len(header)
    if len(keep) and all(map(_is_unit, body.row(keep[0]))):
        units, keep = body.row(keep[0]), keep[1:]
    columns: dict[str, pl.Series] = {}
    for position, (title, unit) in enumerate(zip(header, units, strict=True)):
        used = filled.to_series(position)[keep]
        if title is None and grid.separator:
            Column(
                "a cell past the last column", body.to_series(position)[keep], name, rows[keep]
            ).refuse(used, f'put quotes around a value that holds "{grid.separator}"')
        if (title or "").strip() or used.any():
            columns[_title(title, unit, position, columns)] = body.to_series(position)[keep]
    return Table(
        name, pl.DataFrame(columns), rows[keep], False, grid.separator, grid.usual_mark, grid.notes
    )


def _is_unit(cell: str | None) -> bool:
    """Whether a cell could stand in a row of units, or of dashes, under the header."""
    text = (cell or "").strip()
    pattern = r"(?i)[\W_]*|[(\[]\D*[)\]]|[dmyhs]{2,4}\W[dmyhs\W]+|[a-z]{3}|date|yes/no|y/n"
    return bool(unit_named(text) or re.fullmatch(pattern, text))


def _title(title: str | None, unit: str | None, position: int, taken: dict[str, pl.Series]) -> str:
    title = " ".join((title or "").split()) or f"column {position + 1}"
    if unit := (unit or "").strip("()[]-: "):
        title = f"{title} ({unit})"
    while title.casefold() in map(str.casefold, taken):
        title = f"{title} ({position + 1})"
    return title


def _without_total(table: Table) -> Table:
    """Drop a last row that is called a total and looks like one, as a job may be so named."""
    if table.cells.height < 2:
        return table
    above, last = table.cells[:-1], table.cells.row(-1)
    if not any(_TOTAL.fullmatch((cell or "").strip()) for cell in last):
        return table
    if not any(_sums_up(column, cell) for column, cell in zip(above, last, strict=True)):
        return table
    note = f"Row {table.rows[-1]} is a total, and was left out."
    return replace(table, cells=above, rows=table.rows[:-1], notes=(*table.notes, note))


def _sums_up(column: pl.Series, cell: str | None) -> bool:
    """Whether the cell is the sum of the column, or is empty under a full one."""
    if not (cell or "").strip():
        return _trimmed(column).null_count() == 0
    values = _trimmed(pl.concat([column, pl.Series([cell])])).str.replace(",", ".")
    numbers = values.cast(pl.Float64, strict=False).to_numpy()
    return bool(numbers[-1] and abs(numbers[:-1].sum() / numbers[-1] - 1) < 1e-9)
