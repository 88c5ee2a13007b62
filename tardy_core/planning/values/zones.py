"""Converts between wall-clock time and seconds since the epoch, across changes of clocks."""

from dataclasses import dataclass
from typing import Literal
from zoneinfo import available_timezones

import numpy as np
import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.planning.tables.table import Column


@dataclass(frozen=True)
class Zone:
    """A zone with a `name`, or the UTC `offsets` that a table shows, each holding from `since`.

    With neither, times have no zone and clocks never change.
    """

    name: str | None = None
    since: Ints | None = None
    offsets: Ints | None = None

    @classmethod
    def named(cls, name: str) -> "Zone":
        """The zone of this IANA name, in any case."""
        known = {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}
        if name.lower() not in known:
            raise InputError(f'there is no time zone "{name}"; give one such as Europe/Berlin')
        return cls(known[name.lower()])

    @classmethod
    def shown_by(cls, moments: pl.DataFrame) -> "Zone":
        """The zone of moments that have a `wall` time in seconds, an `offset` and a `zone`."""
        names = moments["zone"].drop_nulls().unique()
        if len(names) > 1:
            raise InputError("the times name several zones; write them in one, or with UTC offsets")
        if len(names):
            return cls.named(names[0])
        seen = moments.select("offset", utc=pl.col("wall") - pl.col("offset")).drop_nulls()
        if seen.is_empty():
            return cls()
        changes = seen.sort("utc", "offset").filter(pl.col("offset").diff().ne_missing(0))
        return cls(None, changes["utc"].to_numpy(), changes["offset"].to_numpy())

    @property
    def is_aware(self) -> bool:
        """Whether times have a zone at all."""
        return self.name is not None or self.offsets is not None

    @property
    def has_rules(self) -> bool:
        """Whether it is known what the clock shows at every moment."""
        return self.offsets is None or len(self.offsets) == 1

    def offset_at(self, utc: pl.Series) -> pl.Series:
        """How many seconds the wall clock is ahead of UTC."""
        if self.name:
            local = _datetimes(utc).dt.convert_time_zone(self.name)
            return local.dt.replace_time_zone(None).dt.epoch("s") - utc
        if self.since is None or self.offsets is None:
            return utc * 0
        latest = np.searchsorted(self.since[1:], utc.fill_null(0).to_numpy(), side="right")
        return pl.Series(self.offsets[latest]) + utc * 0

    def to_utc(self, wall: pl.Series, twice: Literal["earliest", "null"] = "earliest") -> pl.Series:
        """Wall times in UTC: null if clocks skip them, and as said if they are shown `twice`."""
        if self.name is None:
            return wall - self.offset_at(wall)
        local = _datetimes(wall).dt.replace_time_zone(
            self.name, ambiguous=twice, non_existent="null"
        )
        return local.dt.epoch("s")

    def first_at(self, wall: pl.Series) -> pl.Series:
        """The first moment at which the clock shows each wall time, or has skipped past it."""
        utc = self.to_utc(wall)
        for minutes in range(1, 24 * 60 + 1):
            if utc.null_count() == wall.null_count():
                break
            skipped = (utc.is_null() & wall.is_not_null()).arg_true()
            utc = utc.scatter(skipped, self.to_utc(wall[skipped] + 60 * minutes))
        return utc

    def place(self, column: Column, moments: pl.DataFrame) -> pl.Series:
        """The column's moments in UTC. One with no offset must be clear without it."""
        wall = moments.select(pl.when(pl.col("offset").is_null()).then("wall")).to_series()
        if not self.has_rules:
            column.refuse(
                wall.is_not_null(),
                "other times have differing UTC offsets and this has none; "
                "name the zone, as in --zone Europe/Berlin",
            )
        column.refuse(
            self.to_utc(wall, "null").is_null() & wall.is_not_null() & moments["timed"],
            f"clocks in {self.name} skip that time or show it twice; add its UTC offset",
        )
        return (moments["wall"] - moments["offset"]).fill_null(self.first_at(wall))


def _datetimes(seconds: pl.Series) -> pl.Series:
    return (seconds * 1000).cast(pl.Datetime("ms"))
