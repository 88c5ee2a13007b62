"""Defines a stored table: its schema, its files' names, and the comments on its view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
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


def column(name: str, kind: pa.DataType, comment: str, optional: bool = False) -> pa.Field:
    """A column, with the comment that SQL users see. A file may leave out an `optional` one."""
    return pa.field(name, kind, metadata={"comment": comment, "optional": "yes" * optional})


@dataclass(frozen=True, eq=False)
class Table:
    """Optional columns may be added later: older parts read as NULL there. A type never changes."""

    name: str
    comment: str
    columns: Sequence[pa.Field]

    @cached_property
    def schema(self) -> pa.Schema:
        """The columns' names and types, without their comments."""
        return pa.schema(field.remove_metadata() for field in self.columns)

    @property
    def comments(self) -> dict[str, str]:
        """Each column's comment."""
        return {field.name: field.metadata[b"comment"].decode() for field in self.columns}

    @property
    def optional(self) -> list[str]:
        """The columns that a file may leave out."""
        return [field.name for field in self.columns if field.metadata[b"optional"]]

    @property
    def pattern(self) -> str:
        """A glob for this table's files, and for no editor's or sync client's copy of one."""
        return f"{self.name}.{'[0-9]' * 6}.parquet"

    def file_name(self, number: int) -> str:
        """The name of the table's file number `number` in a part, from 0."""
        return f"{self.name}.{number:06}.parquet"

    def conform(self, rows: Rows) -> pa.Table:
        """The rows in this schema. An extra column, a needed one missing or a lossy cast raises."""
        if isinstance(rows, Mapping):
            rows = pa.table(dict(rows))
        elif isinstance(rows, Sequence):
            rows = pa.Table.from_pylist(rows) if rows else self.schema.empty_table()
        given = set(rows.column_names)
        if odd := (given ^ set(self.schema.names)) - set(self.optional):
            raise ValueError(f"rows for {self.name} lack or add the columns {sorted(odd)}")
        schema = pa.schema(field for field in self.schema if field.name in given)
        return rows.select(schema.names).cast(schema)

    def filled(self, rows: pa.Table, columns: Sequence[str] | None = None) -> pa.Table:
        """A file's rows, with NULL in the optional columns that it left out: these, or all."""
        for name in self.optional:
            if name not in rows.column_names and (columns is None or name in columns):
                rows = rows.append_column(name, pa.nulls(len(rows), self.schema.field(name).type))
        return rows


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
