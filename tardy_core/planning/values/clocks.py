"""Shows ticks as the user's own times again: numbers in the table's unit, or dates in its zone."""

from dataclasses import dataclass

import polars as pl

from tardy_core.planning.values.numbers import Scale, number_text
from tardy_core.planning.values.zones import Zone


@dataclass(frozen=True)
class NumberClock:
    """Times are numbers. With `hours_and_minutes`, they are seconds that are written like 8:30."""

    scale: Scale
    hours_and_minutes: bool = False

    def values(self, ticks: pl.Series) -> pl.Series:
        """The moments, in the type that suits them."""
        return self.text(ticks) if self.hours_and_minutes else self.scale.to_numbers(ticks)

    def text(self, ticks: pl.Series) -> pl.Series:
        """The moments as they would be written in the table."""
        numbers = self.scale.to_numbers(ticks)
        if not self.hours_and_minutes:
            return number_text(numbers)
        hours, minutes, seconds = _in_hours(numbers)
        rest = (":" + seconds.str.replace(r"^(\d)\b", "0$1")).str.replace("^:00$", "")
        return hours + ":" + minutes.str.zfill(2) + rest

    def deadlines(self, ticks: pl.Series) -> pl.Series:
        """Due dates, which are written as any other moments are."""
        return self.text(ticks)

    def lengths(self, ticks: pl.Series) -> pl.Series:
        """Amounts of time, as text."""
        return self.text(ticks)

    def axis(self, ticks: pl.Series) -> pl.Series:
        """Where the moments lie on a chart."""
        numbers = self.scale.to_numbers(ticks).cast(pl.Float64)
        return numbers / 3600 if self.hours_and_minutes else numbers


@dataclass(frozen=True)
class DateClock:
    """Times are dates. Ticks count from the epoch, on a scale whose unit is the second."""

    scale: Scale
    zone: Zone

    def values(self, ticks: pl.Series) -> pl.Series:
        """The moments as date-times: in their zone if it has a name, or else in UTC."""
        moments = self._datetimes(ticks, 0)
        if not self.zone.is_aware:
            return moments
        return moments.dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone.name or "UTC")

    def text(self, ticks: pl.Series) -> pl.Series:
        """The moments in ISO 8601, as the clock on the wall shows them."""
        layout = "%Y-%m-%d %H:%M" if self.scale.ticks < 1 else "%Y-%m-%d %H:%M:%S%.f"
        wall = self.axis(ticks).dt.to_string(layout)
        if not self.zone.is_aware:
            return wall
        minutes = self._offset(ticks) // 60
        sign = (minutes < 0).replace_strict({True: "-", False: "+"}, return_dtype=pl.String)
        hours, rest = (minutes.abs() // 60).cast(pl.String), (minutes.abs() % 60).cast(pl.String)
        return wall + sign + hours.str.zfill(2) + ":" + rest.str.zfill(2)

    def deadlines(self, ticks: pl.Series) -> pl.Series:
        """Like `text`, but the moment at which a day ends is written as that day's bare date."""
        last_day = self.axis(ticks - 1).dt.date()  # Clocks may skip midnight itself.
        within_a_day = last_day == self.axis(ticks).dt.date()
        return self.text(ticks).zip_with(within_a_day, last_day.cast(pl.String))

    def lengths(self, ticks: pl.Series) -> pl.Series:
        """Amounts of time, written like 1h30m."""
        hours, minutes, seconds = _in_hours(self.scale.to_numbers(ticks))
        full = hours + "h" + minutes + "m" + seconds + "s"
        return full.str.replace("m0s$", "m").str.replace("h0m$", "h").str.replace(r"^0h(\d)", "$1")

    def axis(self, ticks: pl.Series) -> pl.Series:
        """The moments as the clock on the wall shows them, with no zone."""
        return self._datetimes(ticks, self._offset(ticks))

    def _offset(self, ticks: pl.Series) -> pl.Series:
        per, step = self.scale.ticks.as_integer_ratio()
        return self.zone.offset_at(ticks * step // per)

    def _datetimes(self, ticks: pl.Series, offset: pl.Series | int) -> pl.Series:
        fine = self.scale.ticks > 10**6
        per_second = 10**9 if fine else 10**6
        count = ticks * int(per_second / self.scale.ticks) + offset * per_second
        return count.cast(pl.Datetime("ns" if fine else "us"))


Clock = NumberClock | DateClock


def _in_hours(seconds: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Whole hours, whole minutes and the remaining seconds, as text."""
    minutes = seconds.floor().cast(pl.Int64) // 60
    rest = number_text(seconds - minutes * 60)
    return (minutes // 60).cast(pl.String), (minutes % 60).cast(pl.String), rest
