"""Finds a line's columns of releases, due dates and weights, and refuses what it cannot heed."""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.flowshop.reading.columns import LINE
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import free_headers
from tardy_core.planning.tables.table import Table
from tardy_core.planning.values.dates import LIKE_A_DATE
from tardy_core.planning.values.doubts import (
    check_unused,
    either_way,
    is_mostly,
    without_zero_dates,
)
from tardy_core.planning.values.job_columns import says_nothing
from tardy_core.planning.values.orders import read_uninterrupted
from tardy_core.planning.values.units import words
from tardy_core.planning.values.weights import yes_or_no

_ROLES = ("release", "due", "weight")
_LIKE_DUE = re.compile(
    r"\b(due|deadline|ship|dispatch|despatch|deliver|promis|need|target|request|commit|latest"
    r"|finish|end\b|liefer|versand|fällig)|termin\b"
)
_UNHEEDED = {
    "predecessor": "could keep some jobs waiting",
    "pinned": "could fix when jobs start",
    "required": "could say that some jobs must be on time",
    "started": "could say that some jobs are running",
    "remaining": "could say that some jobs are partly done",
    "spent": "could say that some jobs are partly done",
    "uninterrupted": "could say that some jobs may not pause",
}
_NOT_OF_A_LINE = dict.fromkeys(("machine", "setup", "base_quantity", "status"), "")
"""The roles that `check_unused` is not to ask about."""


def date_headers(table: Table, used: Mapping[str, str], reading: Reading) -> dict[str, str]:
    """The headers of the releases, due dates and weights; `used` has all that have another role.

    A role whose column is empty has none, and weights count only beside due dates.
    """
    found = dict(used)
    for role in (role for role in _ROLES if role not in reading.columns):
        if role != "weight" or "due" in found:
            filled = [h for h in LINE.fitting(role, free_headers(table, found)) if _has(table, h)]
            found |= LINE.find(role, table, filled)
    told = "weight" in reading.columns or reading.weights
    if "due" not in found and (reading.weights or "weight" in found):
        raise InputError(
            f"{table.source}: weights count only for late jobs, and no column is known to hold due "
            f"dates; say which with --column due=NAME; {table.listing}"
        )
    if "weight" in found and not told and says_nothing(table.column(found["weight"]).optional()):
        del found["weight"]
    if "due" in found:
        check_unused(table, found, replace(reading, columns={**reading.columns, **_NOT_OF_A_LINE}))
    elif "due" not in reading.columns:
        _check_no_due_dates(table, found)
    return {role: header for role, header in found.items() if role.split()[0] in _ROLES}


def _has(table: Table, header: str) -> bool:
    return bool(table.column(header).optional().text.count())


def _check_no_due_dates(table: Table, used: Mapping[str, str]) -> None:
    for header in free_headers(table, used):
        if _LIKE_DUE.search(" ".join(words(header))) and is_mostly(
            table.column(header), LIKE_A_DATE
        ):
            doubt = f"{header} could be when each job is due"
            raise either_way(table, doubt, "due", header, "if it is", "to ignore it")


def check_heeded(table: Table, used: Mapping[str, str], reading: Reading) -> None:
    """Refuse a column that asks for what one order of the jobs does not give."""
    dated = bool({"due", "release"} & set(used))
    matters = {"required": "due" in used, "uninterrupted": bool(reading.calendar)}
    matters |= {"started": dated, "remaining": dated, "spent": dated}
    for role, doubt in _UNHEEDED.items():
        fitting = [] if role in reading.columns else LINE.fitting(role, free_headers(table, used))
        for header in [used[role]] if role in used else fitting:
            if matters.get(role, True) and _asks(table, header, role):
                raise InputError(
                    f"{table.source}: {header} {doubt}, which tardy flowshop does not heed; give "
                    f"--column {role}= to plan without it"
                )


def _asks(table: Table, header: str, role: str) -> bool:
    """Whether any cell asks for something, as neither no nor 0 does."""
    column = without_zero_dates(table.column(header).optional())
    if role == "uninterrupted":
        return pl.select(pl.lit(read_uninterrupted(column))).to_series().any()
    if role == "predecessor":
        return column.text.n_unique() > 1
    return (column.text.str.contains(r"[^0:.,]") & yes_or_no(column).fill_null(True)).any()
