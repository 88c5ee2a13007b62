"""Why a late job cannot use a window, given the on-time jobs in the windows that they use."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import UndecidedError
from tardy_core.model.instance import Windows
from tardy_core.model.result import Result
from tardy_core.planning.explanations.overload import worst_periods
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.plan import has_room
from tardy_core.single.downtime import occupancy
from tardy_core.single.exact.feasibility import on_time_starts

TOO_SHORT = "too short"
"""The job is longer than its window."""
BLOCKED = "blocked"
"""Downtime or pinned jobs, its competitors, leave it no room."""
OVERLOADED = "overloaded"
"""The job and its competitors need more time than the period that holds their windows has."""
FRAGMENTED = "fragmented"
"""The time would do, but no order of the job and its competitors has them all on time."""
UNPROVEN = "unproven"
"""Nothing was proven in time; the competitors are the jobs that run in its window."""

_NAMES = 2_000_000
"""How many competitors may be listed in all."""
_FEW = 30
"""A set of competitors up to this size is cut down to a minimal one."""


class _OnTime(NamedTuple):
    """The on-time jobs that use the machine, and the downtime, in the order that they run."""

    job: Ints
    release: Ints
    duration: Ints
    due: Ints
    start: Ints
    end: Ints

    def take(self, chosen: Flags | Ints) -> "_OnTime":
        return _OnTime(*(column[chosen] for column in self))

    def running(self, first: ArrayLike, last: ArrayLike) -> tuple[Ints, Ints]:
        """The positions, from and up to, of the jobs that run in each period."""
        low = np.searchsorted(self.end, np.atleast_1d(first), side="right")
        return low, np.searchsorted(self.start, np.atleast_1d(last), side="left")


def find_reasons(jobs: Jobs, result: Result, time_limit: float) -> pl.DataFrame:
    """For each `window` of a late job: `cause`, period (`first`, `last`), `work`, `competitors`.

    In an overloaded period `work` is the competitors' in all. `more` says that their list is cut.
    """
    windows = jobs.instance.windows
    used, start = occupancy(jobs.instance, result)
    ran, order = _OnTime(*used, start, start + used.duration), np.argsort(start)
    ran = ran.take(order[((ran.end <= ran.due) & (ran.duration > 0))[order]])
    reasons = _by_counting(jobs, np.flatnonzero(result.tardy[windows.job]), ran)
    most = max(_NAMES // max(len(reasons), 1), 10)
    fixed = ran.take(~np.isin(ran.job, np.flatnonzero(~jobs.pinned)))
    reasons = pl.concat(
        [
            _with_competitors(reasons.filter(cause=BLOCKED), fixed, most),
            _with_competitors(reasons.filter(pl.col("cause") != BLOCKED), ran, most),
        ]
    )
    unproven = reasons.filter(cause=UNPROVEN)["window"]
    found = _by_search(unproven, windows, ran, most, monotonic() + time_limit)
    searched = pl.DataFrame(list(found), reasons.drop("work").schema, orient="row")
    return reasons.update(searched, on="window").sort("window")


def _by_counting(jobs: Jobs, rows: Ints, ran: _OnTime) -> pl.DataFrame:
    _, release, duration, due = (column[rows] for column in jobs.instance.windows)
    first, last, excess = worst_periods(ran.release, ran.duration, ran.due, release, due)
    tests = [release + duration > due, ~has_room(jobs)[rows], excess + duration > 0]
    cause = np.select(tests, [TOO_SHORT, BLOCKED, OVERLOADED], UNPROVEN)
    return pl.DataFrame(
        {
            "window": rows,
            "cause": cause,
            "first": np.where(cause == OVERLOADED, first, release),
            "last": np.where(cause == OVERLOADED, last, due),
            "work": np.where(cause == OVERLOADED, excess + last - first, 0),
        }
    )


def _with_competitors(reasons: pl.DataFrame, ran: _OnTime, most: int) -> pl.DataFrame:
    """The jobs that run in each period; in an overloaded one, only those that must."""
    low, high = ran.running(reasons["first"], reasons["last"])
    high = np.where(reasons["cause"] == TOO_SHORT, low, high)
    positions = pl.int_ranges(pl.Series(low), pl.Series(np.minimum(high, low + most)))
    must = (pl.col("release") >= pl.col("first")) & (pl.col("due") <= pl.col("last"))
    listed = (
        reasons.with_columns(position=positions)
        .explode("position")
        .join(
            pl.DataFrame(ran._asdict()).with_row_index("position"),
            "position",
            maintain_order="left",
        )
        .filter(must | (pl.col("cause") != OVERLOADED))
        .group_by("window")
        .agg(competitors="job", listed=pl.col("duration").sum())
    )
    more = pl.when(cause=OVERLOADED).then(pl.col("listed").fill_null(0) < pl.col("work"))
    return (
        reasons.join(listed, on="window", how="left", maintain_order="left")
        .with_columns(
            pl.col("competitors").fill_null([]), more=more.otherwise(pl.Series(high > low + most))
        )
        .drop("listed")
    )


def _by_search(
    rows: pl.Series, windows: Windows, ran: _OnTime, most: int, deadline: float
) -> Iterator[tuple[object, ...]]:
    """The reasons that an exact test gives for these windows, as far as the time goes."""
    with suppress(KeyboardInterrupt):
        for row in takewhile(lambda _: monotonic() < deadline, rows):
            _, release, duration, due = (int(column[row]) for column in windows)
            with suppress(UndecidedError):
                if near := _in_the_way(release, duration, due, ran, deadline):
                    first, last = near.release.min(initial=release), near.due.max(initial=due)
                    yield (
                        row,
                        FRAGMENTED,
                        first,
                        last,
                        near.job[:most].tolist(),
                        len(near.job) > most,
                    )


def _in_the_way(
    release: int, duration: int, due: int, ran: _OnTime, deadline: float
) -> _OnTime | None:
    """Jobs that cannot all be on time with this one, sought in ever wider circles around it."""

    def clash(positions: Ints) -> bool:
        near = ran.take(positions)
        columns = np.r_[near.release, release], np.r_[near.duration, duration], np.r_[near.due, due]
        return _starts_by(*columns, deadline) is None

    (low,), (high,) = ran.running(release, due)
    while not clash(near := np.arange(low, high)):
        if len(near) == len(ran.job):
            return None
        low, high = max(low - len(near) - 1, 0), min(high + len(near) + 1, len(ran.job))
    for position in near if len(near) <= _FEW else ():
        if clash(fewer := near[near != position]):
            near = fewer
    return ran.take(near)


def _starts_by(release: Ints, duration: Ints, due: Ints, deadline: float) -> Ints | None:
    """`on_time_starts`, given a share of the time left, lest one hard set use it all."""
    left = deadline - monotonic()
    if left <= 0:
        raise UndecidedError
    return on_time_starts(release, duration, due, max(left / 10, min(left, 0.1)))
