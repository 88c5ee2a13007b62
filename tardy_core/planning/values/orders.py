"""Reads a table's rows as exact integers: names, windows, weights and pins, and the downtime."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

import polars as pl

from tardy_core.arrays import Ints, merged
from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_JOBS, check_limit
from tardy_core.planning.reading import Mark, Reading
from tardy_core.planning.tables.columns import DOWNTIME, JOBS, columns_of
from tardy_core.planning.tables.sources import Source
from tardy_core.planning.tables.table import Column, Table, read_table, tidy_names
from tardy_core.planning.values.clocks import Clock, DateClock
from tardy_core.planning.values.numbers import Scale, decimal_mark
from tardy_core.planning.values.times import TimeColumns, Times, read_times
from tardy_core.planning.values.weights import read_flags, read_weights


@dataclass(frozen=True)
class Orders:
    """What a table asks for, on the clock."""

    table: Table
    headers: dict[str, str]
    """The header that each role was read from."""
    rows: pl.DataFrame
    """`name`, `release`, `duration`, `due`, `weight`, `required`, `pin` and `own_release`.

    The last is the release before `--start` was applied.
    """
    downtime: tuple[Ints, Ints]
    clock: Clock
    weight_scale: Scale
    notes: tuple[str, ...]

    @property
    def unused(self) -> list[str]:
        """The columns that have no say in the schedule."""
        return [name for name in self.table.cells.columns if name not in self.headers.values()]

    def column(self, role: str) -> Column:
        """The cells of one role, for a message about them."""
        return self.table.column(self.headers[role])


def read_orders(source: Source, reading: Reading, now: datetime) -> Orders:
    """Read the table and the downtime, or refuse the first cell that cannot be read.

    `now` is when the machine is free, if the times are dates and nothing else says so.
    """
    table = read_table(source, reading, lambda row: JOBS.score(row, reading.columns))
    check_limit(table.source, table.cells.height, MAX_JOBS, "rows")
    headers = JOBS.assign(table, reading.columns)
    columns = columns_of(table, headers)
    columns["due"].refuse(columns["due"].text.is_null(), "every row needs one")
    numeric = [
        columns[role] for role in ("release", "duration", "due", "weight") if role in columns
    ]
    mark = reading.decimal or decimal_mark(numeric, table)
    time_columns = _time_columns(table, columns, mark, reading)
    times = read_times(time_columns, reading, now)
    names = _names(table, headers.get("job"))
    release, release_notes = _releases(times, len(names))
    weight, weight_scale, weight_notes = _weights(table, columns.get("weight"), mark, reading)
    required = read_flags(columns["required"]) if "required" in columns else False
    rows = pl.DataFrame({"name": names}).with_columns(
        release=release,
        duration=times.ticks["duration"],
        due=times.ticks["due"],
        weight=weight,
        required=names.is_in(find_names(names, reading.required).implode()) | required,
        pin=_pins(times, names, reading),
        own_release=times.ticks.get("release", pl.lit(None, pl.Int64)),
    )
    notes = (*table.notes, *times.notes, *release_notes, *weight_notes)
    downtime = downtime_periods(time_columns.moments, times)
    return Orders(table, headers, rows, downtime, times.clock, weight_scale, notes)


def find_names(names: pl.Series, wanted: Sequence[str]) -> pl.Series:
    """Names from the command line as they stand among `names`."""
    found = tidy_names(pl.Series(list(wanted), dtype=pl.String))
    for name in found.filter(~found.is_in(names.implode())):
        raise InputError(f'there is no job "{name}"; the first are {", ".join(names.head(5))}')
    return found


def _names(table: Table, header: str | None) -> pl.Series:
    if header is None:
        return pl.int_range(1, len(table.rows) + 1, eager=True).cast(pl.String)
    return table.names(header)


def _time_columns(
    table: Table, columns: dict[str, Column], mark: Mark | None, reading: Reading
) -> TimeColumns:
    moments = {"due": columns["due"]}
    moments |= {role: columns[role].optional() for role in ("release", "pinned") if role in columns}
    given_moments, given_lengths = option_columns(reading)
    lengths = {"duration": columns["duration"]}
    kinds = (
        table.cells.schema[columns[role].name] for role in ("due", "release") if role in columns
    )
    zone = next(filter(None, (getattr(kind, "time_zone", None) for kind in kinds)), None)
    return TimeColumns(moments | given_moments, lengths | given_lengths, mark, zone)


def option_columns(reading: Reading) -> tuple[dict[str, Column], dict[str, Column]]:
    """The columns of moments, and of lengths, that the start, the pins and the downtime add."""
    moments = {}
    if reading.start is not None:  # An empty cell is filled with the present.
        start = "" if reading.start == "now" else reading.start
        moments["start"] = Column.of_option("--start", [start])
    if reading.pins:
        moments["pins"] = Column.of_option("--pin", list(reading.pins.values()))
    if reading.downtime is None:
        return moments, {}
    down_moments, lengths = _downtime_columns(reading.downtime)
    return moments | down_moments, lengths


def _downtime_columns(source: Source) -> tuple[dict[str, Column], dict[str, Column]]:
    """The columns of moments, and of lengths."""
    table = read_table(source, Reading(), DOWNTIME.score)
    columns = columns_of(table, DOWNTIME.assign(table, {}))
    match columns:
        case {"start": start, "end": end}:
            return {"down_start": start, "down_end": end}, {}
        case {"start": start, "duration": duration}:
            return {"down_start": start}, {"down_duration": duration}
    raise InputError(f"{table.source} needs the columns start and end; {table.listing}")


def _releases(times: Times, size: int) -> tuple[pl.Series, tuple[str, ...]]:
    release = times.ticks.get("release", pl.repeat(None, size, dtype=pl.Int64, eager=True))
    if "start" in times.ticks:
        start = times.ticks["start"].fill_null(times.origin)[0]
        return release.fill_null(start).clip(lower_bound=start), ()
    if not (release.has_nulls() and isinstance(times.clock, DateClock)):
        return release.fill_null(times.origin), ()
    now = times.clock.text(pl.Series([times.origin]))[0]
    note = f"Jobs with no release can start from now, {now}; --start sets another time."
    return release.fill_null(times.origin), (note,)


def _weights(
    table: Table, column: Column | None, mark: Mark | None, reading: Reading
) -> tuple[pl.Series | pl.Expr, Scale, tuple[str, ...]]:
    if column is None:
        if reading.weights:
            raise InputError(
                f"{table.source}: no column is known to hold the words of --weights; say which "
                f"with --column weight=NAME; {table.listing}"
            )
        return pl.lit(None, pl.Int64), Scale(Fraction(1)), ()
    weights, scale = read_weights(column, mark, reading.weights)
    told = reading.weights or "weight" in reading.columns
    if "prio" in column.name.lower() and weights.n_unique() > 1 and not told:
        raise InputError(
            f"{table.source}: {column.name} could be a rank or a weight; if 1 is the most urgent, "
            "give each rank its weight, as in --weights 1=3,2=2,3=1, and if a higher number counts "
            f'for more, give --column "weight={column.name}"'
        )
    note = f"{column.name} is empty in {weights.null_count():,} rows; a job with none weighs 1."
    return weights, scale, (note,) if weights.has_nulls() else ()


def _pins(times: Times, names: pl.Series, reading: Reading) -> pl.Series:
    pin = times.ticks.get("pinned", pl.repeat(None, len(names), dtype=pl.Int64, eager=True))
    if reading.pins:
        pinned = find_names(names, list(reading.pins))
        pin = names.replace_strict(pinned, times.ticks["pins"], default=pin)
    return pin


def downtime_periods(moments: Mapping[str, Column], times: Times) -> tuple[Ints, Ints]:
    """The starts and ends of the downtime in ticks, in order and apart."""
    start = end = times.ticks.get("down_start", pl.Series(dtype=pl.Int64))
    if "down_duration" in times.ticks:
        end = start + times.ticks["down_duration"]
    elif "down_end" in times.ticks:
        end = times.ticks["down_end"]
        moments["down_end"].refuse((end < start) | end.is_null(), "it must follow the start")
    if start.has_nulls():
        moments["down_start"].refuse(start.is_null(), "every row needs one")
    return merged(start.to_numpy(), end.to_numpy())
