"""Queries on one in-memory connection, which lasts until a part comes or goes."""

from functools import lru_cache

import duckdb
import pyarrow as pa

from tardy_core.pipeline.runs import key
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import connect, query


def version(workspace: Workspace) -> str:
    """Changes with the parts; the time tells when one was deleted and made again."""
    return key(workspace.names(), workspace.parts.stat().st_mtime_ns)


def read(workspace: Workspace, sql: str) -> pa.Table:
    try:
        connection = _connection(workspace, version(workspace))
        with connection.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()
    except (duckdb.IOException, FileNotFoundError):  # Retention deleted a part meanwhile.
        return query(workspace, sql)


@lru_cache(maxsize=1)
def _connection(workspace: Workspace, version: str) -> duckdb.DuckDBPyConnection:
    return connect(workspace, sql="")
