"""Which way round a flow shop's table lies, and which of its columns are names and machines."""

import re
from dataclasses import replace

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.flowshop.headers import (
    HEADLESS,
    LIKE_A_DURATION,
    MACHINE_NAMES,
    NAMES,
    NO_MACHINES,
)
from tardy_core.planning.flowshop.shop import Rows, ShopReading, numbered_machines
from tardy_core.planning.limits import check_shape
from tardy_core.planning.tables.columns import header_named
from tardy_core.planning.tables.layout import titles
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.dates import LIKE_A_DATE

_UNTITLED = r"column \d+|Unnamed: \d+"
_CALLED_A_MACHINE = r"(?i)(m|machine|stage|station|op)[ _-]*\d+|.*\)"


def rows_of(table: Table) -> Rows:
    """Rows are machines if the first column says so, or if the others are all called jobs."""
    first, *others = table.cells.columns
    called_jobs = all(re.fullmatch(r"(?i)(j|job|order)[ _#-]*\d+", header) for header in others)
    labelled = MACHINE_NAMES.score([first]) and not NAMES.score(others)
    return "machines" if labelled or (others and called_jobs) else "jobs"


def turned(table: Table) -> Table:
    """A table with a row a machine, as one with a row a job."""
    first, *jobs = table.cells.columns
    if MACHINE_NAMES.score([first]) or _holds_names(table.column(first)):
        machines = table.names(first)
    else:
        jobs, machines = [first, *jobs], numbered_machines(range(table.cells.height))
    if not jobs:
        raise InputError(f"{table.source} has no jobs beside its machines; {table.listing}")
    check_shape(table.source, len(jobs), len(machines))
    corner, *headers = titles(("job", *machines), (None,) * (len(machines) + 1))
    cells = pl.DataFrame(table.column(job).text.alias(job) for job in jobs).transpose(
        include_header=HEADLESS not in table.notes, header_name=corner, column_names=headers
    )
    places = pl.Series([f"column {job}" for job in jobs], dtype=pl.String)
    return replace(table, cells=cells, rows=places, typed=False)


def name_column(table: Table, reading: ShopReading) -> str | None:
    """The column that is called so, or else the first if it holds no durations."""
    found = NAMES.assign(table, reading.columns).get("job")
    if found or "job" in reading.columns:
        return found
    first = table.column(table.cells.columns[0])
    if _holds_names(first):
        return first.name
    if _may_be_serial_numbers(first) and not reading.machines:
        raise InputError(
            f"{table.source}: {first.name} could number the jobs or be a machine; give "
            f'--column "job={first.name}" if it numbers them, or --column job= if not'
        )
    return None


def _may_be_serial_numbers(first: Column) -> bool:
    """Whether the numbers count up, or are long, all different and all of one length."""
    numbers = first.text.cast(pl.Int64, strict=False)
    if len(numbers) < 3 or numbers.has_nulls() or re.fullmatch(_CALLED_A_MACHINE, first.name):
        return False
    digits = first.text.str.len_chars()
    alike = digits[0] > 3 and digits.n_unique() == 1 and numbers.is_unique().all()
    return bool(alike or (numbers.diff().drop_nulls() == 1).all())


def machine_columns(table: Table, named_by: str | None, reading: ShopReading) -> list[str]:
    """The columns that were asked for, or else each that has any duration and could have one."""
    if reading.machines:
        asked = [header_named(table, name) for name in reading.machines]
        if len(set(asked)) < len(asked):
            raise InputError("--machine names a column twice; a job visits each machine once")
        return asked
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
