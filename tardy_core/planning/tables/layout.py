"""Recognises what people put around a table's data: remarks, a row of units, a total."""

import re
from itertools import compress

import polars as pl

from tardy_core.planning.values.units import unit_named

Row = tuple[str | None, ...]

_UNIT = re.compile(
    r"(?i)[\W_]*|[(\[]\D*[)\]]|[dmyhs]{2,4}\W[dmyhs\W]+|eur|usd|gbp|kg|pcs|date|y(es)?/no?"
    r"|utc|gmt|m?jd"
)
TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt(summe)?)\W*")
_SUM_TOLERANCE = 1e-9
"""A total may differ from its column's sum by this share."""


def rows_with_data(body: pl.DataFrame) -> pl.Series:
    """The positions of the rows that are not empty, a comment or a code fence."""
    filled = body.select(pl.all().str.contains(r"[^\s\x00\x1a]").fill_null(False)).sum_horizontal()
    remark = (filled == 1) & body.to_series().str.contains("^(?:# |```)").fill_null(False)
    return ((filled > 0) & ~remark).arg_true()


def short_rows(body: pl.DataFrame, width: int) -> pl.Series:
    """Which rows end before the last of `width` columns, and are neither a total nor a rule."""
    first = body.to_series()
    return body.to_series(width - 1).is_null() & ~first.str.contains(
        rf"^(?:{TOTAL.pattern}|[-=_]+)$"
    )


def without_titles(row: Row, header: Row) -> Row:
    """The row under the header, less the words that merged cells repeat in it."""
    pairs = zip(row, header, strict=True)
    return tuple(
        None if cell == title and (cell or "")[:1].isalpha() else cell for cell, title in pairs
    )


def is_units(row: Row) -> bool:
    """Whether the row holds only units or dashes. A lone first word is rather a job named H."""
    cells = [(cell or "").strip() for cell in row]
    is_name = cells[0].isalpha() and not any(cells[1:])
    return not is_name and all(unit_named(cell) or _UNIT.fullmatch(cell) for cell in cells)


def titles(header: Row, units: Row) -> list[str]:
    """A name for each column, with its unit, that differs from the others' in more than case."""
    names: dict[str, str] = {}
    for number, (given, unit) in enumerate(zip(header, units, strict=True), start=1):
        title = " ".join((given or "").split()) or f"column {number}"
        if unit := (unit or "").strip("()[]-: "):
            title = f"{title} ({unit})"
        while title.casefold() in names or re.fullmatch(r"\*|\^.*\$", title):  # Polars' patterns.
            title = f"{title} ({number})"
        names[title.casefold()] = title
    return list(names.values())


def ends_in_total(body: pl.DataFrame, has_role: list[bool]) -> bool:
    """Whether the last row is called a total and looks like one, as a job may be so named.

    Only the columns that `has_role` marks are looked at.
    """
    if body.height < 2:
        return False
    title = next(filter(None, ((cell or "").strip() for cell in body.row(-1))), "")
    columns = (column.str.strip_chars().fill_null("") for column in compress(body, has_role))
    return bool(TOTAL.fullmatch(title)) and any(map(_sums_up, columns))


def _sums_up(column: pl.Series) -> bool:
    """Whether the last cell is the sum of the others, or is the only empty one."""
    if not column[-1]:
        return (column == "").sum() == 1
    numbers = column.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    return bool(numbers[-1] and abs(numbers[:-1].sum() / numbers[-1] - 1) < _SUM_TOLERANCE)
