"""Puts the windows in their machines' working time, which is what the instance has.

A window there `opens` and `closes`, and its job is late after `limit`. The two ends differ for a
job that is pinned, that has no due date, or that has a `deadline` past its due date. A job that may
not pause gets a `piece` of its `whole` window for each working period; the whole closes at `last`.
"""

import numpy as np
import polars as pl

from tardy_core.planning.limits import MAX_PAIRS, check_limit
from tardy_core.planning.values.orders import Orders
from tardy_core.planning.working_times import WorkingTimes

PINNED = pl.col("pin").is_not_null()
_OPENS, _DURATION = pl.col("opens"), pl.col("duration")


def in_working_time(rows: pl.DataFrame, working: WorkingTimes) -> pl.DataFrame:
    """The rows with `opens`, `closes` and `limit`.

    To the instance a job with no due date is late wherever it runs, and weighs nothing.
    """
    machine = rows["machine"].to_numpy()

    def elapsed(moment: pl.Expr) -> pl.Expr:
        ticks = rows.select(moment.fill_null(pl.col("release"))).to_series().to_numpy()
        return pl.when(moment.is_not_null()).then(pl.Series(working.elapsed(ticks, machine)))

    opens = pl.coalesce("pin", "release")
    # A pause must not hide that a job of no length is released after it is due.
    hidden = (opens > pl.col("due")).cast(pl.Int64) * bool(working.clocks)
    rows = rows.with_columns(opens=elapsed(opens), limit=elapsed(pl.col("due")) - hidden)
    closes = pl.coalesce(elapsed(pl.col("deadline")), "limit", _OPENS + _DURATION - 1)
    return rows.with_columns(closes=pl.when(PINNED).then(_OPENS + _DURATION).otherwise(closes))


def in_pieces(orders: Orders, rows: pl.DataFrame, working: WorkingTimes) -> pl.DataFrame:
    """The rows, with each window of a job that may not pause cut to the periods that hold it."""
    in_one_go = (
        pl.col("uninterrupted") & ~pl.col("running") & (_DURATION > 0) & bool(working.clocks)
    )
    rows = rows.with_row_index("whole").with_columns(
        uninterrupted=in_one_go, last="closes", piece=0
    )
    if not rows["uninterrupted"].any():
        return rows
    machine = pl.col("machine") * working.differ
    parts = [rows.filter(uninterrupted=False)]
    for (index, duration), own in rows.filter("uninterrupted").group_by(machine, "duration"):
        begin, end = working.clocks[index].periods_of(duration)
        first = np.searchsorted(end, own["opens"] + duration)
        count = (np.searchsorted(begin + duration, own["closes"], "right") - first).clip(1)
        check_limit(
            orders.table.source,
            count.sum() + sum(map(len, parts)),
            MAX_PAIRS,
            "pairs of a job that may not pause and a shift",
        )
        own = own.with_columns(first=first, piece=pl.int_ranges(pl.Series(count), dtype=pl.Int32))
        own = own.filter(pl.col("first") < len(end)).explode("piece")
        period = own["first"] + own["piece"]
        parts.append(
            own.drop("first").with_columns(
                _OPENS.clip(pl.Series(begin[period])),
                pl.col("closes").clip(upper_bound=pl.Series(end[period])),
            )
        )
    pieces = pl.concat(parts).filter(~PINNED | (pl.col("closes") == _OPENS + _DURATION))
    lost = rows.join(pieces, "job", "anti")
    if len(lost):
        orders.column("uninterrupted").refuse_rows(
            lost["row"], "the job cannot run without a pause, in any working period or from its pin"
        )
    return pieces.sort("whole", "piece")
