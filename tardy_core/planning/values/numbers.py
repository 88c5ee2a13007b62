"""Reads exact decimals, and scales them to the integers that the solver takes.

An *amount* is a frame of `value`, a 128-bit count of 10^-18, and `noisy`, which marks a number with
so many digits that it is a float's rendering of a simpler one, such as 0.30000000000000004.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import polars as pl

from tardy_core.planning.reading import Mark
from tardy_core.planning.tables.table import Column, Table

PLACES = 18
ONE = 10**PLACES

VALUE, NOISY = pl.col("value"), pl.col("noisy")
_TEXT = pl.col("text")

_EITHER = r"^[-+−]?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER = r"^[-+]?(?:\d*{decimals}(?:[eE][-+]?\d+)?|[1-9]\d{{0,2}}{groups}{decimals})$"
_WRITTEN: dict[Mark, str] = {
    "point": _NUMBER.format(groups=r"(?:,\d\d)*(?:[, '’]\d{3})+", decimals=r"(?:\.\d*)?"),
    "comma": _NUMBER.format(groups=r"(?:[. '’]\d{3})+", decimals=r"(?:,\d*)?"),
}
_TOLERANCE = pl.when(NOISY).then(VALUE.abs() // (2 * 10**15) + 5 * 10**8).otherwise(0)
"""How far a noisy amount may lie from the fraction that it is taken for: a float's rounding."""
_CLOCK_FRACTIONS = 3**3 * 7
"""With powers of ten, this divides a week into seconds, and so any unit of time into any other."""
_NOISY_PLACES = 12
"""An amount that no scale holds exactly is rounded to at most so many decimals."""
_MOST_SIMPLE_TICKS = 10**8
"""A fraction with a larger denominator than this does not count as simple."""


