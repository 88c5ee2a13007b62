"""Works out how long each job takes: quantity × time a piece + set-up, in each row's own unit.

The sums are exact, and are handed on as text, to be read with the table's other times.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from operator import add

import polars as pl

from tardy_core.planning.reading import Mark, Reading
from tardy_core.planning.tables.headers import PER_PIECE
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.durations import MAX_SECONDS, Lengths, read_durations
from tardy_core.planning.values.numbers import ONE, PLACES, VALUE, nearest, read_decimals
from tardy_core.planning.values.times import Times
from tardy_core.planning.values.units import DAY, NAMES, unit_in, unit_named, unit_of_option

WORK = (
    *("duration", "per_piece", "setup", "remaining", "spent"),
    *("quantity", "quantity_done", "quantity_left", "base_quantity"),
)
"""The roles whose numbers go into a job's time."""

_STEPS = 10**6
"""A quantity is counted in so many steps a piece."""


@dataclass(frozen=True)
class Work:
    """The `lengths` "duration", "remaining" and "spent", with 0 where a cell gives none."""

    lengths: dict[str, Column]
    marks: dict[str, Mark | None]
    has_duration: pl.Series
    has_remaining: pl.Series
    notes: tuple[str, ...]

    def duration(self, times: Times) -> pl.Series:
        """Each job's duration in ticks; one that has none takes the time that remains."""
        ticks = times.ticks["duration"]
        return ticks.zip_with(self.has_duration, times.ticks.get("remaining", ticks))

    def remaining(self, times: Times) -> pl.Expr:
        """The ticks of work that each job has left, or null; also if it has taken all its time."""
        ticks = times.ticks.get("remaining", pl.lit(None, pl.Int64))
        spent, whole = times.ticks.get("spent", pl.lit(0)), self.duration(times)
        return (
            pl.when(self.has_remaining)
            .then(ticks)
            .when(spent > 0, whole > spent)
            .then(whole - spent)
        )


@dataclass(frozen=True)
class _Term:
    """A column of times, perhaps with each row's `units`, for `count` / `base` pieces."""

    time: Column
    units: Column | None = None
    count: pl.Series | None = None
    base: pl.Series | int = _STEPS


def read_work(columns: Mapping[str, Column], mark: Mark | None, reading: Reading) -> Work:
    """The columns of each job's duration and remaining time, from those that have a role in it."""
    time, units = columns.get("per_piece") or columns["duration"], columns.get("unit")
    stated = columns["remaining"].optional() if "remaining" in columns else None
    has_remaining = time.text.is_null() & False if stated is None else stated.text.is_not_null()
    has_duration = ~has_remaining | time.optional().text.is_not_null() if stated else ~has_remaining
    run = _in_units(_zero_unless(has_duration, time), units)
    terms: dict[str, list[_Term]] = {"duration": [run]}
    for role in (role for role in ("remaining", "spent") if role in columns):
        part = _zero_unless(columns[role].optional().text.is_not_null(), columns[role])
        inherited = replace(part, name=_with_unit(part.name, unit_in(time.name)))
        terms[role] = [_Term(part) if unit_in(part.name) else _in_units(inherited, units)]
    if "per_piece" in columns:
        quantity, left, base = _quantities(columns, has_duration, mark)
        terms["duration"] = [replace(run, count=quantity, base=base)]
        begun = (left < quantity).fill_null(False) & ~has_remaining
        if begun.any():
            rest = replace(run, count=left.zip_with(begun, quantity * 0), base=base)
            terms["remaining"] = [*terms.get("remaining", []), rest]
            has_remaining |= begun
    if "setup" in columns:
        setup = columns["setup"].optional()
        setup_units = columns.get("setup_unit") or (None if unit_in(setup.name) else units)
        terms["duration"].append(
            _in_units(_zero_unless(setup.text.is_not_null(), setup), setup_units)
        )
    plain = {name: each[0].time for name, each in terms.items() if _is_plain(each)}
    sums = {name: _sum(each, mark, reading) for name, each in terms.items() if name not in plain}
    marks: dict[str, Mark | None] = dict.fromkeys(sums, "point")
    notes = _notes(columns) if len(time.text) else ()
    return Work(plain | sums, marks, has_duration, has_remaining, notes)


def unit_of_cell(cell: str) -> Fraction | None:
    """The unit of time that a cell such as MIN, Std. or Hour(s) names."""
    name = cell.removesuffix("(s)").lower()
    return unit_named(name) or (unit_named(name + "n") if len(name) > 1 else None)  # Stunde.


def _is_plain(terms: Sequence[_Term]) -> bool:
    return len(terms) == 1 and terms[0].units is None and terms[0].count is None


def _zero_unless(given: pl.Series, column: Column) -> Column:
    return column if given.all() else replace(column, text=column.text.set(~given, "0"))


def _with_unit(name: str, unit: Fraction | None) -> str:
    return f"{name} ({NAMES[unit].split()[0]})" if unit and not unit_in(name) else name


def _in_units(time: Column, units: Column | None) -> _Term:
    """The times with their units. One unit for all rows is as good as one in the header."""
    if units is None:
        return _Term(time)
    units, header = units.optional(), unit_in(time.name)
    units = replace(units, text=units.text.set(~time.text.str.contains("[1-9]"), None))
    meant = {cell: unit_of_cell(cell) for cell in units.text.drop_nulls().unique()}
    units.refuse(
        units.text.is_in([cell for cell, unit in meant.items() if unit is None]),
        f"the unit of {time.name} is one such as s, min or h; --column unit= ignores the column",
    )
    units.refuse(
        units.text.is_in([cell for cell, unit in meant.items() if header not in (None, unit)]),
        f"the header {time.name} names another unit; drop that, or give --column unit=",
    )
    unstated = units.text.is_null() & time.text.str.contains("[1-9]")
    if header or (len(set(meant.values())) <= 1 and not unstated.any()):
        return _Term(replace(time, name=_with_unit(time.name, next(iter(meant.values()), None))))
    return _Term(time, units)


