"""Defines a stored table: its schema, its files' names, and the comments on its view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeAlias

import pyarrow as pa

Rows: TypeAlias = pa.Table | Mapping[str, Any] | Sequence[Mapping[str, Any]]
"""An Arrow table, a dict of columns, or a list of dicts."""

TEXT = pa.string()
INTEGER = pa.int64()
REAL = pa.float64()
FLAG = pa.bool_()
MOMENT = pa.timestamp("us", "UTC")
INTEGERS = pa.list_(INTEGER)


def column(name: str, kind: pa.DataType, comment: str) -> pa.Field:
    """A column, with the comment that SQL users see."""
    return pa.field(name, kind, metadata={"comment": comment})


@dataclass(frozen=True, eq=False)
class Table:
    """Columns may be added later: older parts read as NULL there. A type never changes."""

    name: str
    comment: str
    columns: Sequence[pa.Field]

    @property
    def schema(self) -> pa.Schema:
        """The columns' names and types, without their comments."""
        return pa.schema(field.remove_metadata() for field in self.columns)

    @property
    def comments(self) -> dict[str, str]:
        """Each column's comment."""
        return {field.name: field.metadata[b"comment"].decode() for field in self.columns}

    @property
    def pattern(self) -> str:
        """A glob for this table's files, and for no editor's or sync client's copy of one."""
        return f"{self.name}.{'[0-9]' * 6}.parquet"

    def file_name(self, number: int) -> str:
        """The name of the table's file number `number` in a part, from 0."""
        return f"{self.name}.{number:06}.parquet"

    def conform(self, rows: Rows) -> pa.Table:
        """The rows in this schema. A missing or extra column, or a lossy cast, raises."""
        if isinstance(rows, Mapping):
            rows = pa.table(dict(rows))
        elif isinstance(rows, Sequence):
            rows = pa.Table.from_pylist(rows) if rows else self.schema.empty_table()
        if odd := set(rows.column_names) ^ set(self.schema.names):
            raise ValueError(f"rows for {self.name} lack or add the columns {sorted(odd)}")
        return rows.select(self.schema.names).cast(self.schema)


@cache
def all_tables() -> list[Table]:
    """Every table that a module of `warehouse.tables` defines."""
    package = import_module("tardy_core.warehouse.tables")
    modules = [
        import_module(f"{package.__name__}.{module.name}")
        for module in iter_modules(package.__path__)
    ]
    values = (value for module in modules for value in vars(module).values())
    return list({value: None for value in values if isinstance(value, Table)})
