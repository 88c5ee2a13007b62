"""Reads working hours, and maps time on the clock exactly to time at work."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints, offsets_of
from tardy_core.errors import InputError
from tardy_core.planning.values.zones import Zone

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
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
    rf"(?P<holiday>(?P<first>{_DATE})(?:(?:\.\.| ?- ?)(?P<last>{_DATE}))?)"
    rf"|(?P<hours>(?P<opens>{_TIME})\.? ?- ?(?P<closes>{_TIME})\b(?:(?<=m)\.)?)"
    r"|(?P<pause>breaks?|lunch|except)|(?P<filler>holidays?|and|[\s,;:&]+)"
    r"|(?P<days>[a-z]+(?: ?- ?[a-z]+)?)|(?P<other>\S+)"
)
_EXAMPLE = '"Mon-Fri 08:00-16:00 break 12:00-12:30; Sat 08:00-12:00; holidays 2027-12-24"'


@dataclass(frozen=True)
class Calendar:
    """A week's shifts, as (weekday, opening, closing) in minutes, which may run past midnight."""

    shifts: tuple[tuple[int, int, int], ...]
    holidays: tuple[tuple[date, date], ...]
    """First and last days on which no shift begins."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read days, each followed by its hours and breaks, and holidays."""
        working, resting = np.zeros((2, 7, 2 * _MINUTES), np.bool_)
        days, holidays, previous, pausing = list(range(7)), [], None, False
        for token in _TOKEN.finditer(re.sub(r"–|\bto\b", "-", text.lower())):
            try:
                match token.lastgroup:
                    case "filler":
                        continue
                    case "days" if previous != "pause":
                        days = (days if previous == "days" else []) + _weekdays(token[0])
                        pausing = False
                    case "pause":
                        pausing = True
                    case "hours" if previous != "holiday":
                        hours = slice(*_minutes(token["opens"], token["closes"]))
                        if pausing and previous == "hours":  # Another break, or the next shift.
                            pausing = bool(_at_any_day(working)[days, hours].all())
                        (resting if pausing else working)[days, hours] = True
                    case "holiday":
                        holidays.append(_days_off(token["first"], token["last"] or token["first"]))
                    case _:
                        raise ValueError
            except ValueError:
                raise InputError(
                    f'the calendar has "{token[0]}"; write it like {_EXAMPLE}'
                ) from None
            previous = token.lastgroup
        working &= ~_at_any_day(resting)
        if previous == "days" or not working.any():
            raise InputError(f'the calendar "{text}" lacks working hours; write it like {_EXAMPLE}')
        weekday, edge = np.nonzero(np.diff(working, prepend=False, append=False))
        shifts = zip(weekday[::2].tolist(), edge[::2].tolist(), edge[1::2].tolist(), strict=True)
        return cls(tuple(shifts), tuple(holidays))

    def periods(self, zone: Zone, first: int, last: int, work: int) -> tuple[Ints, Ints]:
        """The shifts from `first` on, until `work` more is done after `last`; all in seconds."""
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
        for first_off, last_off in spans:
            days = days[(days < first_off) | (days > last_off)]
        weekday = (days + 3) % 7
        wall = [
            days[weekday == day, None] * 86_400 + np.multiply(hours, 60)
            for day, *hours in self.shifts
        ]
        opening, closing = (
            zone.first_at(pl.Series(edge)).to_numpy() for edge in np.concatenate(wall).T
        )
        return opening, closing


def read_calendars(text: str) -> dict[str, Calendar]:
    """The calendar for all machines, under "", and that which follows each `MACHINE=`.

    The first one's holidays hold for the others too.
    """
    general, *parts = re.split(r"(?:^|[;\n])([^;\n=]+)=", text)
    texts = {"": general} if general.strip() or not parts else {}
    for machines, own in zip(map(str.strip, parts[::2]), parts[1::2], strict=True):
        texts[machines] = f"{texts[machines]}; {own}" if machines in texts else own
    found = {machines: Calendar.parse(own) for machines, own in texts.items()}
    holidays = found[""].holidays if "" in found else ()
    return {key: replace(own, holidays=(*holidays, *own.holidays)) for key, own in found.items()}


def _weekdays(text: str) -> list[int]:
    ends = [name.strip() for name in _GROUPS.get(text, text).split("-")]
    found = [[i for i, day in enumerate(_DAYS) if day.startswith(name)] for name in ends]
    (first,), (last,) = found[0], found[-1]
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]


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


def _days_off(first: str, last: str) -> tuple[date, date]:
    if last < first:
        raise ValueError
    return date.fromisoformat(first), date.fromisoformat(last)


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
        return self._before[period] + within

    def starting(self, work: Ints) -> Ints:
        """The moment at which work goes on from each working time: after a pause, not before."""
        return self._moment(work, np.searchsorted(self._before[1:-1], work, side="right"))

    def ending(self, work: Ints) -> Ints:
        """The moment at which each working time is reached: before a pause, not after."""
        return self._moment(work, np.searchsorted(self._before[1:-1], work, side="left"))

    @cached_property
    def _before(self) -> Ints:
        return offsets_of(self.closing - self.opening)

    def _moment(self, work: Ints, period: Ints) -> Ints:
        return self.opening[period] + work - self._before[period]
