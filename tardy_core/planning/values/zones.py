"""Converts between wall-clock time and seconds since the epoch, across changes of clocks."""

import re
from dataclasses import dataclass
from typing import Literal
from zoneinfo import available_timezones

import numpy as np
import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.planning.tables.table import Column

HOURS_AHEAD = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2},
    **{"eet": 2, "eest": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
    **{"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
"""Zones' short names. BST, CST and IST are left out, as each is in wide use for several."""
_IN_HEADER = re.compile(
    r"(?P<name>\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)/[-\w/]+)"
    rf"|(?<=[ _(\[]|[a-z](?=U))(?:(?P<short>(?i:utc|gmt)|{'|'.join(HOURS_AHEAD).upper()})"
    r"(?: ?(?P<sign>[-+−]) ?(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?"
    r"|(?P<vague>(?i:local)|[BCI]ST|[ECMP]T))(?![^\W_])"
)
"""A zone in a header. Short names need capitals, as "est." is an estimate."""
_UNIVERSAL = ("utc", "gmt", "z")
_HALF_A_YEAR = 182 * 86_400
_LAST_YEARS = np.arange("2072", "2100", dtype="datetime64[Y]")
"""Polars knows the changes of clocks up to 2099. These years have every layout of weekdays."""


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
        if len(names) == 1:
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
            known = _in_known_years(utc)
            local = _datetimes(known).dt.convert_time_zone(self.name)
            return local.dt.replace_time_zone(None).dt.epoch("s") - known
        if self.since is None or self.offsets is None:
            return utc * 0
        latest = np.searchsorted(self.since[1:], utc.fill_null(0).to_numpy(), side="right")
        return pl.Series(self.offsets[latest]) + utc * 0

    def to_utc(self, wall: pl.Series, twice: Literal["earliest", "null"] = "earliest") -> pl.Series:
        """Wall times in UTC: null if clocks skip them, and as said if they are shown `twice`."""
        if self.name is None:
            return wall - self.offset_at(wall)
        known = _in_known_years(wall)
        local = _datetimes(known).dt.replace_time_zone(
            self.name, ambiguous=twice, non_existent="null"
        )
        return local.dt.epoch("s") + (wall - known)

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
        self._check_header(column, moments["wall"])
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

    def _check_header(self, column: Column, wall: pl.Series) -> None:
        """Refuse times under a header whose zone, beside this one, could be meant in two ways."""
        if not (said := _IN_HEADER.search(column.name)):
            return
        if said["vague"] and self.offsets is not None:
            column.refuse(
                wall.is_not_null(),
                f"other times have UTC offsets, and that of {said[0]} is not known; "
                "name the zone, as in --zone Europe/Berlin",
            )
        if self.name and said["short"] and said[0].lower() in HOURS_AHEAD.keys() - _UNIVERSAL:
            ahead = HOURS_AHEAD[said[0].lower()] * 3_600
            column.refuse(
                (self.offset_at(wall - ahead) != ahead)
                & (self.offset_at(wall + _HALF_A_YEAR) == ahead),
                f"{self.name} is not on {said[0]} then; in the header, write {self.name} for its "
                f"clocks, or else UTC{ahead // 3_600:+}",
            )


def with_offsets(column: Column, moments: pl.DataFrame) -> pl.DataFrame:
    """The moments, with the `offset` of any zone that their cells name, or else their header."""
    offset, zone = pl.col("offset"), pl.col("zone")
    said = _IN_HEADER.search(column.name)
    if said and said["name"]:
        moments = moments.with_columns(zone.fill_null(said["name"].lower()))
    for name in moments["zone"].drop_nulls().unique():
        own = moments.with_columns(pl.when(zone == name).then("wall"))
        utc = Zone.named(name).place(column, own)
        moments = moments.with_columns(offset.fill_null(own["wall"] - utc))
    if said and said["short"]:
        more = int(said["hours"] or 0) * 3_600 + int(said["minutes"] or 0) * 60
        ahead = HOURS_AHEAD[said["short"].lower()] * 3_600
        ahead += more if said["sign"] == "+" else -more
        moments = moments.with_columns(offset.fill_null(ahead))
    return moments


def _in_known_years(seconds: pl.Series) -> pl.Series:
    """Times after 2099, moved to an earlier year whose dates fall on the same weekdays."""
    late = (seconds >= int((_LAST_YEARS[-1] + 1).astype("datetime64[s]").astype(int))).arg_true()
    if late.is_empty():
        return seconds
    given = seconds[late].to_numpy()
    first_day, layout = _layouts(given.astype("datetime64[s]").astype("datetime64[Y]"))
    known_days, known_layouts = _layouts(_LAST_YEARS)
    twin = pl.Series(layout).replace_strict(dict(zip(known_layouts, known_days, strict=True)))
    return seconds.clone().scatter(late, given - (first_day - twin.to_numpy()) * 86_400)


def _layouts(years: np.ndarray) -> tuple[Ints, Ints]:
    """Each year's first day, and a number that is the same for years with the same weekdays."""
    first, following = (
        each.astype("datetime64[D]").astype(np.int64) for each in (years, years + 1)
    )
    return first, (following - first) * 7 + first % 7


def _datetimes(seconds: pl.Series) -> pl.Series:
    return (seconds * 1000).cast(pl.Datetime("ms"))
