"""One call from a frame of jobs to a frame of the schedule."""

from functools import partial
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from tardy_core.options import DEFAULT_TIME_LIMIT
from tardy_core.planning.jobs import read_jobs
from tardy_core.planning.plan import make_plan
from tardy_core.planning.reading import Reading
from tardy_core.planning.tabulating import renamed, results, schedule_table
from tardy_core.solving import solve

if TYPE_CHECKING:
    import pandas as pd

Frame = TypeVar("Frame", pl.DataFrame, "pd.DataFrame")


def schedule(
    frame: Frame,
    reading: Reading | None = None,
    *,
    method: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    threads: int | None = None,
    drop_late: bool = False,
) -> Frame:
    """The frame's jobs, in their order, with `start`, `end`, `tardy` and `outcome` added.

    A pandas frame keeps its index, and has the status, objective and bound in its `attrs`.
    """
    solver = partial(solve, method=method, time_limit=time_limit, seed=seed, threads=threads)
    plan = make_plan(read_jobs(frame, reading), solver, drop_late=drop_late)
    orders = plan.jobs.orders
    added = results(plan, orders.clock.values)
    if not orders.table.cells[orders.headers["due"]].dtype.is_decimal():
        added = added.with_columns(pl.col(pl.Decimal).cast(pl.Float64))
    if isinstance(frame, pl.DataFrame):
        return schedule_table(plan, added)
    given = frame.iloc[orders.table.rows[plan.rows["row"]].to_numpy() - 1]
    given = given.rename(columns=renamed(list(map(str, given.columns)), added.columns))
    table = given.assign(**{column.name: column.to_pandas().array for column in added})
    table.attrs = {
        "status": plan.status,
        "objective": plan.objective,
        "lower_bound": plan.lower_bound,
    }
    return table
