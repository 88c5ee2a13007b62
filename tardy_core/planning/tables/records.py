"""Reads JSON, in the shapes that programs write tables in, and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from types import UnionType
from typing import Any

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_ROWS, MAX_VALUES, check_limit, check_shape
from tardy_core.planning.tables.grid import TYPED_NUMBER, Grid, Score, rank

LIKE_JSON = re.compile(r"\s*(?:```\w*|//.*)?\s*(?:\[\s*[\[{\]]|\{)")
"""Matches the start of JSON, even under a comment or a code fence."""

_TYPED_NUMBER = re.compile(f"{TYPED_NUMBER}$")
_STRING = r'"(?:[^"\\]|\\.)*"'
_Columns = Sequence[Sequence[Any]]


def read_records(name: str, text: str, score: Score) -> Grid:
    """The reading of the document that gives the best header. Rows count from the first record."""
    _check_size(name, text)
    try:
        grids = map(_cells, _tables(name, _parse(name, text)))
        best = max(grids, key=lambda cells: rank(cells, score), default=None)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}); "
            "JSON has no comments, code fences or commas after a last item"
        ) from None
    except (RecursionError, UnicodeError):
        best = None
    if best is None:
        raise InputError(f'{name} holds no table; give a list like [{{"duration": 2, "due": 5}}]')
    return Grid(best, first_row=0)


def _check_size(name: str, text: str) -> None:
    """Each value follows a comma or an opening bracket. Those in strings are slow to leave out."""

    def values(json_text: str) -> int:
        return sum(map(json_text.count, ",[{"))

    if values(text) > MAX_VALUES:
        bare = pl.Series([text]).str.replace_all(_STRING, "").item()
        check_limit(name, values(bare), MAX_VALUES, "values")


def _parse(name: str, text: str) -> Any:
    """The document, or the list of documents, with numbers kept as the text that they were."""
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=lambda number: _TYPED_NUMBER.sub(r"\1e0", number),
        parse_constant=str,
    )
    documents, position, content = [], 0, re.compile(r"\S")
    while found := content.search(text, position):
        document, position = decoder.raw_decode(text, found.start())
        documents.append(document)
        if len(documents) > MAX_ROWS:
            check_shape(name, len(documents), 1)
    return documents[0] if len(documents) == 1 else documents


def _tables(name: str, value: Any) -> Iterator[_Columns]:
    """Each way to see a table in the value, as columns that begin with their header."""
    if _is_list_of(value, dict):
        keys = dict.fromkeys(chain.from_iterable(value))
        check_shape(name, len(value), len(keys))
        yield [[key, *(record.get(key) for record in value)] for key in keys]
    elif _is_list_of(value, list):
        check_shape(name, len(value), max(map(len, value)))
        yield list(zip_longest(*value))
    elif isinstance(value, dict):
        yield from _tables_in_object(name, value)


def _tables_in_object(name: str, value: dict[str, Any]) -> Iterator[_Columns]:
    inner = list(value.values())
    lists = {key: cells for key, cells in value.items() if isinstance(cells, list)}
    if "columns" in lists and _is_list_of(value.get("data"), list):
        yield from _tables(name, [value["columns"], *value["data"]])
    elif wrapped := [rows for rows in lists.values() if rows and _is_list_of(rows, dict | list)]:
        yield from chain.from_iterable(_tables(name, rows) for rows in wrapped)
    elif lists.get("jobs") == [] and "status" in value:  # Tardy's own plan of no jobs.
        yield [[name] for name in ("job", "start", "end", "tardy")]
    elif lists:
        if len(set(map(len, lists.values()))) > 1:
            lengths = ", ".join(f"{key} has {len(cells)}" for key, cells in lists.items())
            raise InputError(f"{name}: each list needs one value a job, but {lengths}")
        check_shape(name, max(map(len, lists.values())), len(lists))
        yield [[key, *cells] for key, cells in lists.items()]
    elif inner and _is_list_of(inner, dict):
        keys = dict.fromkeys(chain.from_iterable(inner))
        if all(map(str.isdigit, keys)):  # Columns of numbered cells, as pandas writes by default.
            check_shape(name, len(keys), len(inner))
            yield [[header, *map(cells.get, keys)] for header, cells in value.items()]
        else:
            yield from _tables(name, [{"job": job} | record for job, record in value.items()])
    else:
        yield from _tables(name, [value])


def _is_list_of(value: Any, kind: type | UnionType) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _cells(columns: _Columns) -> pl.DataFrame:
    def text(cell: Any) -> str | None:
        return cell if cell is None or isinstance(cell, str) else json.dumps(cell)

    return pl.DataFrame(
        [pl.Series(str(i), list(map(text, cells)), pl.String) for i, cells in enumerate(columns)]
    )
