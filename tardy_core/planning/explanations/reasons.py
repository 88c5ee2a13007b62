"""Finds why a late job cannot use a window, given the on-time jobs in the windows they use."""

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
from tardy_core.planning.plan import PINNED_LATE, display_names, has_room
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

_SENTENCES = {
    TOO_SHORT: "it takes {duration}, but its window from {first} to {last} has {length}",
    BLOCKED: "from {first} to {last} no stretch of {duration} is clear of {names}",
    OVERLOADED: "from {first} to {last} there is {length}, of which {work} must go to {names}; "
    "it needs {duration}",
    FRAGMENTED: "from {first} to {last} no order of it and {names} has them all on time",
    UNPROVEN: "the search found no room from {first} to {last}, when the on-time jobs are {names}",
    PINNED_LATE: "it is pinned to a start from which it ends after {last}",
}
_DUE_FIRST = "it is due at {last}, but cannot start before {first}"

_NAMED = 8
"""How many competitors a sentence names."""
_MOST_LISTED, _LEAST_LISTED = 2_000_000, 10
"""How many competitors may be listed in all, though each window may always list so many."""
_MOST_MINIMISED = 30
"""A set of competitors up to this size is cut down to a minimal one."""
_TEST_SHARES, _LEAST_TEST_SECONDS = 10, 0.1
"""An exact test gets one of so many shares of the time left, but at least so many seconds."""


class _OnTime(NamedTuple):
    """The on-time jobs that use the machine, and the downtime, in the order that they run."""

    job: Ints
    release: Ints
    duration: Ints
    due: Ints
    start: Ints
    end: Ints

    def take(self, chosen: Flags | Ints) -> "_OnTime":
        """The chosen jobs alone."""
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
    most = max(_MOST_LISTED // max(len(reasons), 1), _LEAST_LISTED)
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


def in_words(jobs: Jobs, reasons: pl.DataFrame) -> pl.DataFrame:
    """The `reasons` that `find_reasons` gave, in the user's times and names, with their `text`."""
    clock, rows = jobs.orders.clock, jobs.windows[reasons["window"]]
    first, last, work = (each.fill_null(0).to_numpy() for each in reasons["first", "last", "work"])
    wider = reasons["cause"].is_in([OVERLOADED, FRAGMENTED])  # Than the job's own window.
    name_of = dict(enumerate(display_names(jobs)))
    named = pl.element().replace_strict(name_of, return_dtype=pl.String)
    fields = reasons.select(
        "cause",
        job=rows["job"],
        row=jobs.orders.table.rows[rows["row"]],
        first=clock.text(jobs.starting(first).zip_with(wider, rows["release"])),
        last=clock.text(jobs.ending(last).zip_with(wider, rows["due"])),
        length=clock.lengths(pl.Series(np.maximum(last - first, 0))),
        duration=clock.lengths(rows["duration"]),
        work=clock.lengths(pl.Series(work)),
        competitors=pl.col("competitors").fill_null([]).list.eval(named),
        more=pl.col("more").fill_null(False),
    )
    competitors = pl.col("competitors").list
    others = pl.when(pl.col("more") | (competitors.len() > _NAMED)).then(pl.lit(" and others"))
    names = pl.concat_str(competitors.head(_NAMED).list.join(", "), others, ignore_nulls=True)
    text = pl.coalesce(
        pl.when(rows["due"] <= rows["release"], cause=TOO_SHORT).then(pl.format(_DUE_FIRST)),
        *(pl.when(cause=cause).then(pl.format(words)) for cause, words in _SENTENCES.items()),
    )
    names = names.str.replace("^ and others$", "others").replace("", "none")
    return fields.with_columns(names=names).with_columns(text=text)


def _by_counting(jobs: Jobs, rows: Ints, ran: _OnTime) -> pl.DataFrame:
    """The causes that need no search; the other `rows` of the windows are unproven so far."""
    _, release, duration, due = (column[rows] for column in jobs.instance.windows)
    first, last, excess = worst_periods(ran.release, ran.duration, ran.due, release, due)
    tests = [release + duration > due, ~has_room(jobs)[rows], excess + duration > 0]
    cause = np.select(tests, [TOO_SHORT, BLOCKED, OVERLOADED], UNPROVEN)
    overloaded = cause == OVERLOADED
    work = np.where(overloaded, excess + last - first, 0)
    first, last = np.where(overloaded, first, release), np.where(overloaded, last, due)
    return pl.DataFrame(
        {"window": rows, "cause": cause, "first": first, "last": last, "work": work}
    )


def _with_competitors(reasons: pl.DataFrame, ran: _OnTime, most: int) -> pl.DataFrame:
    """The jobs that run in each period; in an overloaded one, only those that must."""
    low, high = ran.running(reasons["first"], reasons["last"])
    high = np.where(reasons["cause"] == TOO_SHORT, low, high)
    positions = pl.int_ranges(pl.Series(low), pl.Series(np.minimum(high, low + most)))
    must = (pl.col("release") >= pl.col("first")) & (pl.col("due") <= pl.col("last"))
    on_time = pl.DataFrame(ran._asdict()).with_row_index("position")
    listed = (
        reasons.with_columns(position=positions)
        .explode("position")
        .join(on_time, "position", maintain_order="left")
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
                if near := _conflict_set(release, duration, due, ran, deadline):
                    first, last = near.release.min(initial=release), near.due.max(initial=due)
                    listed, more = near.job[:most].tolist(), len(near.job) > most
                    yield row, FRAGMENTED, first, last, listed, more


def _conflict_set(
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
    for position in near if len(near) <= _MOST_MINIMISED else ():
        if clash(fewer := near[near != position]):
            near = fewer
    return ran.take(near)


def _starts_by(release: Ints, duration: Ints, due: Ints, deadline: float) -> Ints | None:
    """`on_time_starts`, given a share of the time left, lest one hard set use it all."""
    left = deadline - monotonic()
    if left <= 0:
        raise UndecidedError
    seconds = max(left / _TEST_SHARES, min(left, _LEAST_TEST_SECONDS))
    return on_time_starts(release, duration, due, seconds)
