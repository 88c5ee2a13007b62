"""Reads the conditions of `--where`, such as "Plant=1000,2000" or "Due<=2027-03-12"."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.dates import LIKE_A_DATE, read_moments
from tardy_core.planning.values.machines import name_key
from tardy_core.planning.values.numbers import decimal_mark, read_decimals
from tardy_core.planning.values.units import DAY

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_CONDITION = re.compile(r"\s*(.+?)\s*(!=|<>|<=|>=|==|=|<|>)\s*(.*?)\s*")


@dataclass(frozen=True)
class Condition:
    """The `name` of a column, a `sign`, and the `value` or values that its cells are held to."""

    name: str
    sign: str
    value: str

    def holds(self, table: Table, header: str, reading: Reading, today: date) -> pl.Series:
        """Which rows meet the condition. An empty cell is neither less nor more than anything."""
        column = table.column(header).optional()
        if self.sign in _COMPARISONS:
            cells, limit = self._amounts(table, column, reading, today)
            met: pl.Series = _COMPARISONS[self.sign](cells, limit)
            return met.fill_null(False)
        values = Column.of_option("--where", [self.value, *re.split("[,;|]", self.value)])
        wanted = name_key(values.optional().text.str.strip_chars("\"'").fill_null("")).implode()
        found = column.by_distinct(lambda cells: name_key(cells.fill_null("")).to_frame())
        return found.to_series().is_in(wanted) == (self.sign in ("=", "=="))

    def _amounts(
        self, table: Table, column: Column, reading: Reading, today: date
    ) -> tuple[pl.Series, pl.Series]:
        """The cells and the value as numbers. Against a bare date, only a cell's day counts."""
        limit = Column.of_option(f"the value in --where {self.name}{self.sign}", [self.value])
        mark = reading.decimal or decimal_mark([column, limit], table)
        if re.search(LIKE_A_DATE, self.value):
            moments, _ = read_moments({"due": column, "start": limit}, mark, reading.dates, today)
            step = 1 if moments["start"]["timed"][0] else int(DAY)
            return moments["due"]["wall"] // step, moments["start"]["wall"] // step
        cells, value = (read_decimals(each, mark)["value"] for each in (column, limit))
        limit.refuse(value.is_null(), f"{self.sign} compares numbers or dates")
        column.refuse(cells.is_null() & column.text.is_not_null(), "--where needs a number there")
        return cells, value


def conditions(where: str | Sequence[str]) -> list[Condition]:
    """The conditions, all of which a row must meet."""
    found = []
    for text in [where] if isinstance(where, str) else where:
        if not (parts := _CONDITION.fullmatch(text)):
            raise InputError(
                f'--where has "{text}"; it takes a column, one of = != < <= > >=, and values, as '
                'in "Status!=Done" or "Plant=1000,2000"'
            )
        found.append(Condition(*parts.groups()))
    return found
