"""Refuses a table whose rows must follow one another, which a plan of single jobs would ignore."""

import re
from collections.abc import Mapping

import polars as pl

from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import JOBS, free_headers
from tardy_core.planning.tables.headers import ORDER, key
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.selection import Selection
from tardy_core.planning.values.weights import yes_or_no

_REMEDY = (
    "tardy solve does not keep rows in such an order; if all jobs take one route, use tardy "
    "flowshop, and if the rows may run in any order, give --column predecessor="
)


def check_steps(selection: Selection, headers: Mapping[str, str], reading: Reading) -> pl.Series:
    """The rows' names, if no row waits for another or the user has said to ignore that.

    Steps that share their order's name are then told apart, as 4711/10 and 4711/20.
    """
    table, names = selection.table, selection.names
    step = _column("step", table, headers, reading)
    if reading.columns.get("predecessor") == "":
        if step is None or "job" not in headers or not names.is_duplicated().any():
            return names
        return names + ("/" + table.names(step.name))
    if before := _column("predecessor", table, headers, reading):
        waits = before.text.str.split(";").list.eval(pl.element().str.split(",").explode())
        gone = pl.concat([selection.left_out.done_names, selection.left_out.cancelled_names])
        unmet = waits.list.eval(~pl.element().str.strip_chars().is_in(gone.implode())).list.any()
        is_name = yes_or_no(before).is_null() | before.text.is_in(names.implode())
        before.refuse(unmet & is_name, _REMEDY)
    orders = (header for header in table.cells.columns if re.fullmatch(ORDER, key(header)))
    for header in dict.fromkeys([*filter(None, [headers.get("job")]), *orders]) if step else ():
        assert step is not None
        rows = pl.DataFrame({"order": table.column(header).text, "step": step.text})
        later = pl.col("step") != pl.first("step").over("order")
        step.refuse(
            rows.select(later & pl.col("order").is_not_null()).to_series(),
            f"an earlier row has another step of the same {header}; {_REMEDY}",
        )
    return names


def _column(role: str, table: Table, headers: Mapping[str, str], reading: Reading) -> Column | None:
    if role in reading.columns:
        return table.column(headers[role]).optional() if role in headers else None
    likeliest = JOBS.likeliest(role, free_headers(table, headers))
    return table.column(likeliest[0]).optional() if likeliest else None
