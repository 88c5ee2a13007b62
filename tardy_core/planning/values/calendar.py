"""Reads working hours, and maps time on the clock exactly to time at work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import chain, product, takewhile
from typing import Self

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints, offsets_of
from tardy_core.errors import InputError
from tardy_core.planning.values.zones import Zone

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun"}
_MINUTES = 24 * 60
_MAX_DAYS = 4_000_000
"""Shifts are laid out for at most so many days: a little over 10,000 years."""
_SPARE_DAYS, _SPARE_WEEKS = 8, 3
"""Shifts are laid out from so many days before they are needed, to so many weeks after."""
_NOON = 12 * 60
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"(?:0?\d|1[0-2])(?::[0-5]\d)? ?[ap]\.?m|(?:[01]?\d|2[0-3])(?::[0-5]\d)?|24(?::00)?"
_ON_A_DIAL = r"(?:[1-9]|1[0-2])(?::\d\d)?"
_TOKEN = re.compile(
    rf"(?P<D>(?P<first>{_DATE})(?:(?:\.\.| ?- ?)(?P<last>{_DATE}))?)"
    rf"|(?P<H>(?P<opens>{_TIME})\.? ?- ?(?P<closes>{_TIME})\b(?:(?<=m)\.)?)"
    r"|(?P<B>breaks?|lunch|except)|(?P<C>off|closed)|(?P<F>holidays?)|(?P<O>overtime)|(?P<_>[;\n])"
    r"|and|on\b|[\s,:&]|(?P<W>[a-z]+(?: ?- ?[a-z]+)?)|(?P<X>\S+)"
)
"""Dates, Hours, a Break, Closed, Feast days, Overtime, a semicolon, Weekdays, or else X."""
_CLAUSE = re.compile(
    r"(?P<overtime>O?D+O?H(?:B?H)*)|(?P<holidays>[BCF]*D++(?!H)(?:[CF](?!W+(?:_|$)))?)"
    r"|(?P<days_off>W+F?C(?!H)|CW+(?!H))|(?P<weekly>(?:W[W_]*)?B?H(?:_*B?H)*)|_"
)
"""The grammar, over the letters of the tokens."""
_EXAMPLE = (
    '"Mon-Fri 08:00-16:00 break 12:00-12:30; Sat-Sun off; holidays 2027-12-24; '
    'overtime 2027-03-13 08:00-12:00"'
)
_Tokens = Sequence[re.Match[str]]


@dataclass(frozen=True)
class Calendar:
    """A week's shifts, as (weekday, opening, closing) in minutes, which may run past midnight."""

    shifts: tuple[tuple[int, int, int], ...]
    holidays: tuple[tuple[date, date], ...]
    """First and last days on which none of the week's shifts begins."""
    overtime: tuple[tuple[date, date, int, int], ...] = ()
    """First and last days, with the opening and closing of a further shift on each."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read weekdays with their hours and breaks, days off, holidays and overtime.

        With no weekly hours, work goes on round the clock on the days that are not off.
        """
        working, resting = np.zeros((2, len(_DAYS), 2 * _MINUTES), np.bool_)
        off: list[int] = []
        holidays: list[tuple[date, date]] = []
        overtime: list[tuple[date, date, int, int]] = []
        for kind, tokens in _clauses(text):
            days, spans = _weekdays(tokens), _spans(tokens)
            if kind == "days_off":
                off += days
            elif kind == "holidays":
                holidays += spans
            elif kind == "overtime":
                overtime += [(*span, *hours) for span in spans for hours in _extra_shifts(tokens)]
            elif set(days) <= set(off) and (days or working.any()):
                raise _unclear(tokens)  # Hours for days that are off, or that have lost their days.
            else:
                _mark(working, resting, days or list(range(len(_DAYS))), tokens)
        working[:, :_MINUTES] |= "weekly" not in _kinds(text)
        working[off] = False
        if not (shifts := _shifts(working, resting)):
            raise _lacks_hours(text)
        calendar = cls(shifts, tuple(holidays), tuple(overtime))
        _check_no_short_day(text, calendar)
        return calendar

    def periods(self, zone: Zone, first: int, last: int, work: int) -> tuple[Ints, Ints]:
        """The shifts from `first` on, until `work` more is done after `last`; all in seconds.

        They are in no order, and may overlap.
        """
        week = np.zeros(7 * _MINUTES, np.bool_)
        for weekday, opens, closes in self.shifts:
            week[np.arange(opens, closes) + weekday * _MINUTES - len(week)] = True
        spans = np.array(self.holidays, "datetime64[D]").astype(np.int64).reshape(-1, 2)
        last_day = max(last // 86_400, spans.max(initial=0))
        # Changes of clocks take under 5% of the working time.
        weeks = work * 21 // (20 * 60 * int(week.sum())) + _SPARE_WEEKS
        first_day = first // 86_400 - _SPARE_DAYS
        if last_day + 7 * weeks - first_day > _MAX_DAYS:
            raise InputError("with this calendar the schedule would span over 10,000 years")
        days = np.arange(first_day, last_day + 7 * weeks)
        dates = days.astype("datetime64[D]")
        usual = np.ones(len(days), np.bool_)
        for first_off, last_off in spans:
            usual &= (days < first_off) | (days > last_off)
        weekday = (days + 3) % 7
        weekly = ((usual & (weekday == day), hours) for day, *hours in self.shifts)
        extra = (
            ((dates >= np.datetime64(since)) & (dates <= np.datetime64(until)), hours)
            for since, until, *hours in self.overtime
        )
        wall = [
            days[worked, None] * 86_400 + np.multiply(hours, 60)
            for worked, hours in chain(weekly, extra)
        ]
        opening, closing = (
            zone.first_at(pl.Series(edge)).to_numpy() for edge in np.concatenate(wall).T
        )
        return opening, closing


def read_calendars(text: str) -> dict[str, Calendar]:
    """The calendar for all machines, under "", and that which follows each `MACHINE=`.

    The general holidays and overtime hold for all. A machine's calendar with no weekly hours
    amends the general one.
    """
    general, *parts = re.split(r"(?:^|[;\n])([^;\n=]+)=", text)
    texts = {"": general} if general.strip() or not parts else {}
    for machines, own in zip(map(str.strip, parts[::2]), parts[1::2], strict=True):
        texts[machines] = f"{texts[machines]}; {own}" if machines in texts else own
    if not (parts or _kinds(general) - {"overtime"}):
        raise _lacks_hours(general)
    found = {"": Calendar.parse(texts.pop(""))} if "" in texts else {}
    shared = found.get("", Calendar((), ()))
    for machines, own in texts.items():
        if "weekly" in _kinds(own):
            calendar = Calendar.parse(own)
            found[machines] = replace(
                calendar,
                holidays=(*shared.holidays, *calendar.holidays),
                overtime=(*shared.overtime, *calendar.overtime),
            )
        elif _kinds(own) and (_kinds(general) | _kinds(own)) - {"overtime"}:
            found[machines] = Calendar.parse(f"{general}; {own}")
        else:
            raise _lacks_hours(f"{machines}={own}")
    return found


def _clauses(text: str) -> Iterator[tuple[str, _Tokens]]:
    """Each clause's kind, as `_CLAUSE` calls it, and its tokens."""
    plain = re.sub(r"–|\bto\b", "-", text.lower())
    tokens = [token for token in _TOKEN.finditer(plain) if token.lastgroup]
    letters, position = "".join(str(token.lastgroup) for token in tokens), 0
    while position < len(tokens):
        if not (clause := _CLAUSE.match(letters, position)):
            rest = list(takewhile(lambda token: not token["_"], tokens[position:]))
            raise _lacks_hours(text) if all(token["W"] for token in rest) else _unclear(rest)
        if clause.lastgroup:
            yield clause.lastgroup, tokens[position : clause.end()]
        position = clause.end()


def _kinds(text: str) -> set[str]:
    return {kind for kind, _ in _clauses(text)}


def _check_no_short_day(text: str, calendar: Calendar) -> None:
    """A date's hours that overlap its usual ones, and are not called overtime, may replace them."""
    for kind, tokens in _clauses(text):
        if kind != "overtime" or any(token["O"] for token in tokens):
            continue
        for (first, last), (opens, closes) in product(_spans(tokens), _extra_shifts(tokens)):
            week = (first + timedelta(n) for n in range(min((last - first).days + 1, len(_DAYS))))
            usual = {
                d.weekday() for d in week if not any(a <= d <= b for a, b in calendar.holidays)
            }
            if any(day in usual and a < closes and opens < b for day, a, b in calendar.shifts):
                raise _unclear(
                    tokens,
                    'to add these hours, put "overtime" before the date, and to work only these, '
                    "make the date a holiday too",
                )


def _unclear(tokens: _Tokens, advice: str = f"write it like {_EXAMPLE}") -> InputError:
    written = tokens[0].string[tokens[0].start() : tokens[-1].end()].strip("; \n")
    return InputError(f'the calendar has "{written}"; {advice}')


def _lacks_hours(text: str) -> InputError:
    return InputError(f'the calendar "{text}" lacks working hours; write it like {_EXAMPLE}')


def _weekdays(tokens: _Tokens) -> list[int]:
    days = []
    for token in (token for token in tokens if token["W"]):
        ends = [name.strip() for name in _GROUPS.get(token[0], token[0]).split("-")]
        found = [[i for i, day in enumerate(_DAYS) if f"{day}s".startswith(name)] for name in ends]
        if any(len(fitting) != 1 for fitting in found):
            raise _unclear([token])
        (first,), (last,) = found[0], found[-1]
        days += [(first + step) % 7 for step in range((last - first) % 7 + 1)]
    return days


def _spans(tokens: _Tokens) -> list[tuple[date, date]]:
    """The first and last day of each date or range of dates."""
    spans = []
    for token in (token for token in tokens if token["D"]):
        try:
            first, last = map(date.fromisoformat, (token["first"], token["last"] or token["first"]))
        except ValueError:
            raise _unclear([token]) from None
        if last < first:
            raise _unclear([token])
        spans.append((first, last))
    return spans


def _mark(working: Flags, resting: Flags, days: list[int], tokens: _Tokens) -> None:
    """Mark the minutes of a clause's shifts, and of its breaks, in the rows of these days."""
    pausing = announced = False
    for token in tokens:
        if token["H"]:
            hours = slice(*_minutes(token["opens"], token["closes"]))
            # What follows a break is another, or else the next shift.
            pausing = announced or (pausing and bool(_at_any_day(working)[days, hours].all()))
            (resting if pausing else working)[days, hours] = True
        announced = bool(token["B"])


def _shifts(working: Flags, resting: Flags) -> tuple[tuple[int, int, int], ...]:
    """Each run of working minutes between breaks: its row, opening and closing."""
    row, edge = np.nonzero(np.diff(working & ~_at_any_day(resting), prepend=False, append=False))
    return tuple(zip(row[::2].tolist(), edge[::2].tolist(), edge[1::2].tolist(), strict=True))


def _extra_shifts(tokens: _Tokens) -> list[tuple[int, int]]:
    """The opening and closing of each shift that a clause of overtime adds."""
    working, resting = np.zeros((2, 1, 2 * _MINUTES), np.bool_)
    _mark(working, resting, [0], tokens)
    return [(opens, closes) for _, opens, closes in _shifts(working, resting)]


def _minutes(opening: str, closing: str) -> tuple[int, int]:
    opens, closes = _minute(opening), _minute(closing)
    if closing.endswith("m") and re.fullmatch(_ON_A_DIAL, opening):  # As in 9-5pm or 1-5pm.
        opens = (closes - ((closes - opens) % _NOON or _NOON)) % _MINUTES
    elif closes <= opens < _NOON + 60 and re.fullmatch(_ON_A_DIAL, closing):
        raise InputError(
            f'the calendar has "{opening}-{closing}", which could end in the afternoon or the next '
            "morning; add am or pm, or write it like 09:00-17:00"
        )
    return opens, closes if closes > opens else closes + _MINUTES


def _minute(time: str) -> int:
    hour, _, minute = time.rstrip(" .apm").partition(":")
    since_midnight = int(hour) * 60 + int(minute or 0)
    return since_midnight % _NOON + _NOON * ("p" in time) if "m" in time else since_midnight


def _at_any_day(minutes: Flags) -> Flags:
    """The marked times of day, on a shift's first day and on the one that it runs into."""
    return minutes | np.roll(minutes, _MINUTES, axis=1)


@dataclass(frozen=True)
class WorkingTime:
    """Time that runs only within periods, which are in order and apart.

    A job that starts at working time s ends at s + duration, and `ending` of that is by its due
    date exactly when s + duration is at most `elapsed(due)`. So nothing is lost in the map.
    """

    opening: Ints
    closing: Ints

    def elapsed(self, moments: Ints) -> Ints:
        """The working time that has passed by each moment."""
        period = np.maximum(np.searchsorted(self.opening, moments, side="right") - 1, 0)
        within = np.clip(moments, self.opening[period], self.closing[period]) - self.opening[period]
        return self.worked[period] + within

    def starting(self, work: Ints) -> Ints:
        """The moment at which work goes on from each working time: after a pause, not before."""
        return self._moment(work, np.searchsorted(self.worked[1:-1], work, side="right"))

    def ending(self, work: Ints) -> Ints:
        """The moment at which each working time is reached: before a pause, not after."""
        return self._moment(work, np.searchsorted(self.worked[1:-1], work, side="left"))

    def periods_of(self, length: int) -> tuple[Ints, Ints]:
        """When each period that is at least so long begins and ends, in working time."""
        long_enough = np.flatnonzero(self.closing - self.opening >= length)
        return self.worked[long_enough], self.worked[long_enough + 1]

    @cached_property
    def worked(self) -> Ints:
        """The working time before each period, and in all."""
        return offsets_of(self.closing - self.opening)

    def _moment(self, work: Ints, period: Ints) -> Ints:
        return self.opening[period] + work - self.worked[period]
