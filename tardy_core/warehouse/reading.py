"""Queries the views on an in-memory connection, so that Tardy never holds `tardy.duckdb`."""

import glob
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from tardy_core.warehouse.checksums import Listed
from tardy_core.warehouse.definitions import (
    EMPTY,
    OFFLINE,
    View,
    create,
    public_views,
    stored_view,
    write_empty_files,
)
from tardy_core.warehouse.schema import Table, all_tables
from tardy_core.warehouse.workspace import Workspace

Parameters = Sequence[Any] | Mapping[str, Any]

ATTEMPTS = 3
"""How many times a query starts, if parts are deleted under it."""

_CATALOGUE = re.compile(r"\b(duckdb_|information_schema|pg_|sqlite_|pragma|show\b)", re.IGNORECASE)


class Snapshot:
    """Each table's files, from one listing of the parts, whatever is published later."""

    def __init__(self, workspace: Workspace) -> None:
        write_empty_files(workspace)
        self._workspace = workspace
        self._files: dict[str | None, list[Listed]] = defaultdict(list)
        # The empty files come first, as making a view opens its first file.
        for file in workspace.listing(sorted(workspace.names(), key=EMPTY.__ne__)):
            self._files[file.table].append(file)

    def verify(self, sql: str | None = None) -> None:
        """Raise `DamagedError` unless the files that `sql` may read, or all, are sound."""
        for table in _tables(public_views() if sql is None else _needed(sql)):
            self._workspace.verify(self._files[table.name])

    def connect(self, sql: str | None = None) -> duckdb.DuckDBPyConnection:
        """As the function `connect`, but nothing is verified."""
        commented = sql is None or bool(_CATALOGUE.search(sql))
        views = public_views() if commented else _needed(sql or "") or public_views()
        stored = [
            stored_view(each, map(_pattern, self._files[each.name])) for each in _tables(views)
        ]
        spill = self._workspace.scrap()
        connection = duckdb.connect(config={**OFFLINE, "temp_directory": str(spill)})
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        create(connection, [*stored, *views], commented)
        return connection


def connect(workspace: Workspace, sql: str | None = None) -> duckdb.DuckDBPyConnection:
    """A connection on which every view shows the same moment, from files that are verified.

    Given the `sql` that it is for, it has only the views which that needs, and opens sooner.
    """
    snapshot = Snapshot(workspace)
    snapshot.verify(sql)
    return snapshot.connect(sql)


def query(workspace: Workspace, sql: str, parameters: Parameters = ()) -> pa.Table:
    """A query's rows. If parts are deleted under it, it starts again on those that are left."""
    for _ in range(ATTEMPTS - 1):
        try:
            return _query(workspace, sql, parameters)
        except (duckdb.IOException, FileNotFoundError):
            continue
    return _query(workspace, sql, parameters)


def _query(workspace: Workspace, sql: str, parameters: Parameters) -> pa.Table:
    with connect(workspace, sql) as connection:
        return connection.sql(sql, params=parameters).to_arrow_table()


def _pattern(file: Listed) -> str:
    return f"{glob.escape(file.part)}/{file.name}"


def _needed(sql: str) -> list[View]:
    """The views that `sql` names; `stored.NAME` counts as the view of that name."""
    words = set(re.findall(r"\w+", sql.lower()))
    return [view for view in public_views() if view.name in words]


def _tables(views: list[View]) -> list[Table]:
    """The stored tables that these views read."""
    read = {name for view in views for name in re.findall(r"\bstored\.(\w+)", view.select)}
    return [table for table in all_tables() if table.name in read]
