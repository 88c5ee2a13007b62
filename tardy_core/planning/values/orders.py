"""Reads a table's rows as exact integers: names, windows, weights and pins, and the shop."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from fractions import Fraction

import polars as pl

from tardy_core.errors import InputError
from tardy_core.model.instance import MAX_TIME
from tardy_core.planning.limits import MAX_JOBS, check_limit
from tardy_core.planning.reading import Mark, Reading
from tardy_core.planning.tables.columns import JOBS, columns_of, free_headers
from tardy_core.planning.tables.headers import INTERRUPTIBLE, key
from tardy_core.planning.tables.sources import Source
from tardy_core.planning.tables.table import Column, Table, read_table, tidy_names
from tardy_core.planning.values.clocks import Clock, DateClock
from tardy_core.planning.values.dates import LIKE_A_DATE
from tardy_core.planning.values.doubts import check_releases, check_unused, without_zero_dates
from tardy_core.planning.values.job_columns import job_headers, naming_headers
from tardy_core.planning.values.machines import Machines, name_key, read_machines
from tardy_core.planning.values.numbers import Scale, decimal_mark
from tardy_core.planning.values.selection import LeftOut, Selection, select_rows
from tardy_core.planning.values.shop import Shop, ShopCells, read_shop
from tardy_core.planning.values.steps import on_last_steps, read_steps
from tardy_core.planning.values.times import TimeColumns, Times, read_times
from tardy_core.planning.values.weights import read_flags, read_weights, yes_or_no
from tardy_core.planning.values.work import WORK, Work, read_work

_DAYS_AHEAD = {"today": 0, "tomorrow": 1}
_ANYWHERE = pl.lit(None, pl.List(pl.Int64))


@dataclass(frozen=True)
class Orders:
    """What a table asks for, on the clock."""

    table: Table
    """The rows that count."""
    headers: dict[str, str]
    """The header that each role was read from."""
    rows: pl.DataFrame
    """`name`, `release`, `duration`, `due`, `weight`, `required`, `pin`, `family`, and these:

    `own_release` is the release before `--start` was applied. `machine` lists where the row may
    run, and `pin_machine` where it is pinned; in both, null is anywhere. `due` is null
    for a job with no due date. `started`, a moment, and `remaining`, a length, are null unless the
    table gives them. `in_progress` is what the status says, and null on hold; `uninterrupted`
    forbids a pause.
    """
    shop: Shop
    start: int
    """When the plan starts: at `--start`, now, at the earliest release, or at 0."""
    clock: Clock
    weight_scale: Scale
    notes: tuple[str, ...]
    left_out: LeftOut
    after: pl.DataFrame
    step: pl.Series | None
    """As in `Steps`, from which the rows also have `order` and `rank`."""

    @property
    def unused(self) -> list[str]:
        """The columns that have no say in the schedule."""
        used = {*self.headers.values(), *self.left_out.tested}
        return [name for name in self.table.cells.columns if name not in used]

    def column(self, role: str) -> Column:
        """The cells of one role, for a message about them."""
        stand_in = self.headers.get("per_piece") if role == "duration" else None
        return self.table.column(stand_in or self.headers[role])


def read_orders(source: Source, reading: Reading, now: datetime) -> Orders:
    """Read the table and those that the options name, or refuse the first cell that cannot be read.

    `now` is when the machine is free, if the times are dates and nothing else says so.
    """
    whole = read_table(source, reading, lambda row: JOBS.score(row, reading.columns))
    check_limit(whole.source, whole.cells.height, MAX_JOBS, "rows")
    naming = naming_headers(whole, reading)
    selection = select_rows(whole, naming, reading, now)
    table, headers = selection.table, job_headers(selection.table, naming, reading)
    steps = read_steps(selection, headers, reading)
    names, headers = steps.rows["name"], headers | steps.headers
    check_unused(table, headers, reading)
    columns = columns_of(table, headers)
    numeric = [columns[role] for role in ("release", "due", "weight", *WORK) if role in columns]
    mark = reading.decimal or decimal_mark(numeric, table)
    cells, work = ShopCells.read(reading), read_work(columns, mark, reading)
    machines = _machines(selection, columns.get("machine"), cells, reading)
    time_columns, times = _times(table, columns, work, mark, reading, cells, now)
    check_releases(table, headers, time_columns, reading, now)
    release, first, release_notes = releases_of(times, len(names))
    weight, weight_scale, weight_notes = weights_of(table, columns.get("weight"), mark, reading)
    required = read_flags(columns["required"]) if "required" in columns else False
    known = pl.concat([names, selection.absent])
    asked = find_names(
        pl.concat([known, steps.rows["order"].drop_nulls()]), reading.required
    ).implode()
    rows = steps.rows.with_columns(
        release=release,
        duration=work.duration(times),
        due=times.ticks["due"],
        weight=weight,
        required=pl.col("name").is_in(asked)
        | pl.col("order").is_in(asked).fill_null(False)
        | required,
        pin=_pins(times, names, known, reading),
        own_release=times.ticks.get("release", pl.lit(None, pl.Int64)),
        machine=machines.listed(columns["machine"]) if "machine" in columns else _ANYWHERE,
        pin_machine=_pin_machines(columns.get("pinned"), names, known, reading, machines),
        started=times.ticks.get("started", pl.lit(None, pl.Int64)),
        remaining=work.remaining(times),
        in_progress=selection.in_progress,
        uninterrupted=read_uninterrupted(columns.get("uninterrupted")),
    )
    if cells.changeovers and cells.changeovers.before and "family" not in columns:
        raise InputError(
            f"{table.source}: no column is known to hold the families of --changeovers; say which "
            f"with --column family=NAME; {table.listing}"
        )
    shop, family = read_shop(cells, times, machines, rows, columns.get("family"))
    start, shop, start_notes = _start(times, release, first, shop)
    notes = (*table.notes, *work.notes, *times.notes, *release_notes, *start_notes, *weight_notes)
    notes += _family_notes(table, headers, reading)
    if reading.alternatives and "job" in headers and names.n_unique() == len(names) > 1:
        notes += (f"No rows share their {headers['job']}, so --alternatives joins none.",)
    rows = on_last_steps(rows.with_columns(family=family))
    _check_remaining(rows, columns.get("remaining"), reading)
    return Orders(
        table,
        headers,
        rows,
        shop,
        start,
        times.clock,
        weight_scale,
        notes,
        selection.left_out,
        steps.after,
        steps.step,
    )


def _check_remaining(rows: pl.DataFrame, column: Column | None, reading: Reading) -> None:
    if column and "remaining" not in reading.columns:
        begun = pl.col("started").is_not_null() | pl.col("in_progress").fill_null(False)
        column.refuse(
            rows.select((pl.col("remaining") > pl.col("duration")) & ~begun).to_series(),
            f'that is more than the job takes; give --column "remaining={column.name}" if it is '
            "the work that is left, or --column remaining= if not",
        )


def find_names(names: pl.Series, wanted: Sequence[str]) -> pl.Series:
    """Names from the command line as they stand among `names`."""
    found = tidy_names(pl.Series(list(wanted), dtype=pl.String))
    for name in found.filter(~found.is_in(names.implode())):
        raise InputError(f'there is no job "{name}"; the first are {", ".join(names.head(5))}')
    return found


def _machines(
    selection: Selection, column: Column | None, cells: ShopCells, reading: Reading
) -> Machines:
    """A machine whose jobs are all done stays in the shop if another table or option names it."""
    if column is not None and reading.machines is None and len(selection.closed.rows):
        closed = selection.closed.column(column.name)
        beside = [cells.downtime.get("machine"), cells.states.get("machine")]
        beside.append(cells.changeovers.machine if cells.changeovers else None)
        texts = [text for each in beside if each for text in each.text.drop_nulls().unique()]
        texts += [reading.calendar or "", *map(str, reading.pins.values())]
        named = name_key(pl.Series(texts)).str.extract_all("[^;,|=@]+").explode()
        live = closed.text.filter(name_key(closed.text).is_in(named.implode()))
        rows = pl.concat([selection.table.rows, selection.closed.rows[: len(live)]])
        column = replace(column, text=pl.concat([column.text, live]), rows=rows)
    return read_machines(reading.machines, column)


def read_uninterrupted(column: Column | None) -> pl.Series | bool:
    """Which jobs may not pause; under a header such as "May pause", those that say no."""
    if column is None:
        return False
    return read_flags(column, meaning=not re.fullmatch(INTERRUPTIBLE, key(column.name)))


def _family_notes(table: Table, headers: dict[str, str], reading: Reading) -> tuple[str, ...]:
    """Say so if there are families and no changeovers, or the reverse."""
    if reading.changeovers is not None:
        note = "Every two jobs have a changeover between them; --column family=NAME groups them."
        return () if "family" in headers else (note,)
    likeliest = JOBS.likeliest("family", free_headers(table, headers))
    found = reading.columns.get("family", next(iter(likeliest), None))
    return (f"A change of {found} takes no time; --changeovers gives it some.",) if found else ()


def _times(
    table: Table,
    columns: dict[str, Column],
    work: Work,
    mark: Mark | None,
    reading: Reading,
    cells: ShopCells,
    now: datetime,
) -> tuple[TimeColumns, Times]:
    """The columns of times, and their values."""
    own = [role for role in ("due", "release", "started") if role in columns]
    moments: dict[str, Column] = {role: columns[role].optional() for role in own}
    if "started" in moments:
        moments["started"] = without_zero_dates(moments["started"])
    if "pinned" in columns:
        moments["pinned"] = _pin_parts(_without_flags(columns["pinned"], columns["due"]))[0]
    zone = zone_of_types(table, [columns[role] for role in own])
    marks = work.marks | ({"changeover": cells.changeovers.mark} if cells.changeovers else {})
    columns_of_times = TimeColumns(moments, work.lengths | cells.lengths, mark, zone, marks)
    return times_with_options(columns_of_times, cells.moments, reading, now)


def zone_of_types(table: Table, columns: Sequence[Column]) -> str | None:
    """The first zone that the source's own types give these columns."""
    kinds = (table.cells.schema.get(column.name) for column in columns)
    return next(filter(None, (getattr(kind, "time_zone", None) for kind in kinds)), None)


