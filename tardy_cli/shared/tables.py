"""Prints rows as a table for people."""

import sys
from collections.abc import Container

import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def print_table(rows: pa.Table, right: Container[str] = ()) -> None:
    """Numbers, and the columns named in `right`, align right. No value is ever cut short."""
    columns = (
        Column(
            _cell(field.name), justify="right" if _numeric(field) or field.name in right else "left"
        )
        for field in rows.schema
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in zip(*(column.to_pylist() for column in rows.columns), strict=True):
        table.add_row(*map(_cell, row))
    Console(width=sys.maxsize).print(table)


def _numeric(field: pa.Field) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(field.type) for is_kind in kinds)


def _cell(value: object) -> Text:
    """Text that is no markup to Rich and no command to a terminal."""
    text = "NULL" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return Text("".join(each if each.isprintable() else repr(each)[1:-1] for each in text))
