"""Writes flow shops' schedules as a table, as JSON and as a file."""

from collections.abc import Sequence

import polars as pl

from tardy_core.arrays import Ints
from tardy_core.planning.flowshop.plan import ShopPlan
from tardy_core.planning.output.json_document import members, totals
from tardy_core.planning.output.schedule_table import renamed
from tardy_core.planning.output.writers import WRITERS
from tardy_core.planning.values.numbers import number_text


def schedule_table(plan: ShopPlan, as_text: bool = False) -> pl.DataFrame:
    """A row an operation, job after job, followed by the job's cells in the unused columns.

    Args:
        plan: What `plan_shop` gave.
        as_text: Give `start` and `end` as the table would write them, rather than as numbers.
    """
    shop, table = plan.shop, plan.operations
    shown = shop.clock.text if as_text else shop.clock.values
    table = table.with_columns(shown(table[edge]).alias(edge) for edge in ("start", "end"))
    if shop.instance:
        return table.select(pl.lit(shop.instance, pl.Int64).alias("instance"), pl.all())
    if not shop.others.width:
        return table
    others = shop.others[plan.result.order.repeat(len(shop.machines))]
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
    head = ({"instance": shop.instance} if shop.instance else {}) | {
        **totals(plan),
        "seconds": plan.result.seconds,
        "order": plan.order.to_list(),
        "machines": shop.machines.to_list(),
        "unused_columns": shop.others.columns,
        "notes": (*shop.notes, *(["Times are in seconds."] * shop.clock.hours_and_minutes)),
    }
    return f'{{{members(head)}, "jobs": [\n{_jobs(plan)}\n]}}'


def _jobs(plan: ShopPlan) -> str:
    """A line a job, in the input's order, with a start and an end for each machine."""
    shop, start = plan.shop, plan.result.start

    def listed(ticks: Ints) -> pl.Series:
        text = number_text(shop.clock.scale.to_numbers(pl.Series(ticks.ravel())))
        return text.reshape(ticks.shape).arr.join(",")

    name = pl.struct(job=shop.names).struct.json_encode().str.strip_suffix("}")
    line = name + ',"start":[' + listed(start) + '],"end":[' + listed(start + shop.times) + "]}"
    return str(pl.select(line.str.join(",\n")).item())
