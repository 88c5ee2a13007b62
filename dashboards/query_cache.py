"""Caches the pages' queries, on an in-memory connection that lasts until a part comes or goes."""

from collections.abc import Callable
from functools import lru_cache

import duckdb
import pyarrow as pa

from tardy_core.pipeline.runs import key
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import Snapshot, query

_ANSWERS_KEPT = 128
"""How many of the latest queries' results are cached."""


def version(workspace: Workspace) -> str:
    """Changes with the parts; the time tells when one was deleted and made again."""
    return key(workspace.names(), workspace.parts.stat().st_mtime_ns)


def read(workspace: Workspace, sql: str) -> pa.Table:
    """The query's rows, from the cache if the warehouse has not changed."""
    try:
        return reader(workspace, version(workspace))(sql)
    except (duckdb.IOException, FileNotFoundError):  # Retention deleted a part meanwhile.
        return query(workspace, sql)


@lru_cache(maxsize=1)
def reader(workspace: Workspace, version: str) -> Callable[[str], pa.Table]:
    """A function from SQL to rows, which is made anew for each `version` of the warehouse.

    Parts never change, so neither does an answer: going back to a page asks nothing again.
    """
    snapshot = Snapshot(workspace)
    connection = snapshot.connect(sql="")

    @lru_cache(maxsize=_ANSWERS_KEPT)
    def answer(sql: str) -> pa.Table:
        snapshot.verify(sql)
        with connection.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    return answer
