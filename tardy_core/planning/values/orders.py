"""Reads a table's rows as exact integers: names, windows, weights and pins, and the shop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction

import polars as pl

from tardy_core.errors import InputError
from tardy_core.model.instance import MAX_TIME
from tardy_core.planning.limits import MAX_JOBS, check_limit
from tardy_core.planning.reading import Mark, Reading
from tardy_core.planning.tables.columns import JOBS, columns_of, doubt_about_machines, is_plan
from tardy_core.planning.tables.sources import Source
from tardy_core.planning.tables.table import Column, Table, read_table, tidy_names
from tardy_core.planning.values.clocks import Clock, DateClock
from tardy_core.planning.values.machines import Machines, read_machines
from tardy_core.planning.values.numbers import Scale, decimal_mark
from tardy_core.planning.values.shop import Shop, ShopCells, read_shop
from tardy_core.planning.values.times import TimeColumns, Times, read_times
from tardy_core.planning.values.weights import read_flags, read_weights

_ANYWHERE = pl.lit(None, pl.List(pl.Int64))


@dataclass(frozen=True)
class Orders:
    """What a table asks for, on the clock."""

    table: Table
    headers: dict[str, str]
    """The header that each role was read from."""
    rows: pl.DataFrame
    """`name`, `release`, `duration`, `due`, `weight`, `required`, `pin`, `family`, and these:

    `own_release` is the release before `--start` was applied. `machine` lists where the row may
    run, and `pin_machine` where it is pinned; in both, null is anywhere.
    """
    shop: Shop
    start: int
    """When the plan starts: at `--start`, or else at the earliest release, or at 0."""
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
    """Read the table and those that the options name, or refuse the first cell that cannot be read.

    `now` is when the machine is free, if the times are dates and nothing else says so.
    """
    table = read_table(source, reading, lambda row: JOBS.score(row, reading.columns))
    check_limit(table.source, table.cells.height, MAX_JOBS, "rows")
    headers = _headers(table, reading)
    columns = columns_of(table, headers)
    columns["due"].refuse(columns["due"].text.is_null(), "every row needs one")
    numeric = [
        columns[role] for role in ("release", "duration", "due", "weight") if role in columns
    ]
    mark = reading.decimal or decimal_mark(numeric, table)
    machines = read_machines(reading.machines, columns.get("machine"))
    cells = ShopCells.read(reading)
    times = read_times(_time_columns(table, columns, mark, reading, cells), reading, now)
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
        machine=machines.listed(columns["machine"]) if "machine" in columns else _ANYWHERE,
        pin_machine=_pin_machines(columns.get("pinned"), names, reading, machines),
    )
    if cells.changeovers and cells.changeovers.before and "family" not in columns:
        raise InputError(
            f"{table.source}: no column is known to hold the families of --changeovers; say which "
            f"with --column family=NAME; {table.listing}"
        )
    shop, family = read_shop(cells, times, machines, rows, columns.get("family"))
    start, shop, start_notes = _start(times, release, shop)
    notes = (*table.notes, *times.notes, *release_notes, *start_notes, *weight_notes)
    notes += _family_notes(table, headers, reading)
    rows = rows.with_columns(family=family)
    return Orders(table, headers, rows, shop, start, times.clock, weight_scale, notes)


def find_names(names: pl.Series, wanted: Sequence[str]) -> pl.Series:
    """Names from the command line as they stand among `names`."""
    found = tidy_names(pl.Series(list(wanted), dtype=pl.String))
    for name in found.filter(~found.is_in(names.implode())):
        raise InputError(f'there is no job "{name}"; the first are {", ".join(names.head(5))}')
    return found


def _headers(table: Table, reading: Reading) -> dict[str, str]:
    """Families count only beside changeovers, and an earlier plan's machines if no others do."""
    chosen = {**reading.columns} | ({"family": ""} if reading.changeovers is None else {})
    headers, given = JOBS.assign(table, chosen), table.cells.columns
    if "machine" in headers and "machine" not in chosen:
        _check_machines(table.column(headers["machine"]), reading)
    if is_plan(given) and "machine" in given and reading.machines is None:
        return headers if "machine" in {*headers, *chosen} else headers | {"machine": "machine"}
    return headers


