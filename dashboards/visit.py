"""One look at a page: the workspace, and the filters in the address."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qs, urlencode

import pyarrow as pa

from dashboards import snapshot
from dashboards.blocks import Chart, Filter, Link, Table
from dashboards.drawing import Drawing
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.definitions import literal

_LONGEST_NUMBER = 9


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    path: str = "/"
    parameters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    page_rows: int = 20

    @classmethod
    def to(cls, workspace: Workspace, path: str, search: str) -> Self:
        given = parse_qs(search.removeprefix("?"))
        return cls(workspace, path, {k: [*filter(str.isprintable, v)] for k, v in given.items()})

    def chosen(self, parameter: str) -> Sequence[str]:
        return self.parameters.get(parameter, ())

    def choice(self, parameter: str) -> str | None:
        return next(iter(self.chosen(parameter)), None)

    def number(self, parameter: str) -> int | None:
        """None unless the address gives a whole number."""
        text = self.choice(parameter) or ""
        return int(text) if text.isdecimal() and len(text) <= _LONGEST_NUMBER else None

    def but(self, changes: Mapping[str, object]) -> str:
        """This address, with other values for some parameters."""
        return address(self.path, {**self.parameters, **changes})

    def filter(
        self, parameter: str, label: str, values: Iterable[Any], otherwise: str, several: bool
    ) -> Filter:
        """What the address has chosen stays among the options, whether or not it exists."""
        chosen = self.chosen(parameter)
        options = [value for value in dict.fromkeys([*values, *chosen]) if value is not None]
        return Filter(parameter, label, options, chosen, otherwise, several)

    def read(self, sql: str) -> pa.Table:
        return snapshot.read(self.workspace, sql)

    def rows(self, sql: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self.read(sql).to_pylist()
        return rows

    def charts(self, *drawings: Drawing) -> list[Chart]:
        """Those that have rows."""
        with ThreadPoolExecutor(1) as reader:  # DuckDB works ahead while Plotly draws.
            answers = reader.map(self.read, [each.sql for each in drawings])
            found = zip(drawings, answers, strict=True)
            return [Chart(draw(rows), sql, rows) for (sql, draw), rows in found if len(rows)]

    def table(self, title: str, note: str, sql: str) -> Table:
        """One page of a query's rows; the address says which."""
        parameter = f"{title.split()[0].lower()}_page"
        page, size = self.number(parameter) or 1, self.page_rows
        rows = self.read(f"{sql}\nLIMIT {size + 1} OFFSET {size * (page - 1)}")
        pages = [Link("← Previous", self.but({parameter: page - 1}))] * (page > 1)
        pages += [Link("Next →", self.but({parameter: page + 1}))] * (len(rows) > size)
        return Table(title, note, rows[:size], sql, pages)


def address(path: str, parameters: Mapping[str, object]) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"{path}?{urlencode(given, doseq=True)}".removesuffix("?")


def among(column: str, values: Iterable[object]) -> str:
    """An SQL condition, in which the values stay values."""
    return f"{column} IN ({', '.join(map(literal, values))})"
