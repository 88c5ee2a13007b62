"""Why a late job cannot use a window, given the on-time jobs in the windows that they use."""

from contextlib import suppress
from time import monotonic

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import UndecidedError
from tardy_core.instance import Windows
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.overload import worst_periods
from tardy_core.planning.promises import starts_by
from tardy_core.planning.room import has_room
from tardy_core.result import Result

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
_SMALL = 30


def find_reasons(jobs: Jobs, result: Result, deadline: float) -> pl.DataFrame:
    """For each window of a late job: `cause`, period (`first`, `last`), `work` and `competitors`.

    `work` is the competitors' in all; their list may be cut short, which `more` tells.
    """
    windows = jobs.instance.windows
    on_time = np.flatnonzero(~result.tardy & (windows.duration[result.window] > 0))
    on_time = on_time[np.argsort(result.start[on_time])]
    ran = Windows(*(column[result.window[on_time]] for column in windows))
    start = result.start[on_time]
    rows = np.flatnonzero(result.tardy[windows.job])
    late = Windows(*(column[rows] for column in windows))

    first, last, excess = worst_periods(*ran[1:], late.release, late.due)
    cause = np.select(
        [
            late.release + late.duration > late.due,
            ~has_room(jobs)[rows],
            excess + late.duration > 0,
        ],
        [TOO_SHORT, BLOCKED, OVERLOADED],
        UNPROVEN,
    )
    overloaded = cause == OVERLOADED
    reasons = pl.DataFrame(
        {
            "window": rows,
            "cause": cause,
            "first": np.where(overloaded, first, late.release),
            "last": np.where(overloaded, last, late.due),
            "work": np.where(overloaded, excess + last - first, 0),
        }
    )
    immovable = jobs.fixed[on_time]
    reasons = pl.concat(
        [
            _with_competitors(reasons.filter(cause != BLOCKED), ran, start),
            _with_competitors(
                reasons.filter(cause == BLOCKED), _some(ran, immovable), start[immovable]
            ),
        ]
    ).sort("window")
    unproven = reasons.filter(cause=UNPROVEN)["window"]
    return reasons.update(_fragmented(unproven, windows, ran, start, deadline), on="window")


def _some(windows: Windows, chosen: Flags | Ints) -> Windows:
    return Windows(*(column[chosen] for column in windows))


def _with_competitors(reasons: pl.DataFrame, ran: Windows, start: Ints) -> pl.DataFrame:
    """The jobs that run in each period; in an overloaded one, only those that must."""
    low = np.searchsorted(start + ran.duration, reasons["first"], side="right")
    high = np.searchsorted(start, reasons["last"], side="left")
    high = np.where(reasons["cause"] == TOO_SHORT, low, high)
    shown = np.minimum(high, low + max(_NAMES // max(len(reasons), 1), 10))
    jobs = pl.DataFrame(ran._asdict()).with_row_index("position").cast(pl.Int64)
    must = (pl.col("release") >= pl.col("first")) & (pl.col("due") <= pl.col("last"))
    listed = (
        reasons.with_columns(position=pl.int_ranges(pl.Series(low), pl.Series(shown)))
        .explode("position")
        .join(jobs, on="position", maintain_order="left")
        .filter(must | (pl.col("cause") != OVERLOADED))
        .group_by("window")
        .agg(competitors="job", listed=pl.col("duration").sum())
    )
    more = pl.when(cause=OVERLOADED).then(pl.col("listed").fill_null(0) < pl.col("work"))
    return (
        reasons.join(listed, on="window", how="left", maintain_order="left")
        .with_columns(
            pl.col("competitors").fill_null([]), more=more.otherwise(pl.Series(shown < high))
        )
        .drop("listed")
    )


def _fragmented(
    rows: pl.Series, windows: Windows, ran: Windows, start: Ints, deadline: float
) -> pl.DataFrame:
    """The reasons that an exact test gives for these windows, as far as the time goes."""
    found, end = [], start + ran.duration
    with suppress(KeyboardInterrupt):
        for row in rows:
            if monotonic() > deadline:
                break
            late = _some(windows, np.array([row]))
            low, high = (
                np.searchsorted(end, late.release[0], "right"),
                np.searchsorted(start, late.due[0]),
            )
            with suppress(UndecidedError):
                if (near := _in_the_way(late, ran, int(low), int(high), deadline)) is not None:
                    first, last = (
                        np.r_[near.release, late.release].min(),
                        np.r_[near.due, late.due].max(),
                    )
                    listed = near.job[: max(_NAMES // len(rows), 10)].tolist()
                    more = len(listed) < len(near.job)
                    found.append((row, FRAGMENTED, first, last, near.duration.sum(), listed, more))
    schema = {"window": pl.Int64, "cause": pl.String, "first": pl.Int64, "last": pl.Int64}
    schema |= {"work": pl.Int64, "competitors": pl.List(pl.Int64), "more": pl.Boolean}
    return pl.DataFrame(found, schema, orient="row")


def _in_the_way(
    late: Windows, ran: Windows, low: int, high: int, deadline: float
) -> Windows | None:
    """Jobs around positions `low:high` that cannot all be on time with `late`; minimal, if few."""

    def clash(positions: Ints) -> bool:
        _, release, duration, due = map(
            np.concatenate, zip(_some(ran, positions), late, strict=True)
        )
        return starts_by(release, duration, due, deadline) is None

    while not clash(near := np.arange(low, high)):
        if len(near) == len(ran.job):
            return None
        low, high = max(low - len(near) - 1, 0), min(high + len(near) + 1, len(ran.job))
    for position in near if len(near) <= _SMALL else ():
        if clash(fewer := near[near != position]):
            near = fewer
    return _some(ran, near)
