"""Opens a workspace, and keeps the views in its `tardy.duckdb`, for a user's shell or notebook.

They glob the parts, so new rows show at once and a run never needs the file. Tardy opens it only
to create or repair them.
"""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from tardy_core.system.files import replacing, write_text
from tardy_core.warehouse.definitions import (
    OFFLINE,
    View,
    create,
    literal,
    pattern_for,
    public_views,
    stored_view,
    write_empty_files,
)
from tardy_core.warehouse.schema import Table, all_tables
from tardy_core.warehouse.workspace import Workspace

STORAGE_VERSION = "v1.0.0"
"""The file's format. Most shells and BI tools have DuckDB 1.x, which cannot open that of 2.x."""

_SETTINGS = {**OFFLINE, "storage_compatibility_version": STORAGE_VERSION}
_OPENS_IN_1X = """
SELECT tags['storage_version'] LIKE 'v1.%' FROM duckdb_databases()
WHERE database_name = current_database()
"""
_USERS_TABLES = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'"


def open_workspace(path: Path, create: bool = False) -> Workspace:
    """Open a workspace as every command does: with the views in its database put right.

    Args:
        path: The workspace's folder.
        create: Make the workspace if there is none.

    Raises:
        InputError: There is none, it cannot be written, or a newer Tardy made it.
    """
    workspace = Workspace.open(path, create)
    repair_views(workspace)
    return workspace


def repair_views(workspace: Workspace) -> bool:
    """Bring the file's views up to date. False if it cannot be written now, as when it is held."""
    views = [*(_guarded(workspace, table) for table in all_tables()), *public_views()]
    seen = workspace.root / "locks" / "views.seen"
    try:
        write_empty_files(workspace)
        with workspace.lock("views"):
            if not (seen.exists() and seen.read_text() == _fingerprint(workspace, views)):
                _write(workspace.database, views)
                write_text(_fingerprint(workspace, views), seen)
    except (duckdb.Error, OSError):
        return False
    return True


def _write(database: Path, views: list[View]) -> None:
    with _writable(database) as path, duckdb.connect(path, config=_SETTINGS) as connection:
        taken = {name.lower() for (name,) in connection.execute(_USERS_TABLES).fetchall()}
        connection.begin()
        create(connection, (view for view in views if view.name not in taken))
        connection.commit()
        if connection.execute(_OPENS_IN_1X).fetchall() != [(True,)]:
            with suppress(duckdb.Error):  # The user's tables may need DuckDB 2.
                _convert(connection, path, database.with_name(f"{database.stem}-v2.duckdb"))


def _convert(connection: duckdb.DuckDBPyConnection, path: Path, original: Path) -> None:
    """Replace the connection's file by a copy in `STORAGE_VERSION`, and keep it as `original`.

    DuckDB cannot lower a file's version in place. The connection keeps others out meanwhile.
    """
    with replacing(path) as draft:
        draft.unlink(missing_ok=True)  # DuckDB attaches no empty file.
        connection.execute(f"ATTACH {literal(draft)} AS copy (STORAGE_VERSION '{STORAGE_VERSION}')")
        shutil.copymode(path, draft)
        connection.execute(f"CHECKPOINT; COPY FROM DATABASE {path.stem} TO copy; DETACH copy")
        shutil.move(path, original)


@contextmanager
def _writable(database: Path) -> Iterator[Path]:
    """DuckDB reads a file whose path has a `?` but cannot write it, so that one makes a detour."""
    if "?" not in str(database):
        yield database
        return
    with TemporaryDirectory() as folder, replacing(database) as draft:
        for file in database.parent.glob(f"{database.name}*"):  # With its log, if it has one.
            shutil.copy(file, folder)
        yield Path(folder, database.name)
        shutil.copy(Path(folder, database.name), draft)
    database.with_name(f"{database.name}.wal").unlink(missing_ok=True)


def _fingerprint(workspace: Workspace, views: list[View]) -> str:
    """Changes when the views should, or when anyone has written to the file."""
    stat = workspace.database.stat() if workspace.database.exists() else None
    state = stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns)
    return hashlib.sha256(repr((state, views, STORAGE_VERSION)).encode()).hexdigest()


def _guarded(workspace: Workspace, table: Table) -> View:
    """A view that raises in a copy of the file, where it would read the original's parts."""
    view = stored_view(table, [f"{pattern_for(workspace.parts)}/*/{table.pattern}"])
    message = (
        f"these views belong to {workspace.database}; in a moved or copied workspace, close this "
        "file and run any tardy command, such as: tardy sql --workspace FOLDER 'FROM runs'"
    )
    guard = (
        f"SELECT CASE WHEN bool_or(path = {literal(workspace.database)}) THEN true "
        f"ELSE error({literal(message)}) END FROM duckdb_databases()"
    )
    return view._replace(select=f"{view.select} WHERE ({guard})")
