"""Gives a page what it is drawn from: the parameters of its address, and queries for its data."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qs, urlencode

import pyarrow as pa

from dashboards import query_cache
from dashboards.ui.blocks import Chart, ChartQuery, Filter, Link, Table
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.definitions import literal

_LONGEST_NUMBER = 9
"""In digits. A longer number in an address is ignored, as it might overflow in SQL."""


@dataclass(frozen=True)
class Visit:
    """One request for a page: the workspace, the address, and how many rows a table shows."""

    workspace: Workspace
    path: str = "/"
    parameters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    page_rows: int = 20

    @classmethod
    def at(cls, workspace: Workspace, path: str, search: str) -> Self:
        """The request for an address; `search` is its query string."""
        given = parse_qs(search.removeprefix("?"))
        return cls(workspace, path, {k: [*filter(str.isprintable, v)] for k, v in given.items()})

    def chosen(self, parameter: str) -> Sequence[str]:
        """All the values that the address gives this parameter."""
        return self.parameters.get(parameter, ())

    def choice(self, parameter: str) -> str | None:
        """The first value that the address gives this parameter, if any."""
        return next(iter(self.chosen(parameter)), None)

    def number(self, parameter: str) -> int | None:
        """None unless the address gives a whole number."""
        text = self.choice(parameter) or ""
        return int(text) if text.isdecimal() and len(text) <= _LONGEST_NUMBER else None

    def address_with(self, changes: Mapping[str, object]) -> str:
        """This address, with other values for some parameters."""
        return address(self.path, {**self.parameters, **changes})

    def filter(
        self, parameter: str, caption: str, values: Iterable[Any], placeholder: str, multi: bool
    ) -> Filter:
        """A `Filter` among the `values`, and whatever else the address has chosen, real or not."""
        chosen = self.chosen(parameter)
        options = [value for value in dict.fromkeys([*values, *chosen]) if value is not None]
        return Filter(parameter, caption, options, chosen, placeholder, multi)

    def read(self, sql: str) -> pa.Table:
        """The query's rows, as an Arrow table."""
        return query_cache.read(self.workspace, sql)

    def rows(self, sql: str) -> list[dict[str, Any]]:
        """The query's rows, as dictionaries."""
        rows: list[dict[str, Any]] = self.read(sql).to_pylist()
        return rows

    def charts(self, *queries: ChartQuery) -> list[Chart]:
        """The charts of those queries that have rows."""
        with ThreadPoolExecutor(1) as reader:  # DuckDB works ahead while Plotly draws.
            answers = reader.map(self.read, [each.sql for each in queries])
            found = zip(queries, answers, strict=True)
            return [Chart(draw(rows), sql, rows) for (sql, draw), rows in found if len(rows)]

    def table(self, title: str, note: str, sql: str) -> Table:
        """One page of a query's rows; the address says which."""
        parameter = f"{title.split()[0].lower()}_page"
        page, size = self.number(parameter) or 1, self.page_rows
        rows = self.read(f"{sql}\nLIMIT {size + 1} OFFSET {size * (page - 1)}")
        pages = [Link("← Previous", self.address_with({parameter: page - 1}))] * (page > 1)
        pages += [Link("Next →", self.address_with({parameter: page + 1}))] * (len(rows) > size)
        return Table(title, note, rows[:size], sql, pages)


def address(path: str, parameters: Mapping[str, object]) -> str:
    """The path with a query string, from which empty parameters are left out."""
    given = {name: value for name, value in parameters.items() if value}
    return f"{path}?{urlencode(given, doseq=True)}".removesuffix("?")


def sql_in(column: str, values: Iterable[object]) -> str:
    """An SQL condition, in which the values stay values."""
    return f"{column} IN ({', '.join(map(literal, values))})"
