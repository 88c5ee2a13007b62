"""Reads all the times of a problem together, so that they share one clock and one exact scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from tardy_core.errors import InputError
from tardy_core.model.instance import MAX_SPAN
from tardy_core.planning.reading import Dates, Mark, Reading
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values import dates
from tardy_core.planning.values.clocks import Clock, DateClock
from tardy_core.planning.values.durations import MAX_SECONDS, read_durations, read_lengths
from tardy_core.planning.values.midnight import past_midnight
from tardy_core.planning.values.numbers import NOISY, ONE, Scale, nearest
from tardy_core.planning.values.scaling import on_one_clock, to_ticks
from tardy_core.planning.values.units import (
    DAY,
    HOUR,
    NAMES,
    SECOND,
    unit_in,
    unit_of_option,
    words,
)
from tardy_core.planning.values.zones import Zone


@dataclass(frozen=True)
class TimeColumns:
    """The columns that hold `moments` (with "due" among them) and `lengths` (with "duration")."""

    moments: Mapping[str, Column]
    lengths: Mapping[str, Column]
    mark: Mark | None
    zone: str | None
    """The zone of the source's own column types, if they have one."""
    marks: Mapping[str, Mark | None] = field(default_factory=dict)
    """The decimal marks of those lengths that have their own."""

    @property
    def windows(self) -> list[Column]:
        """The table's own due dates and releases."""
        return [self.moments[key] for key in ("due", "release") if key in self.moments]


class Times(NamedTuple):
    """Each of the columns in ticks, null where a cell is empty."""

    clock: Clock
    ticks: dict[str, pl.Series]
    origin: int
    """When the machine is free if nothing says so: now, or 0."""
    notes: tuple[str, ...] = ()


def read_times(columns: TimeColumns, reading: Reading, now: datetime) -> Times:
    """Read the times, or refuse the first that is unclear."""
    moments, notes = past_midnight(columns.moments)
    lengths, unit_notes = _changeovers_as_durations(
        _in_unit_of_option(columns.lengths, reading), reading
    )
    times = _as_dates_or_numbers(replace(columns, moments=moments, lengths=lengths), reading, now)
    return times._replace(notes=(*times.notes, *notes, *unit_notes))


def _in_unit_of_option(lengths: Mapping[str, Column], reading: Reading) -> Mapping[str, Column]:
    """Under Odoo's header 60:00 is an hour, and elsewhere it is sixty; `--unit` says which."""
    duration = lengths["duration"]
    if words(duration.name) != ["expected", "duration"]:
        return lengths
    if not reading.unit:
        advice = "that could be hours or minutes; give --unit h or --unit min"
        duration.refuse(duration.text.str.contains(r"^\d+:\d\d$"), advice)
        return lengths
    own = {key: lengths[key] for key in ("duration", "remaining", "spent") if key in lengths}
    named = {key: replace(each, name=f"{each.name} ({reading.unit})") for key, each in own.items()}
    return {**lengths, **{key: named[key] for key in own if not unit_in(own[key].name)}}


def _changeovers_as_durations(
    lengths: Mapping[str, Column], reading: Reading
) -> tuple[Mapping[str, Column], tuple[str, ...]]:
    """Changeovers that name no unit get the durations', and a note that says so."""
    column = lengths.get("changeover")
    unit = unit_in(lengths["duration"].name) or unit_of_option(reading.unit)
    if column is None or unit is None or unit_in(column.name):
        return lengths, ()
    name = NAMES[unit].split()[0]
    bare = column.text.str.contains(r"^[\d.,]*[1-9][\d.,]*$").any()
    notes = (f"Changeovers with no unit are in {name}, as the durations are.",) if bare else ()
    text = column.text.str.replace(r"^\d+:\d\d$", "$0:00")  # 0:30 stays half an hour.
    named = replace(column, name=f"{column.name} ({name})", text=text)
    return {**lengths, "changeover": named}, notes


def _as_dates_or_numbers(columns: TimeColumns, reading: Reading, now: datetime) -> Times:
    """As dates if any time is one, and otherwise as numbers."""
    if reading.dates in dates.CODES or any(
        (reading.dates != "none" and dates.code_in(column.name))
        or column.text.str.contains(dates.LIKE_A_DATE).any()
        for column in columns.moments.values()
    ):
        return _as_dates(columns, reading, now)
    if reading.dates != "none" and (code := _code_for_dates(columns, reading)):
        times = _as_dates(columns, replace(reading, dates=code), now)
        return times._replace(notes=(f"Numbers were read as dates (--dates {code}).", *times.notes))
    if not (reading.calendar or reading.zone):
        return _as_numbers(columns, reading)
    due = columns.moments["due"]
    due.refuse(
        ~due.text.str.contains(":"),
        "a calendar or a zone needs dates; for numbers that stand for dates, give --dates "
        + " or ".join(dates.CODES),
    )
    return _as_dates(columns, reading, now)