def _quantities(
    columns: Mapping[str, Column], needed: pl.Series, mark: Mark | None
) -> tuple[pl.Series, pl.Series, pl.Series | int]:
    """In steps: each job's pieces, those that are left or null, and those that a time is for."""
    counts = {role: _count(column, mark) for role, column in columns.items() if "quantity" in role}
    role = "quantity" if "quantity" in counts else "quantity_left"
    columns[role].refuse(
        counts[role].is_null() & needed, f"{columns['per_piece'].name} needs one in every row"
    )
    quantity = counts[role].fill_null(0)
    done = counts.get("quantity_done", quantity * 0) if role == "quantity" else quantity * 0
    left = counts.get("quantity_left", (quantity - done).clip(0))
    per = PER_PIECE.search(columns["per_piece"].name)
    base = (int(per["base"] or 1) or 1 if per else 1) * _STEPS
    if "base_quantity" in counts:  # Business Central writes 0 for 1.
        return quantity, left, counts["base_quantity"].replace(0, base).fill_null(base)
    return quantity, left, base


def _count(column: Column, mark: Mark | None) -> pl.Series:
    """Quantities in steps. A cell may name what it counts, as in "500 pcs"."""
    column = column.optional()
    numbers = replace(column, text=column.text.str.replace(r"(\d) ?\p{L}[\p{L}.()]*$", "$1"))
    steps = read_decimals(numbers, mark).select(nearest(ONE // _STEPS) // (ONE // _STEPS))
    count = steps.to_series().cast(pl.Int64, strict=False)
    column.refuse(
        (count.is_null() & column.text.is_not_null()) | (count < 0),
        "a quantity is a number from 0 to 9,000,000,000,000",
    )
    return count


def _sum(terms: Sequence[_Term], mark: Mark | None, reading: Reading) -> Column:
    """The terms' sum: bare if all are bare numbers in one unit, and otherwise in seconds."""
    option, first = unit_of_option(reading.unit), terms[0].time
    lengths = [_multiplied(term, mark) for term in terms]
    units = {unit_in(term.time.name) or option for term in terms}
    if (
        len(units) == 1
        and not any(t.units for t in terms)
        and not any(e.any_spelled for e in lengths)
    ):
        total = reduce(add, (each.bare["value"] for each in lengths))
        return replace(first, name=f"{first.name} in all", text=_text(total))
    seconds = (_seconds(*each, reading) for each in zip(terms, lengths, strict=True))
    return replace(first, name="the duration", text=_text(reduce(add, seconds)) + "s")


def _multiplied(term: _Term, mark: Mark | None) -> Lengths:
    """The times for all the pieces. Nothing is rounded before it is multiplied."""
    lengths = read_durations(term.time, mark)
    if term.count is None:
        return lengths
    count, base = pl.lit(term.count), pl.lit(term.base).cast(pl.Int128)

    def times(amounts: pl.DataFrame) -> pl.DataFrame:
        size = amounts.select(VALUE.cast(pl.Float64) / ONE * count / _STEPS).to_series()
        term.time.refuse(size > MAX_SECONDS, "for the row's quantity that is too long to plan")
        return amounts.with_columns(VALUE * count.cast(pl.Int128) // base)

    return replace(lengths, bare=times(lengths.bare), spelled=times(lengths.spelled))


def _seconds(term: _Term, lengths: Lengths, reading: Reading) -> pl.Series:
    """A term in seconds, each row by its own unit, or else by the header's or the option's."""
    usual = unit_in(term.time.name) or unit_of_option(reading.unit)
    cells = term.units.text if term.units else term.time.text.clear(len(term.time.text))
    seconds, in_days = lengths.spelled["value"], lengths.in_days
    for cell in cells.unique().sort():
        unit = usual if cell is None else unit_of_cell(cell)
        bare = lengths.bare.with_columns(pl.when(cells.eq_missing(cell)).then(VALUE))
        seconds = seconds.fill_null(replace(lengths, bare=bare).seconds(unit)["value"])
        in_days = in_days | ((bare["value"] > 0) & bool(unit and unit >= DAY))
    term.time.refuse(
        in_days & bool(reading.calendar),
        "beside a calendar a day could be 24 hours or one shift; give hours",
    )
    return seconds


def _text(values: pl.Series) -> pl.Series:
    whole, part = ((pl.lit(values) // ONE), (pl.lit(values) % ONE))
    digits = whole.cast(pl.String) + "." + part.cast(pl.Int64).cast(pl.String).str.zfill(PLACES)
    return pl.select(text=digits.str.strip_chars_end("0").str.strip_suffix(".")).to_series()


def _notes(columns: Mapping[str, Column]) -> tuple[str, ...]:
    """How the duration is made up, if it is."""
    name = {role: column.name for role, column in columns.items()}
    if not {"per_piece", "setup"} & set(name):
        return ()
    run = name.get("duration", "")
    if "per_piece" in name:
        run = f"{name.get('quantity') or name['quantity_left']} × {name['per_piece']}"
        run += f" / {name['base_quantity']}" if "base_quantity" in name else ""
    return (f"A job takes {run}{' + ' + name['setup'] if 'setup' in name else ''}.",)
