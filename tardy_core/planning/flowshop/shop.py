"""Holds a flow shop as its user gave it, and the options that say how one is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.flowshop.model import NEVER, checked_line
from tardy_core.planning.reading import Dates, Reading, TableReading, check_choice
from tardy_core.planning.values.calendar import WorkingTime
from tardy_core.planning.values.clocks import Clock
from tardy_core.planning.values.numbers import Scale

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
        weights: The weight that each word, or rank, stands for.
        start: When the plan starts; by default now, or at 0 in a table of numbers.
        zone: The time zone, as in Europe/Berlin.
        calendar: The line's working hours, as in "Mon-Fri 08:00-16:00"; work pauses outside them.
        dates: Whether day or month is first, or how numbers stand for dates, where that is unclear.
    """

    rows: Rows | None = None
    machines: Sequence[str] = ()
    weights: Mapping[str, str | int | float] = field(default_factory=dict)
    start: str | int | float | datetime | date | None = None
    zone: str | None = None
    calendar: str | None = None
    dates: Dates | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("rows", self.rows, Rows)
        check_choice("dates", self.dates, Dates)

    @property
    def of_jobs(self) -> Reading:
        """The options that a table of jobs has too."""
        return Reading(**{k: v for k, v in vars(self).items() if k not in ("rows", "machines")})


@dataclass(frozen=True)
class JobDates:
    """When the plan starts, and each job's release, due date and weight, in ticks."""

    headers: Mapping[str, str]
    """The header that each of these roles was read from."""
    start: int
    release: pl.Series
    due: pl.Series
    """Null for a job with no due date."""
    weight: pl.Series
    weight_scale: Scale
    working: WorkingTime
    """The map from the clock to the solver's time, which is 0 at the start."""


@dataclass(frozen=True)
class Shop:
    """`times[job][machine]`, in ticks of the clock, under the user's names."""

    source: str
    times: Ints
    names: pl.Series
    """Text, or numbers from 0 where the file names no jobs."""
    machines: pl.Series
    clock: Clock
    notes: tuple[str, ...]
    """How the file was read."""
    others: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The table's columns that are passed on to the output."""
    instance: int | None = None
    """Its number, from 1, in a file that holds several."""
    dates: JobDates | None = None

    def __post_init__(self) -> None:
        try:
            checked_line(self.times, *map(self.arguments.get, ("release", "due", "weight")))
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None

    @property
    def has_due_dates(self) -> bool:
        """Whether any job has one."""
        return "due" in self.arguments

    @property
    def unused(self) -> list[str]:
        """The columns that have no say in the schedule."""
        used = self.dates.headers.values() if self.dates else ()
        return [header for header in self.others.columns if header not in used]

    @cached_property
    def arguments(self) -> dict[str, Ints]:
        """Those of `release`, `due` and `weight` that the solver needs, in working time."""
        if (dates := self.dates) is None:
            return {}
        release = dates.working.elapsed(dates.release.to_numpy())
        if not dates.due.count():
            return {"release": release} if release.any() else {}
        due = dates.due.fill_null(dates.release).to_numpy()
        # A pause must not hide that a job of no length is released after it is due.
        due = dates.working.elapsed(due) - (dates.release.to_numpy() > due)
        due = np.where(dates.due.is_null(), NEVER, due)
        return {"weight": dates.weight.to_numpy(), "release": release, "due": due}

    def objective(self, ticks: int) -> Decimal:
        """An objective of the solver's in the table's weights, or else in its unit of time."""
        by_weight = self.dates.weight_scale if self.dates and self.has_due_dates else None
        return (by_weight or self.clock.scale).to_number(ticks)

    def amount(self, ticks: int) -> str:
        """An amount of time in the user's unit."""
        return str(self.clock.lengths(pl.Series([ticks], dtype=pl.Int64))[0])


def how_read(rows: Rows, *, named: bool) -> str:
    """The note on which way round the file was taken, and on jobs that are not `named`."""
    return f"Each row was read as a {rows[:-1]}." + ("" if named else " Jobs are numbered from 0.")


def numbered_machines(numbers: Sequence[int]) -> pl.Series:
    """Names for machines that the file only numbers."""
    return pl.Series([f"M{number}" for number in numbers], dtype=pl.String)