def times_with_options(
    columns: TimeColumns, beside: dict[str, Column], reading: Reading, now: datetime
) -> tuple[TimeColumns, Times]:
    """The columns with the options' moments and those `beside` the table, and their values.

    Only the values show in which zone it is today.
    """

    def read(today: date) -> tuple[TimeColumns, Times]:
        every = {**columns.moments, **option_moments(reading, today), **beside}
        given = replace(columns, moments=every)
        return given, read_times(given, reading, now)

    given, times = read(here := now.astimezone().date())
    if _days_ahead(reading) is None or not isinstance(times.clock, DateClock):
        return given, times
    there = times.clock.axis(pl.Series([times.origin - 1]))[0].date()
    return (given, times) if there == here else read(there)


def _days_ahead(reading: Reading) -> int | None:
    return _DAYS_AHEAD.get(str(reading.start).strip().lower())


def option_moments(reading: Reading, today: date) -> dict[str, Column]:
    """The columns of moments that the start and the pins add."""
    moments = {}
    if (days := _days_ahead(reading)) is not None:
        moments["start"] = Column.of_option("--start", [today + timedelta(days)])
    elif reading.start is not None:  # An empty cell is filled with the present.
        start = "" if reading.start == "now" else reading.start
        moments["start"] = Column.of_option("--start", [start])
    if reading.pins:
        moments["pins"] = _pin_parts(Column.of_option("--pin", list(reading.pins.values())))[0]
    return moments


