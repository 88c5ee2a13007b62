"""A planner's table of jobs by machines, as exact integers."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.planning.clocks import NumberClock
from tardy_core.planning.dates import LIKE_A_DATE
from tardy_core.planning.durations import read_durations
from tardy_core.planning.flowshop.headers import (
    HEADLESS,
    LIKE_A_DURATION,
    MACHINE_NAMES,
    NAMES,
    NO_MACHINES,
    units_in,
)
from tardy_core.planning.flowshop.shop import Rows, Shop, ShopReading, how_read, numbered_machines
from tardy_core.planning.layout import TOTAL, titles
from tardy_core.planning.limits import check_shape
from tardy_core.planning.numbers import decimal_mark
from tardy_core.planning.roles import header_named
from tardy_core.planning.scaling import on_one_clock
from tardy_core.planning.table import Column, Table
from tardy_core.planning.units import unit_of_option

_SKIPPED = r"^[-–—]$"
_UNTITLED = r"column \d+|Unnamed: \d+"


def shop_in(table: Table, reading: ShopReading) -> Shop:
    """The table's shop, or a refusal of the first cell that cannot be read."""
    if table.cells.is_empty():
        raise InputError(f"{table.source} has no jobs under its header; {table.listing}")
    rows = reading.rows or _rows_of(table)
    table = _turned(table) if rows == "machines" else table
    named_by = _name_column(table, reading)
    machines = _machines(table, named_by, reading)
    clock, times, unit_notes = _times(table, machines, reading)
    shop = Shop(
        table.source,
        times,
        table.names(named_by) if named_by else pl.int_range(len(times), eager=True),
        pl.Series(machines),
        clock,
        (*table.notes, how_read(rows, named=bool(named_by)), *unit_notes),
        table.as_given().drop(*machines, *filter(None, [named_by])),
    )
    if named_by is None:
        return shop
    names = replace(table.column(named_by), text=shop.names)
    names.refuse(
        ~shop.names.is_first_distinct(),
        "an earlier job has that name; a flow shop's table has a row a job and a column a "
        "machine, and --column job= numbers the jobs",
    )
    return _without_total(shop, names)


def _times(
    table: Table, machines: list[str], reading: ShopReading
) -> tuple[NumberClock, Ints, tuple[str, ...]]:
    columns = [_with_zeros(table.column(header)) for header in machines]
    mark = reading.decimal or decimal_mark(columns, table)
    option, own = unit_of_option(reading.unit), units_in(machines)
    cells = {str(k): read_durations(column, mark) for k, column in enumerate(columns)}
    units = {key: unit or option for key, unit in zip(cells, own, strict=True)}
    clock, ticks, notes = on_one_clock(cells, units, option or min(filter(None, own), default=None))
    return clock, np.column_stack([each.to_numpy() for each in ticks.values()]), notes


def _rows_of(table: Table) -> Rows:
    """Rows are machines if the first column says so, or if the others are all called jobs."""
    first, *others = table.cells.columns
    called_jobs = all(re.fullmatch(r"(?i)(j|job|order)[ _#-]*\d+", header) for header in others)
    labelled = MACHINE_NAMES.score([first]) and not NAMES.score(others)
    return "machines" if labelled or (others and called_jobs) else "jobs"


def _turned(table: Table) -> Table:
    """A table with a row a machine, as one with a row a job."""
    first, *jobs = table.cells.columns
    if MACHINE_NAMES.score([first]) or _holds_names(table.column(first)):
        machines = table.names(first)
    else:
        jobs, machines = [first, *jobs], numbered_machines(range(table.cells.height))
    check_shape(table.source, len(jobs), len(machines))
    corner, *headers = titles(("job", *machines), (None,) * (len(machines) + 1))
    cells = pl.DataFrame(table.column(job).text.alias(job) for job in jobs).transpose(
        include_header=HEADLESS not in table.notes, header_name=corner, column_names=headers
    )
    places = pl.Series([f"column {job}" for job in jobs], dtype=pl.String)
    return replace(table, cells=cells, rows=places, typed=False)


def _name_column(table: Table, reading: ShopReading) -> str | None:
    """The column that is called so, or else the first if it holds no durations."""
    found = NAMES.assign(table, reading.columns).get("job")
    if found or "job" in reading.columns:
        return found
    first = table.column(table.cells.columns[0])
    if _holds_names(first):
        return first.name
    steps = first.text.cast(pl.Int64, strict=False).diff().drop_nulls()
    if len(steps) > 2 and (steps == 1).all() and not reading.machines:
        raise InputError(
            f"{table.source}: {first.name} could number the jobs or be a machine; give "
            f'--column "job={first.name}" if it numbers them, or --column job= if not'
        )
    return None


def _machines(table: Table, named_by: str | None, reading: ShopReading) -> list[str]:
    """The columns that were asked for, or else each that has any duration and could have one."""
    if reading.machines:
        return [header_named(table, name) for name in reading.machines]
    first, *others = table.cells.columns
    machines = [
        header
        for header in (others if _holds_names(table.column(first)) else [first, *others])
        if header != named_by
        and not (NAMES.score([header]) or NO_MACHINES.score([header]))
        and _has_durations(table.column(header))
    ]
    if not machines:
        raise InputError(
            f"{table.source}: no column holds durations; a flow shop's table has a row a job and "
            f"a column a machine; {table.listing}"
        )
    for header in (header for header in machines if re.fullmatch(_UNTITLED, header)):
        raise InputError(
            f"{table.source}: {header} has numbers but no header; give it one, or name the "
            "machines with --machine"
        )
    return machines


def _holds_names(first: Column) -> bool:
    return bool(re.fullmatch(_UNTITLED, first.name)) or not _has_durations(first)


def _has_durations(column: Column) -> bool:
    """Whether any cell seems meant as a duration, so that no slip can hide a machine."""
    text = column.text
    return (text.str.contains(LIKE_A_DURATION) & ~text.str.contains(LIKE_A_DATE)).any()


def _with_zeros(column: Column) -> Column:
    column.refuse(
        column.text.is_null(),
        "write 0 where a job skips a machine; if this is no machine, name them with --machine",
    )
    return replace(column, text=column.text.str.replace(_SKIPPED, "0"))


def _without_total(shop: Shop, names: Column) -> Shop:
    """Totals such as 1:30 can only be known once they are read. None is ever taken for a job."""
    totals = names.text.str.contains(f"^(?:{TOTAL.pattern})$")
    sums_up = totals[-1] and (shop.times[:-1].sum(axis=0) == shop.times[-1]).all()
    names.refuse(
        totals[:-1] if sums_up else totals,
        "it is not a last row of sums; remove it, or rename it if it is a job",
    )
    if not sums_up:
        return shop
    return replace(
        shop,
        times=shop.times[:-1],
        names=shop.names[:-1],
        others=shop.others[:-1],
        notes=(*shop.notes, "The last row is a total, and was left out."),
    )
