"""Lays a plan out as a table: the input's own columns, and the results beside them."""

from collections.abc import Callable, Collection

import polars as pl

from tardy_core.planning.changes import changes
from tardy_core.planning.plan import Plan
from tardy_core.planning.tables.columns import is_plan
from tardy_core.planning.values.clocks import DateClock

TIMES = ("start", "end", "setup_start", "setup_end", "promise")
_ON_REQUEST = ({"setup", "setup_start", "setup_end"}, {"promise", "reason"}, {"change"})
"""The results that only some plans have."""


def results(plan: Plan, shown: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """What the plan adds to each job's row, with times `shown` as values or as text."""
    added = plan.rows.select("job", "start", "end", "tardy", "outcome")
    if plan.jobs.machines.names:
        added = added.with_columns(plan.jobs.machines.named(plan.rows["machine"]))
    if plan.jobs.has_changeovers:
        clock = plan.jobs.orders.clock
        length = (clock.lengths if isinstance(clock, DateClock) else shown)(plan.rows["setup"])
        added = added.with_columns(length.alias("setup"), *plan.rows["setup_start", "setup_end"])
    if found := changes(plan):
        added = added.with_columns(found.column)
    if plan.why is not None:
        why = plan.why.select("job", "promise", "reason")
        added = added.join(why, on="job", how="left", maintain_order="left")
    times = [shown(added[name]).alias(name) for name in TIMES if name in added.columns]
    added = added.with_columns(*times, job=plan.rows["name"])
    return added.drop("job") if "job" in plan.jobs.orders.headers else added


def renamed(given: Collection[str], added: Collection[str]) -> dict[str, str]:
    """New names for those of the input's `given` columns that the `added` ones would hide.

    An earlier plan's machines get a name that no later reading takes for where a job may run. Its
    set-ups and promises are renamed too, lest they be taken for this plan's.
    """
    stale = {
        name for names in _ON_REQUEST if is_plan(given) and names <= {*given} for name in names
    }
    taken, names = {name.casefold() for name in given} | set(added), {}
    for name in (name for name in given if name.casefold() in added or name in stale):
        names[name] = (
            "earlier machine" if name == "machine" and is_plan(given) else f"{name} (input)"
        )
        while names[name].casefold() in taken:
            names[name] += " (input)"
        taken.add(names[name].casefold())
    return names


def schedule_table(plan: Plan, added: pl.DataFrame | None = None) -> pl.DataFrame:
    """A row a job, in the input's order: the input's columns, and then the results.

    Args:
        plan: If it is explained, the results have `promise` and `reason` too.
        added: Columns to put in place of the usual `start`, `end`, `tardy` and `outcome`.
    """
    added = results(plan, plan.jobs.orders.clock.values) if added is None else added
    given = plan.jobs.orders.table.as_given()[plan.rows["row"]]
    return given.rename(renamed(given.columns, added.columns)).hstack(added)


def typed_table(plan: Plan, added: pl.DataFrame) -> pl.DataFrame:
    """`schedule_table`, with columns that were read as text given the type that loses nothing."""
    table, orders = schedule_table(plan, added), plan.jobs.orders
    if orders.table.typed:
        return table
    keep = {orders.headers.get("job"), *added.columns}
    return pl.DataFrame(column if column.name in keep else _restored(column) for column in table)


def _restored(text: pl.Series) -> pl.Series:
    """The column in the first type from which its text can be had back."""
    text = text.replace("", None)
    if text.is_in(["true", "false"]).all() and text.count():
        return text == "true"
    if text.str.contains(r"^-?[\d.: -]+$").all() and text.count():
        for typed in (
            text.cast(pl.Int64, strict=False),
            text.cast(pl.Float64, strict=False),
            text.str.to_date("%Y-%m-%d", strict=False),
            text.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False),
        ):
            if typed.cast(pl.String).str.replace(r"\.0+$", "").eq_missing(text).all():
                return typed
    return text