def releases_of(times: Times, size: int) -> tuple[pl.Series, int | None, tuple[str, ...]]:
    """The releases, and the moment before which nothing is planned if there is one.

    That is `--start`; or the present, unless the table lies wholly in the past and has a release.
    """
    release = times.ticks.get("release", pl.repeat(None, size, dtype=pl.Int64, eager=True))
    if "start" in times.ticks:
        start = times.ticks["start"].fill_null(times.origin)[0]
        return release.fill_null(start).clip(lower_bound=start), start, ()
    if not (size and isinstance(times.clock, DateClock)):
        return release.fill_null(times.origin), None, ()
    now, due, first = times.origin, times.ticks["due"], release.drop_nulls().bottom_k(1)
    if due.count() and (due <= now).all() and (first < now).any():
        note = "Every due date has passed, so this is a replay from {}; --start now plans ahead."
        return release.fill_null(first[0]), None, (note.format(times.clock.text(first)[0]),)
    if (release.fill_null(now) > now).all():
        return release, None, ()
    note = (
        f"The plan starts now, {times.clock.text(pl.Series([now]))[0]}; --start sets another time."
    )
    return release.fill_null(now).clip(lower_bound=now), now, (note,)


def _start(
    times: Times, release: pl.Series, start: int | None, shop: Shop
) -> tuple[int, Shop, tuple[str, ...]]:
    """The plan's start, and the shop with a time from which each first set-up may run."""
    dated, free, set_up = isinstance(times.clock, DateClock), pl.col("free"), pl.col("family") >= 0
    notes: tuple[str, ...] = ()
    if start is not None:
        free = free.clip(lower_bound=start)
    else:
        start = int(
            release.to_numpy().min(initial=MAX_TIME if dated and len(release) else times.origin)
        )
        if dated and len(shop.states.filter(set_up, free.is_null())):
            first = times.clock.text(pl.Series([start]))[0]
            notes = (f"Set-ups can start from {first}; --start sets another time.",)
    ready = pl.when(set_up).then(free.fill_null(start)).otherwise("free")
    return start, shop._replace(states=shop.states.with_columns(ready=ready)), notes


