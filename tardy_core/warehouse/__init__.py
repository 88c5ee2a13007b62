"""Immutable Parquet parts, and the DuckDB views over them.

Writing needs PyArrow alone; `reading` and `database` import DuckDB.
"""

from tardy_core.warehouse.schema import Rows, Table, column
from tardy_core.warehouse.staging import Part, staging
from tardy_core.warehouse.workspace import Workspace

__all__ = ["Part", "Rows", "Table", "Workspace", "column", "staging"]