def _code_for_dates(columns: TimeColumns, reading: Reading) -> Dates | None:
    """How numbers stand for dates, if their range and the durations agree on it. In doubt, ask."""
    due, duration = columns.moments["due"], columns.lengths["duration"]
    found = dates.code_of(pl.concat([column.text for column in columns.windows]))
    if found is None or unit_in(due.name):
        return None
    code, own_unit = found
    spelled = not reading.unit and duration.text.str.contains(r"(?i)[:a-df-z]").any()
    unit = HOUR if spelled else unit_in(duration.name) or unit_of_option(reading.unit)
    called_date = "date" in words(due.name)
    if code == "epoch":
        return None if unit in (None, own_unit) else code
    if unit and (called_date or unit >= HOUR):
        return code
    due.refuse(
        due.text.is_not_null() & bool(unit or called_date),
        f"that looks like a date written as a number; give --dates {code} if it is one, "
        "or --dates none if not",
    )
    return None


def _as_numbers(columns: TimeColumns, reading: Reading) -> Times:
    """Bare numbers are all in one unit, unless headers or cells name different ones."""
    cells = {key: read_lengths(column, columns.mark) for key, column in columns.moments.items()}
    for key, column in columns.lengths.items():
        cells[key] = read_durations(column, columns.marks.get(key, columns.mark))
    option, own = unit_of_option(reading.unit), unit_in(columns.lengths["duration"].name)
    named = next(filter(None, (unit_in(column.name) for column in columns.windows)), None)
    shown = named or option or own
    units = {
        key: unit_in(each.column.name) or (option if key in columns.lengths else None) or shown
        for key, each in cells.items()
    }
    clock, ticks, notes = on_one_clock(cells, units, shown)
    return Times(clock, ticks, 0, notes)


def _as_dates(columns: TimeColumns, reading: Reading, now: datetime) -> Times:
    moments, notes = dates.read_moments(
        columns.moments, columns.mark, reading.dates, now.astimezone().date()
    )
    name = reading.zone or columns.zone
    zone = Zone.named(name) if name else Zone.shown_by(pl.concat(moments.values()))
    amounts = {}
    for key, column in columns.moments.items():
        utc = zone.place(column, moments[key])
        value = pl.lit(utc).cast(pl.Int128) * ONE + pl.col("nanosecond").cast(pl.Int128) * 10**9
        amounts[key] = moments[key].select(value=value, noisy=False)
    for key, column in columns.lengths.items():
        rounded = pl.when(NOISY).then(nearest(ONE // 10**6)).otherwise(nearest(ONE // 10**9))
        seconds = _seconds(key, column, columns.marks.get(key, columns.mark), reading)
        amounts[key] = seconds.select(value=rounded, noisy=False)
    scale = Scale.of(list(amounts.values()), MAX_SPAN)
    ticks = to_ticks(scale, amounts, {**columns.moments, **columns.lengths})
    if scale.ticks == 1 and all((each % 60 == 0).all() for each in ticks.values()):
        scale, ticks = Scale(Fraction(1, 60)), {key: each // 60 for key, each in ticks.items()}
    present = now if zone.is_aware else now.astimezone().replace(tzinfo=UTC)
    next_minute = -(-int(present.timestamp()) // 60) * 60
    return Times(DateClock(scale, zone), ticks, int(next_minute * scale.ticks), notes)


def _seconds(key: str, column: Column, mark: Mark | None, reading: Reading) -> pl.DataFrame:
    """Durations beside dates."""
    header, option = unit_in(column.name), unit_of_option(reading.unit)
    if key == "duration" and header and option and header != option:
        raise InputError(f"--unit {reading.unit} contradicts the header {column.name}; drop one")
    lengths, unit = read_durations(column, mark), header or option
    if reading.calendar:
        column.refuse(
            lengths.in_days | (lengths.bare["value"].is_not_null() & ((unit or SECOND) >= DAY)),
            "beside a calendar a day could be 24 hours or one shift; give hours",
        )
    seconds = lengths.seconds(unit)
    total = seconds["value"].cast(pl.Float64).cum_sum() / ONE
    column.refuse(total > MAX_SECONDS, "by then the work adds up to more than 30,000 years")
    return seconds