def nearest(step: int, value: pl.Expr = VALUE) -> pl.Expr:
    """An amount's value, rounded to a multiple of `step`."""
    return (value + step // 2) // step * step


def decimal_mark(columns: Sequence[Column], table: Table) -> Mark | None:
    """The mark that the columns' other numbers, or else the format, show for "1.250" to have."""
    text = pl.concat([column.text for column in columns])
    if not text.str.contains(r"[.,]\d{3}(?:\D|$)").any():
        return None
    numbers = text.str.extract(r"^[^\d:/]*?(\d[\d.,]*(?:e0)?)[^\d:/]*$").drop_nulls()
    point, comma = (numbers.str.contains(pattern) for pattern in _WRITTEN.values())
    shown: dict[Mark, bool] = {"point": (point & ~comma).any(), "comma": (comma & ~point).any()}
    if marks := [mark for mark in shown if shown[mark]]:
        return marks[0] if len(marks) == 1 else None
    if table.separator == ",":
        return "point"
    other = "." if table.usual_mark == "comma" else ","
    return None if numbers.str.contains(other, literal=True).any() else table.usual_mark


def read_decimals(column: Column, mark: Mark | None) -> pl.DataFrame:
    """The column's amounts, null where a cell is not a number."""
    if mark is None:
        column.refuse(
            column.text.str.contains(_EITHER),
            "that could be decimals or thousands; say which mark is the decimal one, "
            "with --decimal point or --decimal comma",
        )
    amounts = column.by_distinct(lambda cells: _amounts(cells, mark or "point"))
    column.refuse(amounts["vanished"], f"a number can have at most {PLACES} decimals")
    return amounts.drop("vanished")


def _amounts(cells: pl.Series, mark: Mark) -> pl.DataFrame:
    """Each cell's amount, and whether it has `vanished` below the last decimal that is kept.

    It is noisy with 14 or more digits that reach the tenth decimal, or with 16 or 17, as a float is
    printed, that reach the seventh.
    """
    text = cells.str.replace("−", "-", literal=True).to_frame("text")
    if text["text"].str.contains(r"[^-\d]").any():
        text = text.select(text=_plain(mark))
    digits = pl.col("digits")
    noisy = ((digits >= 14) & (VALUE % 10**9 != 0)) | (
        digits.is_between(16, 17) & (VALUE % 10**12 != 0)
    )
    return text.select(
        value=_TEXT.cast(pl.Decimal(38, PLACES), strict=False).to_physical(),
        digits=_TEXT.str.replace_all(r"^[-+0.]+|\.|[eE].*", "").str.len_bytes(),
    ).select(VALUE, noisy=noisy.fill_null(False), vanished=(VALUE == 0) & digits.is_between(1, 13))


def _plain(mark: Mark) -> pl.Expr:
    """The text with a decimal point and no grouping; `mark` decides where both marks would do."""
    as_written = {
        "point": _TEXT.str.replace_all("[, '’]", ""),
        "comma": _TEXT.str.replace_all("[. '’]", "").str.replace(",", ".", literal=True),
    }
    marks = sorted(_WRITTEN, key=lambda other: other != mark)
    return pl.coalesce(pl.when(_TEXT.str.contains(_WRITTEN[m])).then(as_written[m]) for m in marks)


@dataclass(frozen=True)
class Scale:
    """How many ticks, the solver's integers, make one unit."""

    ticks: Fraction
    fits: bool = True
    """False if some noisy amounts are near no simple fraction, and have to be rounded."""

    @classmethod
    def of(cls, amounts: Sequence[pl.DataFrame], limit: int) -> "Scale":
        """The coarsest scale that holds the amounts; noise never takes their sum past `limit`."""
        every = pl.concat(amounts).drop_nulls()
        fractions = every.filter(~NOISY).select((VALUE % ONE).unique()).to_series()
        places = next(p for p in range(PLACES + 1) if _divides(10 ** (PLACES - p), fractions))
        noisy = every.filter(NOISY)
        if noisy.is_empty():
            return cls(Fraction(10**places))
        room = limit / every.select(VALUE.abs().cast(pl.Float64).sum() / ONE + 1).item()
        powers = [10**p for p in range(places, _NOISY_PLACES + 1) if 10**p <= room] or [10**places]
        simple = [power * m for power in powers for m in (1, _CLOCK_FRACTIONS)]
        for ticks in sorted(ticks for ticks in simple if ticks <= min(room, _MOST_SIMPLE_TICKS)):
            miss = (VALUE % ONE * ticks + ONE // 2) % ONE - ONE // 2
            if noisy.select((miss.abs() <= _TOLERANCE * ticks).all()).item():
                return cls(Fraction(ticks))
        return cls(Fraction(powers[-1]), fits=False)

    def to_ticks(self, amounts: pl.DataFrame, column: Column, *, up: bool = False) -> pl.Series:
        """The amounts in ticks. What does not fit is rounded down, or `up`."""
        ticks, rounding = int(self.ticks), ONE // 2 if self.fits else (ONE - 1) * up
        exact = VALUE // ONE * ticks + (VALUE % ONE * ticks + rounding) // ONE
        counted = amounts.select(exact.cast(pl.Int64, strict=False)).to_series()
        column.refuse(
            counted.is_null() & amounts["value"].is_not_null(),
            f"in steps of 1/{ticks}, which the table needs, that is past 2^63; "
            "use fewer decimals or smaller numbers",
        )
        return counted

    def to_numbers(self, ticks: pl.Series) -> pl.Series:
        """Ticks in the user's unit: integers if they can be, or else decimals."""
        per, step = self.ticks.as_integer_ratio()
        if per == 1:
            return ticks * step
        places = next((p for p in range(PLACES + 1) if 10**p % per == 0), _NOISY_PLACES)
        count = pl.lit(ticks).cast(pl.Int128) * step
        digits = (count * (2 * 10**places) + per) // (2 * per)
        return pl.select(digits.cast(pl.Decimal(38, places)) / 10**places).to_series()

    def to_number(self, ticks: int) -> Decimal:
        """One count of ticks in the user's unit, without trailing zeros."""
        return Decimal(number_text(self.to_numbers(pl.Series([ticks], dtype=pl.Int64)))[0])


def number_text(numbers: pl.Series) -> pl.Series:
    """Integers or decimals as text, without trailing zeros."""
    text = numbers.cast(pl.String)
    return text.str.replace(r"\.?0+$", "") if getattr(numbers.dtype, "scale", 0) else text


def _divides(step: int, values: pl.Series) -> bool:
    return bool((values.cast(pl.Int64) % step == 0).all())
