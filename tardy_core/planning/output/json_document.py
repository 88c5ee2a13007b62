"""Writes a plan as JSON, with every number exact."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from tardy_core.planning.changes import KINDS, changes
from tardy_core.planning.explanations.bottleneck import bottleneck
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
        "late_weight": plan.late_weight,
        "weighted_lateness": plan.weighted_lateness,
        "seconds": plan.result.seconds,
        "columns": orders.headers,
        "unused_columns": orders.unused,
        "left_out": orders.left_out.counts,
        "notes": orders.notes,
    }
    if changed := changes(plan):
        named = {kind.replace(" ", "_"): changed.named(kind).to_list() for kind in KINDS}
        head["changes"] = named | {"gone": changed.gone.to_list()}
    several = len(plan.jobs.machines) > 1
    if plan.what_if:
        unasked = ("plan",) if several else ("plan", "machine", "bottleneck")
        head["insist"] = {k: v for k, v in vars(plan.what_if).items() if k not in unasked}
    if several and plan.why is not None:
        head["bottleneck"] = found.machines if (found := bottleneck(plan)) else []
    shop = plan.jobs.machines.names or plan.jobs.has_changeovers
    machines = f', "machines": [\n{_machines(plan)}\n]' if shop else ""
    return f'{{{members(head)}{machines}, "jobs": [\n{_jobs(plan)}\n]}}\n'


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
    clock = plan.jobs.orders.clock
    added = results(plan, partial(json_times, clock)).with_columns(job=plan.rows["name"])
    if plan.jobs.has_changeovers:
        added = added.with_columns(setup=json_lengths(clock, plan.rows["setup"]))
    if plan.why is not None:
        why = plan.rows.select("job").join(plan.why, on="job", how="left", maintain_order="left")
        added = added.with_columns(why["windows"])
    times = [name for name in added.columns if name in (*TIMES, "setup")]
    return _objects(added.hstack(list(_passed_on(plan, added))), "job", times)


def _machines(plan: Plan) -> str:
    clock, loads = plan.jobs.orders.clock, plan.loads
    rows = loads.with_columns(
        plan.jobs.machines.named(loads["machine"]),
        load=json_lengths(clock, loads["load"]),
        changeover=json_lengths(clock, loads["changeover"]),
        end=json_times(clock, loads["end"]),
    )
    return _objects(rows, "machine", ["load", "changeover", "end"])


def _objects(rows: pl.DataFrame, name: str, times: list[str]) -> str:
    """Polars would put decimals in quotes, so the `times` are spliced into its JSON as text."""
    line = pl.concat_str(
        pl.struct(name).struct.json_encode().str.strip_suffix("}"),
        *(pl.format(f'"{time}":{{}}', time) for time in times),
        rows.drop(name, *times).to_struct().struct.json_encode().str.strip_prefix("{"),
        separator=",",
    )
    return str(rows.select(line.str.join(",\n")).item())


def json_lengths(clock: Clock, ticks: pl.Series) -> pl.Series:
    """Beside dates, as in ISO 8601."""
    if isinstance(clock, DateClock):
        return ('"PT' + clock.lengths(ticks).str.to_uppercase() + '"').fill_null("null")
    return json_times(clock, ticks)


def json_times(clock: Clock, ticks: pl.Series) -> pl.Series:
    """Moments as JSON: exact numbers, or beside dates as in ISO 8601."""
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
