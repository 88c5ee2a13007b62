"""Runs a user's own SQL, and streams its rows as CSV or JSON."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator

import duckdb
import pyarrow as pa

from tardy_core.errors import InputError
from tardy_core.warehouse.reading import ATTEMPTS, connect
from tardy_core.warehouse.workspace import Workspace

BATCH_ROWS = 10_000
"""How many rows are fetched at a time."""


_KIND = duckdb.StatementType
_WRITES = (_KIND.CREATE, _KIND.INSERT, _KIND.UPDATE, _KIND.DELETE, _KIND.DROP, _KIND.ALTER)
_FORMULA = r"^([=+\-@\t\r])"
_STRING_OR_NOT_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+")|NaN|-?Infinity')

Transform = Callable[[duckdb.DuckDBPyRelation], duckdb.DuckDBPyRelation]


def first_rows(workspace: Workspace, sql: str, count: int) -> pa.Table:
    """At most `count` rows of the query; a table of no columns if the SQL returns nothing."""
    batches = list(_batches(workspace, sql, lambda rows: rows.limit(count)))
    return pa.Table.from_batches(batches) if batches else pa.table({})


def as_csv(workspace: Workspace, sql: str) -> Iterator[str]:
    """The rows as CSV. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    for number, batch in enumerate(_batches(workspace, sql, _as_text)):
        rows: Iterable[Iterable[str]] = zip(*(each.to_pylist() for each in batch), strict=True)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows if number else [batch.schema.names])
        yield text.getvalue()


def as_json(workspace: Workspace, sql: str) -> Iterator[str]:
    """One array, with an object for each row. JSON has no NaN or infinity, so they are null."""
    separator = "[\n"
    for batch in filter(len, _batches(workspace, sql, _as_objects)):
        text = ",\n".join(batch[0].to_pylist())
        yield separator + _STRING_OR_NOT_FINITE.sub(lambda found: found[1] or "null", text)
        separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"


def _as_text(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    def column(number: int, name: str, kind: object) -> duckdb.Expression:
        text = f"#{number}::VARCHAR"
        if str(kind) == "VARCHAR":
            text = rf"regexp_replace({text}, '{_FORMULA}', '''\1')"
        return duckdb.SQLExpression(text).alias(name)

    numbers = range(1, len(rows.columns) + 1)
    return rows.select(*map(column, numbers, rows.columns, rows.types))


def _as_objects(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    return rows.set_alias("each_row").select("to_json(each_row)::VARCHAR")


def _batches(workspace: Workspace, sql: str, transform: Transform) -> Iterator[pa.RecordBatch]:
    """An empty batch for the columns' sake, then the rows; nothing if the SQL returns nothing.

    If parts are deleted under the query before its first row, it starts again.
    """
    for attempt in range(1, ATTEMPTS + 1):
        begun = False
        try:
            for batch in _attempt(workspace, sql, transform):
                begun = True
                yield batch
            return
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            lost = isinstance(error, duckdb.IOException | OSError)
            if begun or not lost or attempt == ATTEMPTS:
                raise InputError(str(error)) from None


def _attempt(workspace: Workspace, sql: str, transform: Transform) -> Iterator[pa.RecordBatch]:
    with connect(workspace, sql) as connection:
        statements = connection.extract_statements(sql)
        if not statements:
            raise InputError('the query is empty; try: tardy sql "FROM runs"')
        if statements[-1].type in _WRITES:
            raise InputError(
                f"tardy sql keeps no changes; for tables of your own, open {workspace.database}"
            )
        if (rows := connection.sql(sql)) is not None:
            reader = transform(rows).to_arrow_reader(BATCH_ROWS)
            first = next(reader, None)
            yield pa.RecordBatch.from_pylist([], reader.schema)
            if first is not None:
                yield first
                yield from reader
