"""Reads dates and times of day, as they are written around the world."""

from collections.abc import Mapping, Sequence
from datetime import date
from fractions import Fraction

import polars as pl

from tardy_core.planning.reading import Dates, Mark
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.numbers import ONE, VALUE, read_decimals
from tardy_core.planning.values.units import DAY, SECOND, words
from tardy_core.planning.values.zones import HOURS_AHEAD, with_offsets

_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|mo|di|mi|do|fr|sa|so)\.?,? "
_MOMENT = (
    r"^(?<day>.*?)(?:(?:^|t|,? | at | - )"
    r"(?<hour>\d\d?)(?::(?<minute>[0-5]\d)(?::(?<second>[0-5]\d)(?:[.,](?<fraction>\d{1,9}))?)?"
    r" ?(?<half>[ap]\.?m\.?)?| ?(?<whole_half>[ap]\.?m\.?))(?: ?uhr| ?h)?"
    rf" ?(?<short>{'|'.join(HOURS_AHEAD)})?"
    r"(?: ?(?<sign>[-+])(?<ahead>[01]?\d)(?::?(?<ahead_minutes>[0-5]\d))?)?"
    r"(?:[ \[](?<zone>[a-z]+/[-+\w/]+)\]?)?)?$"
)
_TIME_OF_DAY = r"(?i)^\d\d?(?:(?::\d\d){1,2}(?: ?uhr)?|(?::\d\d){0,2} ?[ap]\.?m\.?)$"
_MONTHS = {
    **{"januar": "jan", "februar": "feb", "märz": "mar", "mär": "mar", "mrz": "mar", "mai": "may"},
    **{"juni": "jun", "juli": "jul", "sept": "sep", "oktober": "oct", "okt": "oct"},
    **{"dezember": "dec", "dez": "dec"},
}
_IN_DIGITS = r"^\d\d?[-/. ]+\d\d?[-/. ]+(?:\d\d|\d{4})$"
_FORMATS = {
    r"^\d{8}$": "%Y%m%d",
    r"^\d{4} \d+ \d+$": "%Y %m %d",
    r"^\d{4} [a-z]+ \d+$": "%Y %B %d",
    r"^\d+ [a-z]+ \d{4}$": "%d %B %Y",
    r"^\d+ [a-z]+ \d\d$": "%d %B %y",
    r"^[a-z]+ \d+ \d{4}$": "%B %d %Y",
    r"^[a-z]+ \d+ \d\d$": "%B %d %y",
}
_ORDERS: dict[Dates, str] = {"day-first": "%d %m", "month-first": "%m %d"}
_DAY = pl.col("day")
_ENDS = ("due", "down_end")
"""A bare date in these columns stands for the end of its day."""

LIKE_A_DATE = (
    r"(?i)\d[-/.] ?\d\d?[-/.] ?\d|^\d+/\d+|\d ?[ap]m\b|\dt\d|年"
    r"|\b(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz]).*\d\d"
)

CODES: tuple[Dates, ...] = ("serial", "yyyymmdd", "epoch", "jd", "mjd")
"""The ways in which numbers stand for dates."""
_JULIAN: tuple[Dates, ...] = ("jd", "mjd")
_DAY_COUNTS: dict[Dates, tuple[float, int, int]] = {
    "serial": (25_569, 10_000, 3_000_000),
    "jd": (2_440_587.5, 2_400_000, 5_400_000),
    "mjd": (40_587, 30_000, 2_000_000),
}
"""For codes that count days: the count at the start of 1970, and the least and greatest taken."""
_CODE_RANGES: list[tuple[Dates, Fraction, float, float]] = [
    ("serial", DAY, 40_000, 60_000),
    ("yyyymmdd", DAY, 20_000_101, 20_991_231),
    ("jd", DAY, 2_455_000, 2_475_000),
    *(("epoch", SECOND / 1000**k, 1e9 * 1000**k, 4e9 * 1000**k) for k in range(4)),
]
"""For each code and unit, the least and the greatest number that is guessed to be a date."""


def code_of(text: pl.Series) -> tuple[Dates, Fraction] | None:
    """The code, and its unit, in which all these numbers would be dates of these decades."""
    numbers = text.drop_nulls().str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    for code, unit, low, high in _CODE_RANGES if len(numbers) else ():
        if low <= numbers.min() and numbers.max() <= high:
            return code, unit
    return None


def code_in(header: str) -> Dates | None:
    """The code that a header such as "Due (MJD)" names."""
    return next((code for code in _JULIAN if code in words(header)), None)


