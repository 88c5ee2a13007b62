"""Writes a plan as JSON, with every number exact."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from tardy_core.planning.output.schedule_table import TIMES, results, typed_table
from tardy_core.planning.plan import Plan
from tardy_core.planning.tables.frames import as_text
from tardy_core.planning.values.clocks import Clock, DateClock

if TYPE_CHECKING:
    from tardy_core.planning.flowshop import ShopPlan


def to_json(plan: Plan) -> str:
    """The totals, how the table was read, and the `jobs` in the input's order."""
    orders = plan.jobs.orders
    head = {
        **totals(plan),
        "seconds": plan.result.seconds,
        "columns": orders.headers,
        "unused_columns": orders.unused,
        "notes": orders.notes,
    } | ({"insist": asdict(plan.what_if)} if plan.what_if else {})
    return f'{{{members(head)}, "jobs": [\n{_jobs(plan)}\n]}}\n'


def totals(plan: "Plan | ShopPlan") -> dict[str, object]:
    """The `status`, `objective` and `lower_bound` of a plan for one machine or for a flow shop."""
    return {"status": plan.status, "objective": plan.objective, "lower_bound": plan.lower_bound}


def members(values: Mapping[str, object]) -> str:
    """The inside of a JSON object, in which decimals are exact numbers."""

    def encoded(value: object) -> str:
        if isinstance(value, dict):
            return f"{{{members(value)}}}"
        return f"{value:f}" if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)

    return ", ".join(f"{json.dumps(key)}: {encoded(value)}" for key, value in values.items())


def _jobs(plan: Plan) -> str:
    """Polars would put decimals in quotes, so the times are spliced into its JSON as text."""
    shown = partial(_times, plan.jobs.orders.clock)
    added = results(plan, shown).with_columns(job=plan.rows["name"])
    if plan.why is not None:
        why = plan.rows.select("job").join(plan.why, on="job", how="left", maintain_order="left")
        added = added.with_columns(why["windows"], promise_is_earliest=why["earliest"])
    times = [name for name in TIMES if name in added.columns]
    rest = added.drop("job", *times).hstack(list(_passed_on(plan, added)))
    line = pl.concat_str(
        pl.struct("job").struct.json_encode().str.strip_suffix("}"),
        *(pl.format(f'"{name}":{{}}', name) for name in times),
        rest.to_struct().struct.json_encode().str.strip_prefix("{"),
        separator=",",
    )
    return str(added.select(line.str.join(",\n")).item())


def _times(clock: Clock, ticks: pl.Series) -> pl.Series:
    text = clock.text(ticks)
    if isinstance(clock, DateClock) or clock.hours_and_minutes:
        with_seconds = text.str.replace(r" (\d\d:\d\d)([-+]|$)", " $1:00$2")
        text = '"' + with_seconds.str.replace(" ", "T") + '"'
    return text.fill_null("null")


def _passed_on(plan: Plan, added: pl.DataFrame) -> Iterator[pl.Series]:
    """The input's columns, but for the names, which `job` has."""
    orders = plan.jobs.orders
    for header, column in zip(orders.table.cells.columns, typed_table(plan, added), strict=False):
        if header != orders.headers.get("job"):
            yield as_text(column) if column.dtype in (pl.Binary, pl.Object) else column