def _check_machines(column: Column, reading: Reading) -> None:
    """Refuse a column that may not name machines, unless there is one machine either way."""
    matters = reading.machines is not None or column.optional().text.drop_nulls().n_unique() > 1
    if matters and (meaning := doubt_about_machines(column)):
        raise InputError(
            f"{column.source}: {column.name} could name machines, or hold {meaning}; give --column "
            f'"machine={column.name}" if it names them, or --column machine= if no column does'
        )


def _family_notes(table: Table, headers: dict[str, str], reading: Reading) -> tuple[str, ...]:
    """Say so if there are families and no changeovers, or the reverse."""
    if reading.changeovers is not None:
        note = "Every two jobs have a changeover between them; --column family=NAME groups them."
        return () if "family" in headers else (note,)
    free = [header for header in table.cells.columns if header not in headers.values()]
    named = "family" in reading.columns
    found = reading.columns["family"] if named else JOBS.likeliest("family", free)
    return (f"A change of {found} takes no time; --changeovers gives it some.",) if found else ()


def _names(table: Table, header: str | None) -> pl.Series:
    if header is None:
        return pl.int_range(1, len(table.rows) + 1, eager=True).cast(pl.String)
    return table.names(header)


def _time_columns(
    table: Table, columns: dict[str, Column], mark: Mark | None, reading: Reading, cells: ShopCells
) -> TimeColumns:
    moments = {"due": columns["due"]}
    if "release" in columns:
        moments["release"] = columns["release"].optional()
    if "pinned" in columns:
        moments["pinned"] = _pin_parts(columns["pinned"].optional())[0]
    moments |= option_moments(reading) | cells.moments
    kinds = (
        table.cells.schema[columns[role].name] for role in ("due", "release") if role in columns
    )
    zone = next(filter(None, (getattr(kind, "time_zone", None) for kind in kinds)), None)
    marks = {"changeover": cells.changeovers.mark} if cells.changeovers else {}
    return TimeColumns(
        moments, {"duration": columns["duration"]} | cells.lengths, mark, zone, marks
    )


def option_moments(reading: Reading) -> dict[str, Column]:
    """The columns of moments that the start and the pins add."""
    moments = {}
    if reading.start is not None:  # An empty cell is filled with the present.
        start = "" if reading.start == "now" else reading.start
        moments["start"] = Column.of_option("--start", [start])
    if reading.pins:
        moments["pins"] = _pin_parts(Column.of_option("--pin", list(reading.pins.values())))[0]
    return moments


def _start(times: Times, release: pl.Series, shop: Shop) -> tuple[int, Shop, tuple[str, ...]]:
    """The plan's start, and the shop with a time from which each first set-up may run."""
    dated, free, set_up = isinstance(times.clock, DateClock), pl.col("free"), pl.col("family") >= 0
    start = int(
        release.to_numpy().min(initial=MAX_TIME if dated and len(release) else times.origin)
    )
    notes: tuple[str, ...] = ()
    if "start" in times.ticks:
        start = times.ticks["start"].fill_null(times.origin)[0]
        free = free.clip(lower_bound=start)
    elif dated and len(shop.states.filter(set_up, free.is_null())):
        first = times.clock.text(pl.Series([start]))[0]
        notes = (f"Set-ups can start from {first}; --start sets another time.",)
    ready = pl.when(set_up).then(free.fill_null(start)).otherwise("free")
    return start, shop._replace(states=shop.states.with_columns(ready=ready)), notes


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


def _pin_machines(
    column: Column | None, names: pl.Series, reading: Reading, machines: Machines
) -> pl.Series | pl.Expr:
    where = _ANYWHERE if column is None else pl.lit(machines.listed(_pin_parts(column)[1]))
    if reading.pins:
        given = machines.listed(_pin_parts(Column.of_option("--pin", [*reading.pins.values()]))[1])
        pinned = find_names(names, list(reading.pins))
        position = names.replace_strict(pinned, range(len(pinned)), default=None)
        where = pl.when(position.is_null()).then(where).otherwise(given.gather(position))
    return where


def _pin_parts(pins: Column) -> tuple[Column, Column]:
    """The time and the machine of each pin, which is written TIME or TIME@MACHINE."""
    time, machine = pins.text.str.splitn("@", 2).struct.unnest()
    pins.refuse(time == "", "a pin needs a time, as in 08:00@L2")
    return (
        replace(pins, text=time.str.strip_chars().alias("text")),
        replace(pins, name=f"the machine of {pins.name}", text=machine.alias("text")),
    )
