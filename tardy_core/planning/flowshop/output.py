"""Writes flow shops' schedules as a table, as JSON and as a file."""

from collections.abc import Sequence

import polars as pl

from tardy_core.arrays import Ints
from tardy_core.planning.flowshop.plan import ShopPlan
from tardy_core.planning.output.json_document import json_lengths, json_times, members, totals
from tardy_core.planning.output.schedule_table import renamed
from tardy_core.planning.output.writers import WRITERS
from tardy_core.planning.values.clocks import Clock, DateClock
from tardy_core.planning.values.numbers import number_text

_BARE_DATE = r'^"\d+-\d\d-\d\d"$'


def schedule_table(plan: ShopPlan, as_text: bool = False) -> pl.DataFrame:
    """A row an operation, job after job, followed by the job's cells in the other columns.

    With due dates, each row has its job's `due`, `tardy`, `lateness` and `outcome`.

    Args:
        plan: What `plan_shop` gave.
        as_text: Give `start` and `end` as the table would write them, rather than as numbers.
    """
    shop, table = plan.shop, plan.operations
    shown = shop.clock.text if as_text else shop.clock.values
    table = table.with_columns(shown(table[edge]).alias(edge) for edge in ("start", "end"))
    if shop.instance:
        return table.select(pl.lit(shop.instance, pl.Int64).alias("instance"), pl.all())
    others = shop.others
    if shop.dates and shop.has_due_dates:
        jobs, dated = plan.jobs, isinstance(shop.clock, DateClock)
        due = (shop.clock.deadlines if dated else shown)(jobs["due"])
        lateness = (shop.clock.lengths if dated else shown)(jobs["lateness"])
        results = jobs.select(due=due, tardy="tardy", lateness=lateness, outcome="outcome")
        table = table.hstack(plan.by_operation(results))
        others = others.drop(shop.dates.headers.get("due", ()), strict=False)
    if not others.width:
        return table
    others = plan.by_operation(others)
    return table.hstack(others.rename(renamed(others.columns, table.columns)))


def encode(plans: Sequence[ShopPlan], suffix: str) -> bytes:
    """The schedules as one file of the kind that has this suffix."""
    suffix = suffix.lower()
    if suffix == ".json":
        return to_json(plans).encode()
    tables = (schedule_table(plan, as_text=suffix in (".csv", ".tsv")) for plan in plans)
    return WRITERS[suffix](pl.concat(tables, how="vertical_relaxed"))


def to_json(plans: Sequence[ShopPlan]) -> str:
    """One plan as an object, or several as a list of them. Every number is exact."""
    objects = ",\n".join(map(_as_object, plans))
    return f"{objects}\n" if len(plans) == 1 else f"[{objects}]\n"


def _as_object(plan: ShopPlan) -> str:
    shop = plan.shop
    lateness = {"late_weight": plan.objective, "weighted_lateness": plan.weighted_lateness}
    head = ({"instance": shop.instance} if shop.instance else {}) | {
        **totals(plan),
        "makespan": plan.makespan,
        "makespan_bound": plan.makespan_bound,
        **(lateness if shop.has_due_dates else {}),
        "seconds": plan.result.seconds,
        "order": plan.order.to_list(),
        "machines": shop.machines.to_list(),
        "unused_columns": shop.unused,
        "notes": (*shop.notes, *_unit_notes(shop.clock)),
    }
    return f'{{{members(head)}, "jobs": [\n{_jobs(plan)}\n]}}'


def _unit_notes(clock: Clock) -> list[str]:
    if isinstance(clock, DateClock):
        return ["The makespan is in seconds."]
    return ["Times are in seconds."] * clock.hours_and_minutes


def _jobs(plan: ShopPlan) -> str:
    """A line a job, in the input's order, with a start and an end for each machine."""
    clock, jobs, (start, end) = plan.shop.clock, plan.jobs, plan.on_the_clock
    dated = isinstance(clock, DateClock)

    def written(ticks: pl.Series) -> pl.Series:
        if dated:
            return json_times(clock, ticks)
        return number_text(clock.scale.to_numbers(ticks)).fill_null("null")

    def listed(ticks: Ints) -> pl.Series:
        return written(pl.Series(ticks.ravel())).reshape(ticks.shape).arr.join(",")

    name = pl.struct(job=jobs["job"]).struct.json_encode().str.strip_suffix("}")
    line = name + ',"start":[' + listed(start) + '],"end":[' + listed(end) + "]"
    if plan.shop.has_due_dates:
        bare = '"' + clock.deadlines(jobs["due"]) + '"'
        due = bare.zip_with(bare.str.contains(_BARE_DATE).fill_null(False), written(jobs["due"]))
        lateness = json_lengths(clock, jobs["lateness"]) if dated else written(jobs["lateness"])
        results = ',"due":{},"tardy":{},"lateness":{},"outcome":"{}"'
        line += pl.format(results, due, jobs["tardy"], lateness, jobs["outcome"])
    return str(pl.select((line + "}").str.join(",\n")).item())
