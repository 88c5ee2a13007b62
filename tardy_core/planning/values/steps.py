"""Refuses a table whose rows must follow one another, which a plan of single jobs would ignore."""

import re
from collections.abc import Mapping

import polars as pl

from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import JOBS, free_headers
from tardy_core.planning.tables.headers import ORDER, PRODUCTION_ORDER, key
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.selection import Selection
from tardy_core.planning.values.weights import yes_or_no

_REMEDY = (
    "tardy solve does not keep rows in such an order; give --column predecessor= only if they may "
    "run in any order"
)


def check_steps(selection: Selection, headers: Mapping[str, str], reading: Reading) -> pl.Series:
    """The rows' names, if no row waits for another or the user has said to ignore that.

    Steps that share their order's name are then told apart, as 4711/10 and 4711/20.
    """
    table, names = selection.table, selection.names
    step = _column("step", table, headers, reading)
    if reading.columns.get("predecessor") == "":
        if "job" not in headers or reading.alternatives or not names.is_duplicated().any():
            return names
        count = pl.int_range(1, pl.len() + 1).over(names).cast(pl.String)
        return (
            names
            + "/"
            + (table.names(step.name) if step else names.to_frame().select(count).to_series())
        )
    if before := _column("predecessor", table, headers, reading):
        waits = before.text.str.split(";").list.eval(pl.element().str.split(",").explode())
        gone = pl.concat([selection.left_out.done_names, selection.left_out.cancelled_names])
        unmet = waits.list.eval(~pl.element().str.strip_chars().is_in(gone.implode())).list.any()
        is_name = yes_or_no(before).is_null() | before.text.is_in(names.implode())
        before.refuse(unmet & is_name, _REMEDY)
    orders = (header for header in table.cells.columns if re.fullmatch(ORDER, key(header)))
    for header in dict.fromkeys([*filter(None, [headers.get("job")]), *orders]):
        is_routed = re.fullmatch(PRODUCTION_ORDER, key(header)) and not reading.alternatives
        if step is not None:
            _refuse_steps(table.column(header), step)
        elif is_routed and "machine" in headers:  # Odoo does not number an order's steps.
            _refuse_steps(table.column(header), table.column(headers["machine"]))
    return names


def _refuse_steps(order: Column, step: Column) -> None:
    rows = pl.DataFrame({"order": order.text, "step": step.text})
    later = (pl.col("step") != pl.first("step").over("order")) & pl.col("order").is_not_null()
    step.refuse(
        rows.select(later).to_series(),
        f"an earlier row has another step of the same {order.name}; if all jobs take one route, "
        f"use tardy flowshop; {_REMEDY}",
    )


def _column(role: str, table: Table, headers: Mapping[str, str], reading: Reading) -> Column | None:
    if role in reading.columns:
        return table.column(headers[role]).optional() if role in headers else None
    likeliest = JOBS.likeliest(role, free_headers(table, headers))
    return table.column(likeliest[0]).optional() if likeliest else None
