"""A figure together with the query that it is drawn from."""

from collections.abc import Callable
from typing import NamedTuple

import plotly.graph_objects as go
import pyarrow as pa

from tardy_core.warehouse.definitions import literal


class Drawing(NamedTuple):
    sql: str
    """DuckDB does the aggregating. `$run_id` stands for the run, if the query is about one."""
    draw: Callable[[pa.Table], go.Figure]

    def of_run(self, run_id: str) -> "Drawing":
        return self._replace(sql=of_run(self.sql, run_id))


def of_run(sql: str, run_id: str) -> str:
    """The query with the run's id written out, so that it can be pasted into a shell."""
    return sql.strip().replace("$run_id", literal(run_id))
