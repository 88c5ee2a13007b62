"""Splits CSV, TSV and other delimited text into cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS, check_limit, check_shape
from tardy_core.planning.reading import Mark
from tardy_core.planning.tables.grid import SPACES, TOP_ROWS, Grid, Score, cells_of, find_header

_SEPARATORS = ",;\t|"
_USUAL_MARKS: dict[str, Mark] = {",": "point", ";": "comma"}
_SPACED_CELLS = (
    re.compile(r'"[^"]*"(?!\S)|\S+(?: \S+)*'),
    re.compile(
        r'"[^"]*"(?!\S)|\d+[-./]\d+[-./]\d+ \d\d?:\d\d\S*(?: [AP]M\b)?|\S+(?: [(\[]\w+[)\]])?'
    ),
)
"""A cell among spaces. In aligned columns it ends at two; else at one, but for a time or unit."""
_LEAST_SPACED_SCORE = 2
"""One known word among spaces is rather part of a title."""
_SAMPLE_CHARACTERS = 100_000
"""The separator is chosen on this many characters."""
_CHUNK_ROWS = 10_000
"""Rows are split so many at a time, so that a table past the limits is refused early."""

_Split = Callable[[Iterable[str]], Iterator[list[str]]]
"""Turns lines into rows of cells."""


def read_delimited(name: str, text: str, score: Score) -> Grid:
    """Split by the separator that gives the best header; titles above it would mislead a sniffer.

    The `csv` module splits, as it reads ragged rows and stray quotes the way spreadsheets do.
    """
    separator, split = _separator(text[:_SAMPLE_CHARACTERS], score)
    rows = _rows(name, text if separator == SPACES else _unpadded(text, separator), split)
    chunks, height, width = [], 0, 0
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        height, width = height + len(chunk), max(width, *map(len, chunk))
        check_shape(name, height, width)
        chunks.append(cells_of([[""], *chunk])[1:])  # Keeps a chunk of empty lines in step.
    cells = pl.concat(chunks, how="diagonal", rechunk=True)
    return Grid(cells, separator=separator, usual_mark=_USUAL_MARKS.get(separator))


class _Header(NamedTuple):
    """The best header that a way of splitting gives, and how many rows are as wide."""

    score: int
    width: int
    rows_alike: int


def _separator(sample: str, score: Score) -> tuple[str, _Split]:
    """The separator, and how to split by it. Spaces are tried only if no other gives a header."""

    def header(split: _Split) -> _Header:
        rows = list(islice(split(io.StringIO(sample, newline="")), TOP_ROWS))
        (known, width), _ = find_header(rows, score)
        return _Header(known, width, sum(len(row) == width for row in rows))

    headers = {each: header(partial(_by_separator, each, strict=False)) for each in _SEPARATORS}
    separator = max(headers, key=lambda each: (headers[each].score, headers[each].width))
    if (best := headers[separator]).width == 1 or not best.score:
        ways = {split: header(split) for split in (partial(_by_spaces, c) for c in _SPACED_CELLS)}
        split, spaced = max(ways.items(), key=lambda way: (way[1].score, way[1].rows_alike))
        fits = best.width == 1 or spaced.rows_alike > best.rows_alike
        if fits and spaced.score >= _LEAST_SPACED_SCORE:
            return SPACES, split
    return separator, partial(_by_separator, separator, strict=True)


def _by_separator(separator: str, lines: Iterable[str], *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _by_spaces(cell: re.Pattern[str], lines: Iterable[str]) -> Iterator[list[str]]:
    for line in lines:
        cells = [line] if line.startswith("# ") else cell.findall(line)
        yield [re.sub(r'^"(.*)"$', r"\1", each) for each in cells] if '"' in line else cells


def _rows(name: str, text: str, split: _Split) -> Iterator[list[str]]:
    """Each row's cells. One that is too long is refused before it is split."""
    length = number = 0

    def lines() -> Iterator[str]:
        nonlocal length, number
        for number, line in enumerate(io.StringIO(text, newline=""), start=1):
            if (length := length + len(line)) > MAX_ROW_CHARACTERS:
                place = f"{name}, line {number}"
                check_limit(place, length, MAX_ROW_CHARACTERS, "characters a row")
            yield line

    try:
        for row in split(lines()):
            if len(row) > MAX_COLUMNS:
                check_shape(name, 1, len(row))
            length = 0
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: {error}; look for a stray or unclosed quote up to there"
        ) from None


def _unpadded(text: str, separator: str) -> str:
    """The text without spaces after a cell's closing quote, which `csv` would refuse."""
    if not re.search(rf'" +(?:[{separator}\r\n]|$)', text):
        return text
    return re.sub(rf'(?<![^{separator}\r\n])( *"(?:[^"]++|"")*+") *', r"\1", text)
