"""Holds a flow shop as its user gave it, and the options that say how one is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.flowshop.model import checked
from tardy_core.planning.reading import TableReading, check_choice
from tardy_core.planning.values.clocks import NumberClock

Rows = Literal["jobs", "machines"]


@dataclass(frozen=True, kw_only=True)
class ShopReading(TableReading):
    """The reading options of `tardy flowshop`, written as they are on the command line.

    Args:
        columns: The header of each role that is not recognised by itself; "" leaves a role unused.
        unit: The unit of bare durations: s, min, h, d and so on.
        decimal: The decimal mark, "point" or "comma", where the numbers leave doubt.
        sheet: A workbook's sheet; by default the first visible one with the best header.
        encoding: A text file's encoding, as in cp1252; by default it is detected.
        rows: What each row is, "jobs" or "machines", where the file does not show it.
        machines: The headers to use, in the order that jobs visit them; by default all that hold
            durations, from left to right.
    """

    rows: Rows | None = None
    machines: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("rows", self.rows, Rows)


@dataclass(frozen=True)
class Shop:
    """`times[job][machine]`, in ticks of the clock, under the user's names."""

    source: str
    times: Ints
    names: pl.Series
    """Text, or numbers from 0 where the file names no jobs."""
    machines: pl.Series
    clock: NumberClock
    notes: tuple[str, ...]
    """How the file was read."""
    others: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The table's columns that have no say in the schedule."""
    instance: int | None = None
    """Its number, from 1, in a file that holds several."""

    def __post_init__(self) -> None:
        try:
            checked(self.times)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None

    def amount(self, ticks: int) -> str:
        """An amount of time in the user's unit."""
        return str(self.clock.text(pl.Series([ticks], dtype=pl.Int64))[0])


def how_read(rows: Rows, *, named: bool) -> str:
    """The note on which way round the file was taken, and on jobs that are not `named`."""
    return f"Each row was read as a {rows[:-1]}." + ("" if named else " Jobs are numbered from 0.")


def numbered_machines(numbers: Sequence[int]) -> pl.Series:
    """Names for machines that the file only numbers."""
    return pl.Series([f"M{number}" for number in numbers], dtype=pl.String)
