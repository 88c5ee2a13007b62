"""Reads a line's releases, due dates and weights, and puts them on one clock with its durations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from tardy_core.arrays import Ints, merged
from tardy_core.errors import InputError
from tardy_core.planning.flowshop.reading.roles import check_heeded, date_headers
from tardy_core.planning.flowshop.shop import JobDates, Shop
from tardy_core.planning.reading import Mark, Reading
from tardy_core.planning.tables.columns import columns_of
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.calendar import WorkingTime, read_calendars
from tardy_core.planning.values.clocks import Clock, DateClock
from tardy_core.planning.values.doubts import check_releases
from tardy_core.planning.values.numbers import decimal_mark
from tardy_core.planning.values.orders import (
    releases_of,
    times_with_options,
    weights_of,
    zone_of_types,
)
from tardy_core.planning.values.times import TimeColumns, Times
from tardy_core.planning.values.units import NAMES, unit_in, unit_of_option
from tardy_core.planning.working_times import check_zone_has_rules


class Durations(NamedTuple):
    """A column of a line's durations, with the `unit` that its header gives."""

    column: Column
    mark: Mark | None
    unit: Fraction | None


class Cells(NamedTuple):
    """Where a shop's times stand in its table."""

    table: Table
    used: Mapping[str, str]
    """The headers that have a role already."""
    durations: Sequence[Durations]
    rows: Ints
    """`[job, k]`: each job's one row, or its rows along the route."""
    unit_notes: tuple[str, ...]
    """What the shop's notes say of its unit, which dates may change."""


def with_dates(shop: Shop, cells: Cells, reading: Reading) -> Shop:
    """The shop with its `dates`, unless neither the table nor the options give any."""
    table, now = cells.table, datetime.now(UTC)
    headers = date_headers(table, cells.used, reading)
    check_heeded(table, {**cells.used, **headers}, reading)
    if not (headers or reading.start is not None or reading.calendar or reading.zone):
        return shop
    columns = columns_of(table, headers)
    mark = reading.decimal or decimal_mark(
        [*columns.values(), *(d.column for d in cells.durations)], table
    )
    keys = _keys(cells.durations, reading)
    given, times = times_with_options(_time_columns(cells, columns, keys, mark), {}, reading, now)
    _check_unit(given, times, cells.durations, reading)
    if headers:
        check_releases(table, {**cells.used, **headers}, given, reading, now)
    durations = np.column_stack([times.ticks[key] for key in keys])[cells.rows]
    times, job_notes = _of_jobs(times, columns, cells.rows)
    release, start, start_notes = releases_of(times, len(cells.rows))
    if start is None:
        first = int(release.to_numpy().min())
        start = first if isinstance(times.clock, DateClock) else min(first, times.origin)
    weight, scale, weight_notes = weights_of(table, columns.get("weight"), mark, reading)
    weight = _weights_of_jobs(weight, columns.get("weight"), cells.rows)
    due = times.ticks["due"]
    last = int(np.r_[release, due.drop_nulls()].max())
    working = _working_time(table, times.clock, reading.calendar, start, last, int(durations.sum()))
    dates = JobDates(
        headers, start, release, due, weight.fill_null(int(scale.ticks)), scale, working
    )
    kept = (note for note in shop.notes if note not in cells.unit_notes)
    notes = (*kept, *times.notes, *job_notes, *start_notes, *weight_notes * weight.has_nulls())
    durations = durations.reshape(shop.times.shape)
    return replace(shop, times=durations, clock=times.clock, notes=notes, dates=dates)


def _keys(durations: Sequence[Durations], reading: Reading) -> list[str]:
    """A key for each column. Times are shown in the unit of that called "duration"."""
    option = unit_of_option(reading.unit)
    ranks = [(each.unit not in (None, option), each.unit or 0) for each in durations]
    shown = ranks.index(min(ranks))
    return ["duration" if k == shown else f"duration {k}" for k in range(len(durations))]


