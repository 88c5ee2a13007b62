"""Turns a table's rows into windows: a job, a machine or any, a release, a duration, a due date."""

import polars as pl

from tardy_core.model.instance import ANY
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.machines import one_by_one
from tardy_core.planning.values.orders import Orders
from tardy_core.planning.working_times import WorkingTimes
from tardy_core.planning.working_windows import PINNED, in_working_time

TIMES = ("release", "duration", "due")

_MACHINE, _PIN = pl.col("machine"), pl.col("pin")


def read_windows(
    orders: Orders, working: WorkingTimes, alternatives: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The windows, each with its `row`, `job` and `machine`, and the twins that `Jobs` describes.

    A job's first window is the one in which it could end first.
    """
    rows, shop = _with_jobs(orders, alternatives), orders.shop
    grouped = rows["job"].n_unique() < len(orders.rows)
    if (
        len(shop.machines) == 1
        and not shop.has_setups
        and (free := shop.states["free"][0]) is not None
    ):
        rows = rows.with_columns(pl.col("release").clip(lower_bound=free))
    rows = _on_each_machine(orders, rows, working)
    if orders.rows["pin"].count():
        pinned = _pinned(orders, rows.filter(PINNED), working)
        rows = pl.concat([rows.filter(~PINNED), pinned])
    twins = rows.clear()
    if grouped and len(shop.machines) > 1 and not working.differ:
        rows, twins = _for_any_machine(rows, len(shop.machines))
    if grouped:
        rows = rows.sort("job", pl.col("release") + pl.col("duration"), "row", "machine")
    return rows, twins


def _with_jobs(orders: Orders, alternatives: bool) -> pl.DataFrame:
    """The rows, each with its `job`. Of a pinned job, only the rows that have the pin count."""
    rows = orders.rows.with_row_index("row")
    repeated = ~rows["name"].is_first_distinct()
    weight = pl.col("weight").fill_null(int(orders.weight_scale.ticks))
    if not repeated.any():
        return rows.with_columns(weight, job="row")
    if not alternatives:
        moves = rows.select(_MACHINE.ne_missing(_MACHINE.first().over("name")).any()).item()
        otherwise = (
            "if they are its steps, number them in a column Step"
            if moves
            else "if they are jobs of their own, which may run in any order, give --column job= to "
            "number them"
        )
        orders.column("job").refuse(
            repeated,
            "an earlier row has that name; if the job needs only one of its rows, as a choice of "
            f"windows or machines, give --alternatives, and {otherwise}",
        )
    rows = rows.with_columns(job=pl.col("row").min().over("name").rank("dense") - 1)
    for role, name in (("weight", "weight"), ("pinned", "pin")):
        differs = rows.select(pl.col(name) != pl.col(name).drop_nulls().first().over("job"))
        if role in orders.headers:
            orders.column(role).refuse(differs.to_series(), "another row of this job differs")
    undated = pl.col("due").is_null()
    orders.column("due").refuse(
        rows.select(undated & ~undated.all().over("job")).to_series(),
        "another row of this job has one",
    )
    return (
        rows.with_columns(pl.col("weight", "required", "uninterrupted").max().over("job"))
        .filter(PINNED | ~PINNED.any().over("job"))
        .with_columns(weight)
    )


def _on_each_machine(orders: Orders, rows: pl.DataFrame, working: WorkingTimes) -> pl.DataFrame:
    """A row for each machine that a row lists, or that its pin does; -1 while any will do."""
    if not (working.differ or rows["machine"].count() or rows["pin_machine"].count()):
        return rows.with_columns(machine=pl.lit(ANY, pl.Int64)).drop("pin_machine")
    both = _MACHINE.list.set_intersection("pin_machine")
    rows = rows.with_columns(machine=pl.coalesce(both, "machine", "pin_machine")).drop(
        "pin_machine"
    )
    allowed = rows.select(_MACHINE.list.len().fill_null(1) > 0).to_series()
    rows = _narrowed(
        orders, rows, allowed, "the job cannot run on the machine that it is pinned to"
    )
    if not working.differ:
        rows = rows.with_columns(_MACHINE.fill_null(pl.lit([ANY], pl.List(pl.Int64))))
    return one_by_one(rows, len(orders.shop.machines), orders.table.source)


def _for_any_machine(rows: pl.DataFrame, count: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Windows that are alike on every machine become one, which the solver can share out."""
    alike = ("job", *TIMES)
    rows = rows.with_columns(twin=_MACHINE.filter(_MACHINE != ANY).n_unique().over(alike) == count)
    twins = rows.filter("twin", _MACHINE != ANY).select(*alike, "machine", "row")
    shared = rows.filter("twin").unique(alike, keep="first").with_columns(_MACHINE * 0 + ANY)
    rows = pl.concat([rows.filter(twin=False), shared]).drop("twin")
    return rows, twins.unique([*alike, "machine"], keep="first")


def _pinned(orders: Orders, rows: pl.DataFrame, working: WorkingTimes) -> pl.DataFrame:
    """The windows that can keep their pins. A job's are all on time, or else all late."""
    shop, instant = orders.shop, pl.col("duration") == 0
    released = (pl.col("own_release") <= _PIN).fill_null(True)
    rows = _narrowed(orders, rows, released, "that is before the job's release")
    pin, machine = rows["pin"].to_numpy(), rows["machine"].to_numpy()
    at_work = pl.Series(working.starting(working.elapsed(pin, machine), machine) == pin)
    rows = _narrowed(
        orders, rows, instant | at_work | pl.col("running"), "the calendar has no work then"
    )
    free = shop.states["free"]
    free = pl.concat([free, free.sort().head(1)])  # The last is for any machine.
    is_free = (free.gather(rows["machine"]) <= _PIN).fill_null(True)
    rows = _narrowed(
        orders, rows, instant | is_free, "by --initial-state its machine is not yet free"
    )
    closes, machine = in_working_time(rows, working)["closes", "machine"].to_numpy().T
    end = pl.when(instant).then(_PIN).otherwise(pl.Series(working.ending(closes, machine)))
    rows = rows.with_columns(late=(end > pl.col("due")).fill_null(False))
    rows = rows.sort("job", "late", "duration", "release", "row", "machine")
    rows = rows.filter(pl.struct("job", "machine").is_first_distinct())
    worse = pl.col("late") & ~pl.col("late").all().over("job")
    advice = "say where it runs, as in --pin JOB=TIME@MACHINE"
    _refuse(
        orders,
        rows.filter(worse, _PIN.lt(pl.col("due")), ~pl.col("required")),
        f"from there the job is late on only some of its machines; {advice}",
    )
    rows = rows.filter(~worse).drop("late")
    if len(shop.machines) > 1:
        undecided = ((_MACHINE == ANY) | (pl.len().over("job") > 1)) & ~instant.all().over("job")
        alike = not (
            shop.has_setups or working.differ or len(shop.downtime) or "machine" in orders.headers
        )
        running = rows.filter("running", undecided & (not alike))
        _refuse(
            orders,
            running,
            "the job is running, so name its machine, or give its plan with --previous",
        )
        under_way = rows.filter(orders.start > _PIN, undecided & shop.has_setups)
        _refuse(orders, under_way, f"that is before the plan's start, so {advice}")
    return rows


def _narrowed(
    orders: Orders, rows: pl.DataFrame, keep: pl.Expr | pl.Series, advice: str
) -> pl.DataFrame:
    """The windows to `keep`; a pinned job that is left with none is refused."""
    rows = rows.with_columns(keep=keep)
    _refuse(orders, rows.filter(PINNED).filter(~pl.col("keep").any().over("job")), advice)
    return rows.filter("keep").drop("keep")


def _refuse(orders: Orders, windows: pl.DataFrame, advice: str) -> None:
    if len(windows):
        table, text = orders.table, orders.clock.text(orders.rows["pin"])
        Column(
            "the start" if windows["running"].any() else "the pinned start",
            text,
            table.source,
            table.rows,
        ).refuse_rows(windows["row"], advice)
