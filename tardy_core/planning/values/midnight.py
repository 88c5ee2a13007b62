"""Reads times of day with no date where a window passes midnight: from 22:00, 02:00 is 26:00."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.dates import seconds_of_day

_DAY = 86_400
_LONGEST_NIGHT = 16 * 3_600
"""A due time that would give a longer window than this is rather one that has been missed."""


def past_midnight(moments: Mapping[str, Column]) -> tuple[Mapping[str, Column], tuple[str, ...]]:
    """The columns with the next day's times counted on from 24:00, and a note if there are any."""
    if (due := seconds_of_day(moments["due"])) is None:
        return moments, ()
    seconds = {key: seconds_of_day(column) for key, column in moments.items()}
    release, start = seconds.get("release", due.clear(len(due))), seconds.get("start")
    if release is None:
        return moments, ()
    release = (release if start is None else release.fill_null(start)).fill_null(due)
    passing = (due < release) & (due + _DAY - release <= _LONGEST_NIGHT)
    if not passing.any():
        return moments, ()
    dated = due.is_not_null()
    closing = due + _DAY * passing.cast(pl.Int64)
    last = _end_of_night(release.filter(dated), closing.filter(dated))
    moments["due"].refuse(
        passing & (last is None),
        "its window passes midnight, and others fill the whole day, so it is not clear where "
        "the day begins; add dates, or write the next day's 02:00 as 26:00",
    )
    shifted = {
        key: _next_day(moments[key], times, last or 0, closing=key in ("due", "down_end"))
        for key, times in seconds.items()
        if times is not None
    }
    note = "A window passes midnight, so the next day's times count on from 24:00."
    return {**moments, **shifted}, (note,)


def _end_of_night(release: pl.Series, due: pl.Series) -> int | None:
    """The time of day at which the longest pause that lies in no window begins, if one does.

    The day is cut there. Whichever pause were chosen, the same windows would overlap.
    """
    edges = np.column_stack([np.minimum(release, due), np.maximum(release + 1, due)])
    opening, closing = edges[edges[:, 0].argsort()].T
    covered = np.maximum.accumulate(np.r_[closing.max() - _DAY, closing[:-1]])
    pause = opening - covered
    return int(covered[pause.argmax()]) if pause.max() >= 0 else None


def _next_day(column: Column, seconds: pl.Series, last: int, *, closing: bool) -> Column:
    later = seconds <= last if closing else seconds < last
    hours = (seconds // 3_600 + 24).cast(pl.String)
    rest = (seconds % 3_600 * 10**9).cast(pl.Time).dt.to_string(":%M:%S")
    text = (hours + rest).zip_with(later.fill_null(False), column.text)
    return replace(column, text=text.alias("text"))
