"""Reads lengths of time: 90, 1.5, 1:30, 1h30m, 45 min, PT1H30M or "2 days 03:00:00"."""

from dataclasses import dataclass, replace
from fractions import Fraction

import polars as pl

from tardy_core.planning.reading import Mark
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.numbers import NOISY, ONE, VALUE, nearest, read_decimals
from tardy_core.planning.values.units import DAY, HOUR, MINUTE, NAMES, SECOND, WEEK, counts_minutes

_AMOUNT = r"[.,]?\d(?:[\d.,'’]| \d{3})*(?:e[-+]?\d+)?"
_SPELLED = "".join(
    rf"(?:({_AMOUNT}) ?(?:{names.replace(' ', '|')})\.?(?:,? (?:and )?)?)?"
    for names in NAMES.values()
)
_ON_A_CLOCK = r"(?:(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?(?:h|hrs?|hours|std)\.?)?)?"
_SHORTHANDS = {
    r"^p((?:[\d.]+[wd])*)(?:t|$)": "$1",  # ISO 8601
    r"^(\d+ ?h ?[0-5]\d)$": "${1}m",
    r"^\+?(\d+)[-.:]((?:[01]?\d|2[0-3]):\d\d:\d)": "${1}d$2",  # .NET's 1.02:00:00
    r"^\+?(\d+) ((?:[01]?\d|2[0-3]):\d\d)": "${1}d$2",  # SQL's 1 02:00:00
}
"""Ways to leave units out, and how they are put in."""
_MINUTES_AND_SECONDS = {r"^(\d+):([0-5]\d(?:[.,]\d+)?)$": "${1}m${2}s"}
_TERM_UNITS = (*NAMES, HOUR, MINUTE, SECOND)
MAX_SECONDS = 10**12
"""A length of time, or all the work together, is refused past this: about 30,000 years."""
_EXACT_PLACES = 4
"""Minutes or longer units with more decimals than this are rounded to the second."""


@dataclass(frozen=True)
class Lengths:
    """Each cell is `bare`, an amount whose unit comes from elsewhere, or `spelled`, in seconds."""

    column: Column
    bare: pl.DataFrame
    spelled: pl.DataFrame
    in_days: pl.Series
    """Which cells are spelled with days or weeks."""

    @property
    def any_spelled(self) -> bool:
        """Whether any cell names its own unit."""
        return self.spelled["value"].is_not_null().any()

    def seconds(self, unit: Fraction | None) -> pl.DataFrame:
        """Every duration in seconds, the bare ones taken to be in `unit`."""
        if unit is None:
            in_header = 'put the unit in the header, as in "Duration (h)"'
            own = in_header if self.column.source else "write it, as in 8h"
            self.column.refuse(
                self.bare.select(VALUE != 0).to_series(),
                f"its unit is not known; {own}, or give --unit h, min or s",
            )
        bare = in_seconds(self.bare, unit or SECOND, self.column)
        return bare.select(VALUE.fill_null(self.spelled["value"]), NOISY | self.spelled["noisy"])


def read_durations(column: Column, mark: Mark | None) -> Lengths:
    """Lengths that are neither missing nor negative."""
    column.refuse(column.text.is_null(), "every row needs one")
    column.refuse(column.text.str.contains(r"^[-−].*[1-9]"), "a duration cannot be negative")
    return read_lengths(column, mark)


def read_lengths(column: Column, mark: Mark | None) -> Lengths:
    """Read every cell that is not empty, or refuse the first that is no length of time."""
    bare = read_decimals(column, mark)
    spelled = bare.clear(bare.height).with_columns(noisy=False)
    in_days = spelled["noisy"]
    if bare["value"].null_count() > column.text.null_count():
        for unit, text in _terms(column):
            term = in_seconds(read_decimals(replace(column, text=text), mark), unit, column)
            column.refuse(text.is_not_null() & term["value"].is_null(), "that is not a number")
            total = pl.coalesce(VALUE + term["value"], VALUE, term["value"])
            spelled = spelled.select(total, NOISY | term["noisy"])
            if unit in (DAY, WEEK):
                in_days |= text.str.contains("[1-9]").fill_null(False)
    column.refuse(
        column.text.is_not_null() & bare["value"].is_null() & spelled["value"].is_null(),
        "write a number or a length of time, such as 90, 1.5, 1:30, 1h30m or 45 min",
    )
    return Lengths(column, bare, spelled, in_days)


def in_seconds(amounts: pl.DataFrame, unit: Fraction, column: Column) -> pl.DataFrame:
    """Amounts of a unit in seconds. 0.33333 hours are a spreadsheet's way to say 20 minutes."""
    size = amounts["value"].cast(pl.Float64).abs() * (float(unit) / ONE)
    column.refuse(size > MAX_SECONDS, "that is more than 30,000 years")
    seconds = VALUE * unit.numerator // unit.denominator
    if unit < MINUTE:
        return amounts.select(seconds, NOISY)
    many_places = VALUE % (ONE // 10**_EXACT_PLACES) != 0
    whole = nearest(ONE, seconds)
    return amounts.select(value=pl.when(many_places).then(whole).otherwise(seconds), noisy=False)


def _terms(column: Column) -> list[tuple[Fraction, pl.Series]]:
    """For each unit that some cell uses, how much of it each cell has."""
    text = column.text.str.to_lowercase()
    regular = distinct = text.unique().drop_nulls()
    shorthands = _SHORTHANDS | (_MINUTES_AND_SECONDS if counts_minutes(column.name) else {})
    for pattern, spelled in shorthands.items():
        regular = regular.str.replace(pattern, spelled)
    groups = regular.str.extract_groups(f"^{_SPELLED}{_ON_A_CLOCK}$").struct.unnest()
    return [
        (unit, text.replace_strict(distinct, term, default=None))
        for unit, term in zip(_TERM_UNITS, groups, strict=True)
        if term.is_not_null().any()
    ]