def read_moments(
    columns: Mapping[str, Column], mark: Mark | None, style: Dates | None, today: date
) -> tuple[dict[str, pl.DataFrame], tuple[str, ...]]:
    """Each cell's `wall` time in seconds, `nanosecond`, UTC `offset`, `zone` and `timed` flag.

    If no due date or release has a date, times of day fall on the day of "start", or else `today`.
    Due dates that are all at midnight, with no offset, are bare dates.
    `style` is what `--dates` says. The notes for the user follow the columns.
    """
    split = {key: column.by_distinct(_split) for key, column in columns.items()}
    if style not in _ORDERS:
        key = "due" if columns["due"].text.count() or "release" not in columns else "release"
        _check_year_is_last(columns[key], split[key]["day"], today)
    order = style if style in _ORDERS else _day_order(list(columns.values()), list(split.values()))
    day: date | None = None
    notes: tuple[str, ...] = ()
    own = pl.concat([split[key]["day"] for key in ("due", "release") if key in split]).drop_nulls()
    if set(own.unique().head(2)) == {""}:
        start = _with_dates(split["start"], order, None)["day"][0] if "start" in split else None
        day = start or today
        notes = (f"Times of day were taken to be on {day}; --start sets the day.",)
    named = (code_in(column.name) for column in columns.values())
    usual: Dates = style if style in CODES else next(filter(None, named), "serial")
    moments = {}
    for key, column in columns.items():
        code = code_in(column.name) or usual
        read = _with_numbers(column, _with_dates(split[key], order, day), mark, code)
        if key == "due" and not (day or code in _JULIAN) and _all_midnight(read, split[key]):
            read = read.with_columns(second=pl.lit(None, pl.Int64))
            notes += (
                f"{column.name} has only midnights, so jobs are due by the end of those days; "
                "for midnight itself, write 24:00 on the day before.",
            )
        timed = pl.col("second").is_not_null()
        wall = _DAY.cast(pl.Int64) * 86_400 + pl.col("second").fill_null(
            ~timed * 86_400 * (key in _ENDS)
        )
        read = read.select("nanosecond", "offset", "zone", wall=wall, timed=timed)
        moments[key] = with_offsets(column, read)
    return moments, notes


def _with_numbers(
    column: Column, read: pl.DataFrame, mark: Mark | None, code: Dates
) -> pl.DataFrame:
    """The moments, with the cells that are no dates read as numbers in this code, or refused."""
    if read["day"].null_count() == column.text.null_count():
        return read
    coded = _decode(read_decimals(column, mark), code)
    read = pl.select(
        pl.when(read["day"].is_null()).then(coded[name]).otherwise(read[name]).alias(name)
        for name in read.columns
    )
    column.refuse(
        read["day"].is_null() & column.text.is_not_null(),
        "8 March 2027 begins at JD 2461472.5, or MJD 61472; for plain numbers, give --dates none"
        if code in _JULIAN
        else "other times are dates, so write one such as 2027-03-15 or 2027-03-15 08:30",
    )
    return read


def _all_midnight(read: pl.DataFrame, written: pl.DataFrame) -> bool:
    """Whether there are times of day, and all are 00:00 with no offset, as programs write dates."""
    since_midnight = (read["second"] + read["nanosecond"]).drop_nulls()
    return len(since_midnight) > 0 and (since_midnight == 0).all() and not written["offset"].count()


def seconds_of_day(column: Column) -> pl.Series | None:
    """Each cell's time of day, if that is all that the column holds."""
    if not column.text.str.contains(_TIME_OF_DAY).all():
        return None
    seconds = column.by_distinct(_split)["second"]
    return seconds if seconds.count() == column.text.count() and (seconds <= 86_400).all() else None


def _split(cells: pl.Series) -> pl.DataFrame:
    """Each cell's `day` as text, `second` of the day, `nanosecond`, UTC `offset` and `zone`."""
    text = cells.str.to_lowercase().str.replace(_WEEKDAY, "")
    text = text.str.replace(r"^(\d{8})t(\d\d)(\d\d)(\d\d)", "$1 $2:$3:$4")
    fields = text.str.extract_groups(_MOMENT).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    half = pl.coalesce("half", "whole_half")
    on_a_dial = number("hour") % 12 + 12 * half.str.starts_with("p")
    hour = pl.coalesce(pl.when(number("hour") <= 12).then(on_a_dial), number("hour"))
    ahead = number("ahead") * 3600 + number("ahead_minutes").fill_null(0) * 60
    return fields.select(
        _DAY,
        second=hour * 3600 + number("minute").fill_null(0) * 60 + number("second").fill_null(0),
        nanosecond=pl.col("fraction").str.pad_end(9, "0").cast(pl.Int64, strict=False).fill_null(0),
        offset=pl.coalesce(
            pl.when(pl.col("sign") == "-").then(-ahead).otherwise(ahead),
            pl.col("short").replace_strict(HOURS_AHEAD, return_dtype=pl.Int64) * 3600,
        ),
        zone="zone",
    )


