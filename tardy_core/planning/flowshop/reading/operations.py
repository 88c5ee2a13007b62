"""Reads a flow shop from a table with a row an operation: a job, a machine and a duration."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.flowshop.reading.columns import LINE
from tardy_core.planning.flowshop.reading.dates import Cells, Durations, with_dates
from tardy_core.planning.flowshop.shop import Shop
from tardy_core.planning.output.wording import listed
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import columns_of, free_headers
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.durations import read_durations
from tardy_core.planning.values.job_columns import naming_headers, work_headers
from tardy_core.planning.values.machines import name_key
from tardy_core.planning.values.numbers import decimal_mark
from tardy_core.planning.values.scaling import on_one_clock
from tardy_core.planning.values.selection import select_rows
from tardy_core.planning.values.units import unit_in, unit_of_option
from tardy_core.planning.values.work import WORK, read_work

_OTHER_ROUTES = "in a flow shop all jobs take one route, and other shops are for tardy solve"


def read_operations(table: Table, reading: Reading) -> Shop | None:
    """The shop, or None unless rows share a job's name, and have a machine and a duration."""
    if (headers := _headers(table, reading)) is None:
        return None
    table, names = open_rows(table, headers, reading)
    columns = columns_of(table, headers)
    columns["job"].refuse(columns["job"].text.is_null(), "every operation needs one")
    machine = columns.get("machine") or columns["step"]
    rows, route = _routed(names, machine, columns.get("step"))
    mark = reading.decimal or decimal_mark([columns[r] for r in WORK if r in columns], table)
    work = read_work(columns, mark, reading)
    durations, option = work.lengths["duration"], unit_of_option(reading.unit)
    unit = unit_in(durations.name) or option
    lengths = read_durations(durations, work.marks.get("duration", mark))
    clock, ticks, unit_notes = on_one_clock({"all": lengths}, {"all": unit}, option or unit)
    others, other_notes = _of_whole_jobs(table, headers, names)
    notes = (*table.notes, "Each row was read as an operation.", *work.notes, *unit_notes)
    shop = Shop(
        table.source,
        ticks["all"][rows].to_numpy().reshape(-1, len(route)),
        names.unique(maintain_order=True),
        route,
        clock,
        (*notes, *other_notes),
        others,
    )
    timed = Durations(durations, work.marks.get("duration", mark), unit_in(durations.name))
    cells = Cells(table, headers, [timed], rows.to_numpy().reshape(-1, len(route)), unit_notes)
    return with_dates(shop, cells, replace(reading, columns={"predecessor": "", **reading.columns}))


def open_rows(
    table: Table, headers: Mapping[str, str], reading: Reading
) -> tuple[Table, pl.Series]:
    """The rows that are neither done nor cancelled, and their names."""
    selection = select_rows(table, headers, reading, datetime.now(UTC))
    if selection.names.is_empty():
        raise InputError(
            f"{table.source} has no jobs that are not done or cancelled; --column status= plans "
            "those too"
        )
    table, names = selection.table, selection.names
    if len(begun := names.filter(selection.in_progress).unique(maintain_order=True)):
        note = f"In progress, but planned whole and in any turn: {listed(begun)}."
        table = replace(table, notes=(*table.notes, note))
    return table, names


def _headers(table: Table, reading: Reading) -> dict[str, str] | None:
    free = free_headers(table, {})
    labelled = any(reading.columns.get(r) or LINE.fitting(r, free) for r in ("machine", "step"))
    if not labelled:
        return None
    found = LINE.assign(table, reading.columns, ["job", "machine"])
    if "job" not in found or not table.names(found["job"]).is_duplicated().any():
        return None
    if "step" not in reading.columns:
        steps = LINE.likeliest("step", free_headers(table, found))
        found |= {"step": steps[0]} if steps else {}
    named = replace(reading, columns={**reading.columns, **found})
    found = work_headers(table, naming_headers(table, named), named)
    has_place = {"machine", "step"} & set(found)
    return found if has_place and {"duration", "per_piece"} & set(found) else None


def _routed(names: pl.Series, machine: Column, step: Column | None) -> tuple[pl.Series, pl.Series]:
    """The rows' positions, job after job along the route, and the route's machines.

    Operations follow their step numbers, or if there are none, the order of the rows.
    """
    machine.refuse(
        machine.text.is_null() | machine.text.str.contains("[;|]"),
        f"an operation needs one machine; {_OTHER_ROUTES}",
    )
    number = pl.repeat(0.0, len(names), eager=True)
    if step is not None:
        given = step.text.str.extract(r"^\D*(\d+(?:\.\d+)?)(?:e0)?$").cast(pl.Float64)
        is_numbered = step is not machine or step.text.str.contains(r"^\d").all()
        number = given if is_numbered and not given.has_nulls() else number
    rows = pl.DataFrame({"job": names, "machine": name_key(machine.text), "number": number})
    rows = rows.with_row_index("row").sort(pl.min("row").over("job"), "number", "row")
    again = rows.filter(~pl.struct("job", "machine").is_first_distinct())["row"]
    machine.refuse_rows(again, f"the job visits that machine twice; {_OTHER_ROUTES}")
    routes = rows.group_by("job", maintain_order=True).agg("machine", "row")
    usual = routes.row(routes["machine"].list.len().arg_max() or 0, named=True)
    route = machine.text[usual["row"]].str.replace(r"^(\d+)(?:\.0+)?$", "M$1")
    for job, _, own in routes.filter(pl.col("machine") != pl.lit(usual["machine"])).head(1).rows():
        visits, usually = (", ".join(machine.text[each]) for each in (own, usual["row"]))
        skip = "; a row with a duration of 0 skips a machine" * (len(own) < len(route))
        machine.refuse_rows(
            pl.Series(own[:1]),
            f"{job} visits {visits}, but {usual['job']} visits {usually}; {_OTHER_ROUTES}{skip}",
        )
    return rows["row"], route


def _of_whole_jobs(
    table: Table, headers: Mapping[str, str], names: pl.Series
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The unused columns that have one value a job, and a note on the others."""
    job, given = headers["job"], table.as_given()
    rows = given.drop(*set(headers.values()) - {job}).with_columns(names.alias(job))
    values = rows.group_by(job, maintain_order=True).agg(pl.all().drop_nulls().unique()).drop(job)
    varied = [column.name for column in values if (column.list.len() > 1).any()]
    note = f"Columns that differ within a job were left out: {', '.join(varied)}."
    return values.drop(varied).select(pl.all().list.first()), (note,) if varied else ()
