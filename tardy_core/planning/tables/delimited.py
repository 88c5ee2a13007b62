"""Splits CSV, TSV and other delimited text into cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS, check_limit, check_shape
from tardy_core.planning.reading import Mark
from tardy_core.planning.tables.grid import TOP_ROWS, Grid, Score, cells_of, find_header

_SEPARATORS = ",;\t|"
_USUAL_MARKS: dict[str, Mark] = {",": "point", ";": "comma"}
_SAMPLE_CHARACTERS = 100_000
"""The separator is chosen on this many characters."""
_CHUNK_ROWS = 10_000
"""Rows are split so many at a time, so that a table past the limits is refused early."""


def read_delimited(name: str, text: str, score: Score) -> Grid:
    """Split by the separator that gives the best header; titles above it would mislead a sniffer.

    The `csv` module splits, as it reads ragged rows and stray quotes the way spreadsheets do.
    """

    def header_rank(separator: str) -> tuple[int, int]:
        sample = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="")
        rows = csv.reader(sample, delimiter=separator, skipinitialspace=True)
        return find_header(islice(rows, TOP_ROWS), score)[0]

    separator = max(_SEPARATORS, key=header_rank)
    rows = _rows(name, _unpadded(text, separator), separator)
    chunks, height, width = [], 0, 0
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        height, width = height + len(chunk), max(width, *map(len, chunk))
        check_shape(name, height, width)
        chunks.append(cells_of([[""], *chunk])[1:])  # Keeps a chunk of empty lines in step.
    cells = pl.concat(chunks, how="diagonal", rechunk=True)
    return Grid(cells, separator=separator, usual_mark=_USUAL_MARKS.get(separator))


def _rows(name: str, text: str, separator: str) -> Iterator[list[str]]:
    """Each row's cells. One that is too long is refused before it is split."""
    length = 0

    def lines() -> Iterator[str]:
        nonlocal length
        for line in io.StringIO(text, newline=""):
            if (length := length + len(line)) > MAX_ROW_CHARACTERS:
                place = f"{name}, line {rows.line_num + 1}"
                check_limit(place, length, MAX_ROW_CHARACTERS, "characters a row")
            yield line

    rows = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            if len(row) > MAX_COLUMNS:
                check_shape(name, 1, len(row))
            length = 0
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name}, line {rows.line_num}: {error}; look for a stray or unclosed quote up to there"
        ) from None


def _unpadded(text: str, separator: str) -> str:
    """The text without spaces after a cell's closing quote, which `csv` would refuse."""
    if not re.search(rf'" +(?:[{separator}\r\n]|$)', text):
        return text
    return re.sub(rf'(?<![^{separator}\r\n])( *"(?:[^"]++|"")*+") *', r"\1", text)
