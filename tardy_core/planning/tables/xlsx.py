"""Makes an xlsx file safe for calamine, and finds what calamine does not tell, in its XML.

calamine holds a sheet as a full rectangle, with a copy of a shared text in each cell, and aborts
the process if it cannot. It also fails on error values that are newer than it is.
"""

import io
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl

from tardy_core.planning.limits import check_shape, check_unpacked

_WORKBOOK, _RELATIONS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_CHUNK_BYTES = 2**22
"""A sheet is measured in pieces of about this size."""
_TAG = r"<(?:[a-zA-Z0-9]+:)?"
_CELL = rf"{_TAG}c[\s>/]"
_ADDRESS = r"""r=["'][A-Z]+[0-9]+["']"""
_FILLED = rf"{_ADDRESS}[^>/]*>\s*<[^/]"
_SHARED = rf"""t=["']s["'][^>]*>\s*{_TAG}v>[0-9]+"""
_HIDDEN_ROW = rf"""{_TAG}row\s[^>]*\bhidden=["'](?:1|true)[^>]*"""
_MERGED = r"""mergeCell\s+ref=["'][A-Z]{1,3}[0-9]+:[A-Z]+[0-9]+"""
_ERROR = re.compile(rb't="e"([^>/]*>(?:(?!c>).)*?v>)#(?!N/A<|DIV/0!|VALUE!|REF!)[^<]*', re.DOTALL)
"""The value of a cell with an error, but for the usual ones."""


class Sheet(NamedTuple):
    """A sheet's name, the archive's member that holds it, and whether it is hidden."""

    title: str
    member: str
    hidden: bool


class Outline(NamedTuple):
    """A sheet's last filled row, its hidden rows and its merged cells; all count from 1."""

    last_row: int
    hidden: pl.Series
    merged: pl.DataFrame
    """The first `column`, and the `top` and `bottom` rows, of each range of several rows."""


class Prepared(NamedTuple):
    """A file for calamine, the sheets to leave unread, and the others' outlines by title."""

    data: bytes
    unread: Collection[str] = ()
    outlines: Mapping[str, Outline] = {}


def prepare(name: str, data: bytes, wanted: str | None) -> Prepared:
    """Measure and mend the sheet that is `wanted`, or else the visible ones.

    Raises:
        InputError: A sheet that is to be read is past a limit.
    """
    with ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(name, sum(member.file_size for member in archive.infolist()))
        members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}
        if not {_WORKBOOK, _RELATIONS} <= members.keys():
            return Prepared(data)
        shared = _shared_sizes(archive, members.get("xl/sharedstrings.xml"))
        mended, unread, outlines = {}, set(), {}
        for title, member, hidden in _sheets(archive, members):
            if title != wanted if wanted else hidden:
                unread.add(title)
                continue
            xml = archive.read(member)
            outlines[title] = _measure(f'{name}, sheet "{title}",', xml, shared)
            if _ERROR.search(xml):
                mended[member] = _ERROR.sub(rb't="e"\1#N/A', xml)
        return Prepared(_with_members(archive, mended) if mended else data, unread, outlines)


def _sheets(archive: ZipFile, members: dict[str, str]) -> Iterator[Sheet]:
    """`members` has each name in the archive under its lower case, as case does not count."""
    book, relations = (
        ElementTree.fromstring(archive.read(members[part])) for part in (_WORKBOOK, _RELATIONS)
    )
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        given = {key.rpartition("}")[2]: value for key, value in sheet.items()}
        target = targets.get(given.get("id"), "")
        path = posixpath.join("/xl", target.removeprefix("xl/"))[1:].lower()
        if path in members:
            hidden = given.get("state", "visible") != "visible"
            yield Sheet(given.get("name", ""), members[path], hidden)


def _shared_sizes(archive: ZipFile, member: str | None) -> pl.Series:
    """The bytes of each shared text, with the little markup that it has."""
    xml = archive.read(member) if member else b""
    return pl.Series(map(len, re.split(rf"{_TAG}si\b".encode(), xml)[1:]), dtype=pl.Int64)


def _measure(name: str, xml: bytes, shared: pl.Series) -> Outline:
    """The outline of a sheet within the limits. Its <dimension> counts blanks, or lies."""
    height = width = seen = text = 0
    hidden = pl.Series(dtype=pl.Int64)
    for rows in _rows(xml):
        addresses = rows.str.extract_all(_FILLED).explode().drop_nulls()
        letters = addresses.str.slice(3, 4).unique().str.extract("([A-Z]+)")
        height = max(height, _greatest(addresses))
        width = max([width, *map(_column_number, letters)])
        # A cell with no address follows the one before it, and so does a row.
        cells, placed = (rows.str.count_matches(each).cast(pl.Int64) for each in (_CELL, _ADDRESS))
        seen += len(rows) - 1
        if (most := int((cells - placed).to_numpy().max())) > 0:
            numbered = rows.str.extract(rf"""{_TAG}row\s[^>]*?\b(r=["'][0-9]+)""")
            height, width = max(height, seen, _greatest(numbered)), max(width, most)
        check_shape(name, height, width)
        used = _numbers(rows.str.extract_all(_SHARED).explode(), r"v>([0-9]+)")
        text += int(shared.gather(used.filter(used < len(shared))).sum())
        check_unpacked(name, text)
        hidden.append(_numbers(rows.str.extract(_HIDDEN_ROW, 0), r"""\sr=["']([0-9]+)"""))
    return Outline(height, hidden, _merged(xml))


def _merged(xml: bytes) -> pl.DataFrame:
    """`Outline.merged`. The ranges are listed after the cells."""
    tail = pl.Series([xml[max(xml.rfind(b"sheetData"), 0) :].decode(errors="replace")])
    ranges = tail.str.extract_all(_MERGED).explode().drop_nulls()
    letters, top, bottom = ranges.str.extract_groups(r"([A-Z]+)(\d+):\D+(\d+)").struct.unnest()
    numbers = {each: _column_number(each) for each in letters.unique()}
    return pl.select(
        column=letters.replace_strict(numbers, default=None, return_dtype=pl.Int64),
        top=top.cast(pl.Int64, strict=False),
        bottom=bottom.cast(pl.Int64, strict=False),
    ).filter(pl.col("column") > 0, pl.col("top").is_between(1, pl.col("bottom") - 1))


def _rows(xml: bytes) -> Iterator[pl.Series]:
    """The XML of a few rows at a time, and of what follows the last of them."""
    start = 0
    while start < len(xml):
        found = xml.find(b"row>", start + _CHUNK_BYTES)
        end = len(xml) if found < 0 else found + len(b"row>")
        piece = xml[start:end].decode(errors="replace")
        yield pl.Series(re.split(r"</(?:\w+:)?row>", piece))
        start = end


def _numbers(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.extract(pattern).cast(pl.Int64, strict=False).drop_nulls()


def _greatest(text: pl.Series) -> int:
    return int(_numbers(text, "([0-9]+)").to_numpy().max(initial=0))


def _column_number(letters: str) -> int:
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(letters)))


def _with_members(archive: ZipFile, changed: dict[str, bytes]) -> bytes:
    with ZipFile(file := io.BytesIO(), "w") as copy:
        for member in archive.namelist():
            copy.writestr(member, changed.get(member) or archive.read(member))
    return file.getvalue()
