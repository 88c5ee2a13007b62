"""The plan as JSON, with every number exact."""

import json
from dataclasses import asdict
from decimal import Decimal

import polars as pl

from tardy_core.planning.clocks import DateClock
from tardy_core.planning.explaining import Insistence
from tardy_core.planning.formats.frames import as_text
from tardy_core.planning.plan import Plan
from tardy_core.planning.tabulating import renamed, results, typed_table


def to_json(plan: Plan, insistence: Insistence | None = None) -> str:
    """The totals, how the table was read, and the `jobs` in the input's order."""
    orders = plan.jobs.orders
    head = {
        "status": plan.status,
        "objective": plan.objective,
        "lower_bound": plan.lower_bound,
        "seconds": plan.result.seconds,
        "columns": orders.headers,
        "unused_columns": orders.unused,
        "notes": orders.notes,
    } | ({"insist": asdict(insistence)} if insistence else {})
    return f'{{{_members(head)}, "jobs": [\n{_jobs(plan)}\n]}}\n'


def _members(values: dict[str, object]) -> str:
    def encoded(value: object) -> str:
        if isinstance(value, dict):
            return f"{{{_members(value)}}}"
        return f"{value:f}" if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)

    return ", ".join(f"{json.dumps(key)}: {encoded(value)}" for key, value in values.items())


def _jobs(plan: Plan) -> str:
    orders, clock = plan.jobs.orders, plan.jobs.orders.clock
    added = results(plan, clock.text).with_columns(job=plan.rows["name"])
    if plan.why is not None:
        why = plan.rows.select("job").join(plan.why, on="job", how="left", maintain_order="left")
        added = added.with_columns(why["windows"], promise_is_earliest=why["earliest"])
    given = typed_table(plan, added).drop(added.columns)
    name = orders.headers.get("job", "")
    given = given.drop(
        renamed(orders.table.cells.columns, added.columns).get(name, name), strict=False
    )
    times = [name for name in ("start", "end", "promise") if name in added.columns]
    if isinstance(clock, DateClock):
        spelled = [pl.format('"{}"', pl.col(name).str.replace(" ", "T")) for name in times]
    else:
        spelled = [
            pl.format('"{}"', name) if clock.hours_and_minutes else pl.col(name) for name in times
        ]
    rest = added.drop("job", *times).hstack([_plain(column) for column in given])
    line = pl.concat_str(
        pl.struct("job").struct.json_encode().str.strip_suffix("}"),
        *(
            pl.format(f'"{name}":{{}}', time.fill_null("null"))
            for name, time in zip(times, spelled, strict=True)
        ),
        pl.lit(rest.to_struct().struct.json_encode().str.strip_prefix("{")),
        separator=",",
    )
    return str(added.select(line.str.join(",\n")).item())


def _plain(column: pl.Series) -> pl.Series:
    return as_text(column) if column.dtype in (pl.Binary, pl.Object) else column