def _time_columns(
    cells: Cells, columns: Mapping[str, Column], keys: Sequence[str], mark: Mark | None
) -> TimeColumns:
    own = [role for role in ("due", "release") if role in columns]
    undated = Column("due", pl.Series("text", [None] * len(cells.table.rows), pl.String))
    moments = {"due": undated} | {role: columns[role].optional() for role in own}
    zone = zone_of_types(cells.table, [columns[role] for role in own])
    durations = dict(zip(keys, cells.durations, strict=True))
    lengths = {key: _named_by_unit(each) for key, each in durations.items()}
    return TimeColumns(moments, lengths, mark, zone, {key: d.mark for key, d in durations.items()})


def _named_by_unit(durations: Durations) -> Column:
    """The column under a name that shows its unit and no other, which "Mill H" would."""
    column, _, unit = durations
    if unit_in(column.name) == unit:
        return column
    said = f" ({NAMES[unit].split()[0]})" if unit else ""
    return replace(column, name=f"a machine's time{said}")


def _check_unit(
    given: TimeColumns, times: Times, durations: Sequence[Durations], reading: Reading
) -> None:
    """Beside machines whose units differ, a bare number could be in any of them."""
    units = {each.unit for each in durations} - {None}
    named = reading.unit or any(unit_in(column.name) for column in given.windows)
    if len(units) > 1 and not named and not isinstance(times.clock, DateClock):
        for column in given.moments.values():
            column.refuse(
                column.text.str.contains(r"^[-\d.,e]*[1-9][\d.,e]*$"),
                "its unit is not known, as the machines' differ; give --unit h, min or s",
            )


def _of_jobs(
    times: Times, columns: Mapping[str, Column], rows: Ints
) -> tuple[Times, tuple[str, ...]]:
    """The times with one release and due date a job: the first and the last that its rows have."""
    dues = _by_job(times.ticks["due"], rows)[1]
    ticks = {**times.ticks, "due": dues.list.last()}
    notes: tuple[str, ...] = ()
    if (dues.list.n_unique() > 1).any():
        notes = (f"{columns['due'].name} differs within a job; that of its last operation counts.",)
    if "release" in columns:
        release, releases = _by_job(times.ticks["release"], rows)
        ticks["release"] = releases.list.first()
        later = release > ticks["release"].gather(np.arange(len(rows)).repeat(rows.shape[1]))
        columns["release"].refuse_rows(
            pl.Series(rows.ravel()).filter(later),
            "that is after the job's first operation, and a job on a line has one release; give "
            "it in the first row alone, or give --column release= to plan without it",
        )
    return times._replace(ticks=ticks), notes


def _by_job(values: pl.Series, rows: Ints) -> tuple[pl.Series, pl.Series]:
    """The values job after job, and a list of those that each job has."""
    ordered = values.gather(rows.ravel())
    return ordered, ordered.reshape(rows.shape).arr.to_list().list.drop_nulls()


def _weights_of_jobs(weight: pl.Series | pl.Expr, column: Column | None, rows: Ints) -> pl.Series:
    if column is None or isinstance(weight, pl.Expr):
        return pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
    weights = _by_job(weight, rows)[1]
    differing = pl.Series(rows[:, 0]).filter(weights.list.n_unique() > 1)
    column.refuse_rows(differing, "another row of this job differs")
    return weights.list.first()


def _working_time(
    table: Table, clock: Clock, text: str | None, start: int, last: int, work: int
) -> WorkingTime:
    """From the `start`, and long enough for all the `work` to follow the `last` date."""
    last = max(last, start)
    if not (text and isinstance(clock, DateClock)):
        return WorkingTime(np.array([start]), np.array([last + work + 1]))
    calendars = read_calendars(text)
    for machine in filter(None, calendars):
        raise InputError(
            f"--calendar gives {machine} its own hours, but the machines of a line work together; "
            f'drop "{machine}="'
        )
    check_zone_has_rules(table.source, clock)
    per, step = clock.scale.ticks.as_integer_ratio()
    seconds = (ticks * step // per for ticks in (start, last, work))
    opening, closing = (edge * per // step for edge in calendars[""].periods(clock.zone, *seconds))
    return WorkingTime(*merged(np.maximum(opening, start), closing))