def weights_of(
    table: Table, column: Column | None, mark: Mark | None, reading: Reading
) -> tuple[pl.Series | pl.Expr, Scale, tuple[str, ...]]:
    """The rows' weights in ticks, null where none is given, their scale, and any note."""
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


def _pins(times: Times, names: pl.Series, known: pl.Series, reading: Reading) -> pl.Series:
    pin = times.ticks.get("pinned", pl.repeat(None, len(names), dtype=pl.Int64, eager=True))
    if reading.pins:
        pinned = find_names(known, list(reading.pins))
        pin = names.replace_strict(pinned, times.ticks["pins"], default=pin)
    return pin


def _pin_machines(
    column: Column | None, names: pl.Series, known: pl.Series, reading: Reading, machines: Machines
) -> pl.Series | pl.Expr:
    where = _ANYWHERE if column is None else pl.lit(machines.listed(_pin_parts(column)[1]))
    if reading.pins:
        given = machines.listed(_pin_parts(Column.of_option("--pin", [*reading.pins.values()]))[1])
        pinned = find_names(known, list(reading.pins))
        position = names.replace_strict(pinned, range(len(pinned)), default=None)
        where = pl.when(position.is_null()).then(where).otherwise(given.gather(position))
    return where


def _without_flags(pins: Column, due: Column) -> Column:
    """The pins without those that say no. Among times that are numbers, 0 and 1 are times too."""
    pins, said = pins.optional(), yes_or_no(pins)
    digit = pins.text.str.contains(r"^\d")
    only_flags = said.count() == pins.text.count()
    is_yes_or_no = only_flags and (not said.has_nulls() or not digit.all())
    if not (is_yes_or_no or due.text.str.contains(LIKE_A_DATE).any()):
        said = said.set(digit, None)
    pins.refuse(
        said,
        "a pin is the time at which the job starts; write that here, or name the column that has "
        "it with --column pinned=NAME, or free the jobs with --column pinned=",
    )
    return replace(pins, text=pins.text.set(said.is_not_null(), None))


def _pin_parts(pins: Column) -> tuple[Column, Column]:
    """The time and the machine of each pin, which is written TIME or TIME@MACHINE."""
    time, machine = pins.text.str.splitn("@", 2).struct.unnest()
    pins.refuse(time == "", "a pin needs a time, as in 08:00@L2")
    return (
        replace(pins, text=time.str.strip_chars().alias("text")),
        replace(pins, name=f"the machine of {pins.name}", text=machine.alias("text")),
    )
