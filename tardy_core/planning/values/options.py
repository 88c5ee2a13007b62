"""Refuses reading options with which no table could be read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from itertools import product
from typing import get_args

from tardy_core.errors import InputError
from tardy_core.planning.reading import Dates, Mark, Reading
from tardy_core.planning.tables.columns import JOBS
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.calendar import read_calendars
from tardy_core.planning.values.durations import read_durations
from tardy_core.planning.values.machines import read_machines
from tardy_core.planning.values.orders import option_moments
from tardy_core.planning.values.shop import ShopCells, downtime_periods
from tardy_core.planning.values.times import TimeColumns, read_times
from tardy_core.planning.values.units import unit_of_option
from tardy_core.planning.values.weights import read_weights
from tardy_core.planning.values.where import conditions
from tardy_core.planning.values.zones import Zone

_DUE_DATES = (Column.of_option("due", []), Column.of_option("due (h)", ["12:00"]))
"""Stand-ins for a table: one that says nothing, and one that gives times a unit and a day."""


def check_options(reading: Reading) -> None:
    """Refuse the first option that is wrong whatever the table; one that it could settle passes."""
    JOBS.check(reading.columns)
    if reading.columns.get("due") == "":
        raise InputError("the role due cannot be left unused; name its column")
    conditions(reading.where)
    unit_of_option(reading.unit)
    if reading.encoding:
        _check_encoding(reading.encoding)
    if reading.zone:
        Zone.named(reading.zone)
    if reading.calendar:
        read_calendars(reading.calendar)
    read_machines(reading.machines, None)
    marks = (reading.decimal,) if reading.decimal else get_args(Mark)
    if reading.weights:
        _check_weights(reading, marks)
    _check_times(reading, marks)


def _check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(f'there is no encoding "{name}"; give one such as cp1252') from None


def _check_weights(reading: Reading, marks: Sequence[Mark]) -> None:
    if reading.columns.get("weight") == "":
        raise InputError("there are weights, but the role weight is left unused; drop one")
    words = Column.of_option("a word in weights", list(reading.weights))
    _any_of([partial(read_weights, words, mark, reading.weights) for mark in marks])


def _check_times(reading: Reading, marks: Sequence[Mark]) -> None:
    """The start, the pins and the tables that the options name must have times of one kind."""
    cells = ShopCells.read(reading)
    moments = option_moments(reading, date.today()) | cells.moments
    lengths = cells.lengths | {"duration": Column.of_option("duration", [])}
    if cells.changeovers:  # A table of jobs could give them their unit.
        read_durations(lengths.pop("changeover"), cells.changeovers.mark)

    def read(due: Column, mark: Mark, dates: Dates) -> None:
        columns = TimeColumns({"due": due} | moments, lengths, mark, "UTC")
        times = read_times(columns, replace(reading, dates=dates), datetime.now(UTC))
        downtime_periods(cells.downtime, times)

    orders: Sequence[Dates] = (reading.dates,) if reading.dates else ("day-first", "month-first")
    _any_of([partial(read, *each) for each in product(_DUE_DATES, marks, orders)])


def _any_of(readings: Sequence[Callable[[], object]]) -> None:
    """Raise the first one's error, unless one of them succeeds."""
    errors = []
    for read in readings:
        try:
            read()
        except InputError as error:
            errors.append(error)
        else:
            return
    raise errors[0]
