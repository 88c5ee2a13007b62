"""States a table's precedences for its instance, and the pauses that relate the clocks."""

import numpy as np
import polars as pl

from tardy_core.arrays import Ints
from tardy_core.planning.values.orders import Orders
from tardy_core.planning.working_times import WorkingTimes


def arcs_of(orders: Orders, windows: pl.DataFrame, working: WorkingTimes) -> Ints:
    """The instance's `after`. What follows a running job waits in its stead for those before it.

    A job that takes no time does not stand in a machine's hours. So where those differ, what
    follows it waits for its predecessors too.
    """
    if orders.after.is_empty():
        return np.empty((0, 2), np.int64)
    own = windows.filter("own")
    arcs = orders.after.select(pl.all().replace_strict(own["name"], own["job"].cast(pl.Int64)))
    arcs, running = arcs.rename({"name": "job"}), own.filter("running")["job"].cast(pl.Int64)
    instant = windows.filter(duration=0).filter(
        pl.col("job").is_in(arcs["job"].implode()) & working.differ
    )
    if len(dated := instant.drop_nulls("due")):
        orders.column("duration").refuse_rows(
            dated["row"],
            "where machines' hours differ, a job with a predecessor and a due date must take time",
        )
    bypassed, count = pl.concat([running, instant["job"].cast(pl.Int64)]).implode(), 0
    while count < (count := len(arcs)):
        through = arcs.filter(pl.col("job").is_in(bypassed)).rename({"job": "between"})
        longer = arcs.join(through, left_on="predecessor", right_on="between")
        arcs = pl.concat([arcs, longer.select("job", predecessor="predecessor_right")]).unique()
    return arcs.filter(~pl.col("job").is_in(running.implode())).sort(pl.all()).to_numpy()


def pauses_of(working: WorkingTimes) -> Ints:
    """The instance's `pauses`: none if the machines share a clock."""
    pauses = [np.empty((0, 3), np.int64)]
    first = min((own.opening[0] for own in working.clocks), default=0)
    for machine, own in enumerate(working.clocks if working.differ else ()):
        length = own.opening - np.r_[first, own.closing[:-1]]
        pauses.append(np.c_[np.full_like(length, machine), own.worked[:-1], length])
    return np.concatenate(pauses)
