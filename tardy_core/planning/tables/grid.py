"""Holds cells as text, before anything is known of their meaning, and finds the header row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from tardy_core.planning.reading import Mark

Score = Callable[[list[str]], int]
"""How much a row looks like the header that is wanted."""

TOP_ROWS = 50
"""The header is looked for in this many rows."""

SPACES = " "
"""The separator of text whose cells have only spaces between them."""

TYPED_NUMBER = r"^(-?[1-9]\d{0,2}\.\d{3})"
"""A cell that is stored as the number 1.125 is written 1.125e0, lest it be taken for 1,125."""


@dataclass(frozen=True)
class Grid:
    """Rows of text, the header and anything above it included."""

    cells: pl.DataFrame
    first_row: int = 1
    """The number by which the user knows the first row."""
    separator: str | None = None
    usual_mark: Mark | None = "point"
    """The decimal mark that numbers in this format have, unless they show otherwise."""
    notes: tuple[str, ...] = ()
    hidden: pl.Series | None = None
    """The numbers of the rows that a workbook hides, or filters out."""


def cells_of(rows: Iterable[Sequence[str | None]]) -> pl.DataFrame:
    """Rows of any lengths as a frame; the short ones are filled with nulls."""
    columns = zip_longest(*rows)
    return pl.DataFrame([pl.Series(str(i), cells, pl.String) for i, cells in enumerate(columns)])


def mark_typed(text: pl.Expr) -> pl.Expr:
    """Put stored numbers beyond doubt; see `TYPED_NUMBER`."""
    return text.str.replace(f"{TYPED_NUMBER}$", "${1}e0")


def find_header(rows: Iterable[Sequence[str | None]], score: Score) -> tuple[tuple[int, int], int]:
    """The best (score, width) of any of the rows, and the position of the first that has it."""
    filled = ([cell for cell in row if cell and cell.strip()] for row in rows)
    ranks = [(score(names), len(names)) for names in filled] or [(0, 0)]
    return max(ranks), ranks.index(max(ranks))


def rank(cells: pl.DataFrame, score: Score) -> tuple[int, int]:
    """How good a header these cells have, to choose among sheets or ways of reading."""
    return find_header(cells.head(TOP_ROWS).rows(), score)[0]
