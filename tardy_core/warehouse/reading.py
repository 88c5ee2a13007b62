"""Queries the views on an in-memory connection, so that Tardy never holds `tardy.duckdb`."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from tardy_core.warehouse.definitions import (
    OFFLINE,
    View,
    create,
    pattern_for,
    public_views,
    stored_view,
    write_empty_files,
)
from tardy_core.warehouse.schema import all_tables
from tardy_core.warehouse.workspace import Workspace

Parameters = Sequence[Any] | Mapping[str, Any]

ATTEMPTS = 3
"""How many times a query starts, if parts are deleted under it."""

_FILE = re.compile(r"(\w+)\.[0-9]{6}\.parquet")
_CATALOGUE = re.compile(r"\b(duckdb_|information_schema|pg_|sqlite_|pragma|show\b)", re.IGNORECASE)


def connect(workspace: Workspace, sql: str | None = None) -> duckdb.DuckDBPyConnection:
    """A connection on which every view shows the same moment, whatever is published later.

    Given the `sql` that it is for, it has only the views which that needs, and opens sooner.
    """
    write_empty_files(workspace)
    patterns = _snapshot(workspace)
    stored = [stored_view(table, patterns[table.name]) for table in all_tables()]
    views = [*stored, *public_views()]
    spill = workspace.scrap()
    connection = duckdb.connect(config={**OFFLINE, "temp_directory": str(spill)})
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    if sql is None or _CATALOGUE.search(sql):
        create(connection, views)
    else:
        create(connection, _needed(views, sql), commented=False)
    return connection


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


def _snapshot(workspace: Workspace) -> dict[str, list[str]]:
    """Each table's files, from one listing of the parts."""
    patterns = defaultdict(list)
    for folder in filter(Path.is_dir, map(workspace.part, workspace.names())):
        prefix = pattern_for(folder)
        for name in sorted(os.listdir(folder)):  # noqa: PTH208 (a Path for each file is slow)
            if match := _FILE.fullmatch(name):
                patterns[match[1]].append(f"{prefix}/{name}")
    return patterns


def _needed(views: list[View], sql: str) -> list[View]:
    """The views that `sql` names, and those that they stand on; all, if it names none."""
    needed: list[View] = []
    for view in reversed(views):
        if re.search(rf"\b{view.name.removeprefix('stored.')}\b", sql, re.IGNORECASE):
            needed.insert(0, view)
            sql += "" if view.name.startswith("stored.") else f"\n{view.select}"
    return needed or views