def _check_year_is_last(column: Column, days: pl.Series, today: date) -> None:
    """Refuse dates like 27-03-15 if they all lie nearer the present with the year first."""
    ends = days.str.extract_groups(r"^(\d\d)[-/.](?:0\d|1[0-2])[-/.]([0-2]\d|3[01])$").struct
    first, last = ((end.cast(pl.Int64) - today.year % 100).abs() for end in ends.unnest())
    if (first < last).all() and first.count() == days.count():
        column.refuse(
            first < last,
            "the year could be first; write it in full, or if it is last, give --dates day-first "
            "or --dates month-first",
        )


def _day_order(columns: Sequence[Column], moments: Sequence[pl.DataFrame]) -> Dates:
    """Whether day or month comes first, as the dates themselves show. With dots it is the day."""
    days = pl.concat([each["day"] for each in moments]).drop_nulls().unique()
    days = days.filter(days.str.contains(_IN_DIGITS))
    first, second = (_dates(days, order) for order in _ORDERS)
    if first.count() != second.count():
        return "day-first" if first.count() > second.count() else "month-first"
    doubtful = days.filter((first != second) & ~days.str.contains(r"\..*\."))
    for column, each in zip(columns, moments, strict=True):
        column.refuse(
            each["day"].is_in(doubtful.implode()),
            "day and month cannot be told apart; give --dates day-first or --dates month-first",
        )
    return "day-first"


def _with_dates(moments: pl.DataFrame, order: Dates, today: date | None) -> pl.DataFrame:
    """The moments with each `day` read, or null. A time with no date falls `today`."""
    days = moments["day"].drop_nulls().unique()
    read = _DAY.replace_strict(days, _dates(days, order), default=None, return_dtype=pl.Date)
    dated = pl.when(pl.col("second").fill_null(0) <= 86_400).then(read)
    return moments.with_columns(
        day=pl.when(_DAY == "").then(pl.lit(today, pl.Date)).otherwise(dated)
    )


def _decode(amounts: pl.DataFrame, code: Dates) -> pl.DataFrame:
    """Numbers that stand for dates, as `_with_dates` would give them."""
    nanoseconds = VALUE // 10**9
    if code == "epoch":
        size = VALUE.cast(pl.Float64) / ONE
        thousands = (size.log10() // 3 - 3).clip(0, 3).fill_nan(0).cast(pl.Int64)  # 1 for ms.
        nanoseconds = nanoseconds // pl.lit(1000, pl.Int64).pow(thousands)
    elif code in _DAY_COUNTS:  # To the nearest second.
        epoch, least, greatest = _DAY_COUNTS[code]
        days = pl.when(VALUE.is_between(least * ONE, greatest * ONE)).then(VALUE)
        nanoseconds = ((days * 86_400 + ONE // 2) // ONE - int(epoch * 86_400)) * 10**9
    else:
        day = (VALUE // ONE).cast(pl.String).str.to_date("%Y%m%d", strict=False)
        nanoseconds = day.cast(pl.Int32).cast(pl.Int128) * (86_400 * 10**9)
    seconds = (nanoseconds // 10**9).cast(pl.Int64, strict=False)
    in_utc = code in ("epoch", *_JULIAN)
    return amounts.select(
        day=(seconds // 86_400).cast(pl.Int32, strict=False).cast(pl.Date),
        second=pl.when((seconds % 86_400 != 0) | in_utc).then(seconds % 86_400),
        nanosecond=(nanoseconds % 10**9).cast(pl.Int64),
        offset=pl.lit(0 if in_utc else None, pl.Int64),
        zone=pl.lit(None, pl.String),
    )


def _dates(days: pl.Series, order: Dates) -> pl.Series:
    if days.str.contains(r"^\d{4}-\d\d-\d\d$").all():
        return days.str.to_date("%Y-%m-%d", strict=False)
    plain = days.str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1")
    plain = plain.str.replace_all(r"[-/.,年月日\s]+", " ").str.strip_chars()
    month = plain.str.extract(r"(\p{L}+)").replace(_MONTHS).fill_null("")
    text = pl.lit(plain).str.replace(r"\p{L}+", pl.lit(month))
    formats = _FORMATS | {
        r"^\d\d? \d+ \d{4}$": f"{_ORDERS[order]} %Y",
        r"^\d\d? \d+ \d\d$": f"{_ORDERS[order]} %y",
    }
    readings = (
        pl.when(text.str.contains(shape)).then(text.str.to_date(layout, strict=False))
        for shape, layout in formats.items()
    )
    return pl.select(pl.coalesce(readings)).to_series()
