"""The SQL that defines the views, for `tardy.duckdb` and for Tardy's own readers alike.

Each table is the view `stored.NAME` over its files. The views that people use stand on those:
`views/NAME.sql` where there is such a file, and otherwise the table as it is. In a file, the first
line is the view's comment. A column takes the comment that ends its line, or else the one that it
has in a table which the file reads.
"""

import glob
import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import duckdb

from tardy_core.warehouse.parquet import write_parquet
from tardy_core.warehouse.schema import Table, all_tables
from tardy_core.warehouse.workspace import Workspace

EMPTY = "empty"
"""The part that holds a file of no rows for each table."""

OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
"""DuckDB's settings, so that it never downloads an extension."""


class View(NamedTuple):
    """A view's definition, and the comments that SQL users see."""

    name: str
    select: str
    comment: str
    columns: Mapping[str, str]
    """Comments by column name; may name more columns than the view has."""


def literal(text: object) -> str:
    """Text as an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


def pattern_for(path: Path) -> str:
    """A glob that matches this path and no sibling."""
    return glob.escape(str(path))


def write_empty_files(workspace: Workspace) -> None:
    """Give each table a file with no rows, as a view over no files cannot be made."""
    folder = workspace.part(EMPTY)
    folder.mkdir(exist_ok=True)
    for table in all_tables():
        if not (file := folder / table.file_name(0)).exists():
            write_parquet(table.schema.empty_table(), file)


def stored_view(table: Table, patterns: Iterable[str]) -> View:
    """A table's files, read with its schema and not with that of whichever file comes first."""
    select = (
        f"SELECT * FROM read_parquet([{', '.join(map(literal, patterns))}], "
        f"schema = MAP {{{_schema(table)}}}, hive_partitioning = false)"
    )
    return View(f"stored.{table.name}", select, table.comment, table.comments)


@cache
def _schema(table: Table) -> str:
    types = _typing_connection().cursor().from_arrow(table.schema.empty_table()).types
    return ", ".join(
        f"'{name}': {{name: '{name}', type: {literal(kind)}, default_value: NULL}}"
        for name, kind in zip(table.schema.names, types, strict=True)
    )


@cache
def _typing_connection() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=OFFLINE)


@cache
def public_views() -> list[View]:
    """The views that people use: one for each table, and one for each file in `views`."""
    views = {
        table.name: View(table.name, f"FROM stored.{table.name}", table.comment, table.comments)
        for table in all_tables()
    }
    for file in sorted((files("tardy_core.warehouse") / "views").iterdir(), key=str):
        if match := re.fullmatch(r"(\w+)\.sql", file.name):
            views[match[1]] = _parsed(match[1], file.read_text(encoding="utf-8"))
    return list(views.values())


def _parsed(name: str, text: str) -> View:
    heading, select = text.split("\n", 1)
    comments: dict[str, str] = {}
    for table in all_tables():
        if re.search(rf"\bstored\.{table.name}\b", select):
            comments |= table.comments
    comments |= dict(re.findall(r"(\w+),? +-- (.+)", select))
    return View(name, select, heading.removeprefix("-- "), comments)


def create(
    connection: duckdb.DuckDBPyConnection, views: Iterable[View], commented: bool = True
) -> None:
    """Create or replace the views. Unless `commented`, skip their comments, the slowest step."""
    connection.execute("CREATE SCHEMA IF NOT EXISTS stored")
    for view in views:
        connection.execute(f"CREATE OR REPLACE VIEW {view.name} AS {view.select}")
        if not commented:
            continue
        comments = (
            f'COMMENT ON COLUMN {view.name}."{column}" IS {literal(view.columns[column])};'
            for column in connection.sql(f"FROM {view.name}").columns
            if column in view.columns
        )
        connection.execute(
            f"COMMENT ON VIEW {view.name} IS {literal(view.comment)}; {' '.join(comments)}"
        )
