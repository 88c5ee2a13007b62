"""Reads any source as flow shops, and a planner's table of jobs by machines as exact integers."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.planning.flowshop.reading import columns
from tardy_core.planning.flowshop.reading.dates import Cells, Durations, with_dates
from tardy_core.planning.flowshop.reading.matrices import read_matrices
from tardy_core.planning.flowshop.reading.operations import open_rows, read_operations
from tardy_core.planning.flowshop.shop import Shop, ShopReading, how_read
from tardy_core.planning.reading import Mark, Reading
from tardy_core.planning.tables.columns import JOBS, columns_of
from tardy_core.planning.tables.grid import Grid
from tardy_core.planning.tables.layout import TOTAL
from tardy_core.planning.tables.sources import Source, read_content, split_text
from tardy_core.planning.tables.table import Column, Table, as_table
from tardy_core.planning.values.clocks import NumberClock
from tardy_core.planning.values.durations import Lengths, read_durations
from tardy_core.planning.values.job_columns import naming_headers, work_headers
from tardy_core.planning.values.numbers import decimal_mark
from tardy_core.planning.values.scaling import on_one_clock
from tardy_core.planning.values.units import unit_of_option
from tardy_core.planning.values.work import read_work

_SKIPPED = r"^[-–—]$"
_SUMMARY = rf"^(?:{TOTAL.pattern}|average|mean)$"


def read_shops(source: Source, reading: ShopReading | None = None) -> list[Shop]:
    """Read a table, which is one shop, or a benchmark file, which may hold several.

    Args:
        source: A path, an `Upload`, or a pandas or Polars frame.
        reading: The options for what the file does not show by itself.

    Raises:
        InputError: At the first thing that is wrong or unclear.
    """
    reading = reading or ShopReading()
    name, content = read_content(source, reading, columns.score)
    if isinstance(content, str):
        if shops := read_matrices(name, content, reading):
            return shops
        content = split_text(name, content, columns.score)
    if isinstance(content, Grid):
        content = columns.with_header(name, content)
    return [_shop_in(as_table(name, content, columns.score), reading)]


def _shop_in(table: Table, reading: ShopReading) -> Shop:
    """The table's shop, or a refusal of the first cell that cannot be read."""
    if table.cells.is_empty():
        raise InputError(f"{table.source} has no jobs under its header; {table.listing}")
    as_jobs = reading.of_jobs
    if not (reading.rows or reading.machines) and (shop := read_operations(table, as_jobs)):
        return shop
    rows = reading.rows or columns.rows_of(table)
    table = columns.transposed(table) if rows == "machines" else table
    named_by = columns.name_column(table, reading)
    used = naming_headers(
        table, replace(as_jobs, columns={**reading.columns, "job": named_by or ""})
    )
    machines = columns.machine_columns(table, used, reading)
    table, names = open_rows(table, used, as_jobs)
    durations, clock, times, unit_notes = _times(table, machines, used, as_jobs)
    shop = Shop(
        table.source,
        times,
        names if named_by else names.cast(pl.Int64) - 1,
        pl.Series(machines),
        clock,
        (*table.notes, how_read(rows, named=bool(named_by)), *unit_notes),
        table.as_given().drop({*machines, named_by or machines[0]}),
    )
    if named_by:
        named = replace(table.column(named_by), text=names)
        _check_distinct(named)
        shop = _without_total(shop, named)
    stages = (*machines, *columns.other_stages(table, machines, reading))
    used |= {f"machine {header}": header for header in stages}
    cells = _cells(table, used, durations, len(shop.names), unit_notes)
    return with_dates(shop, cells, as_jobs)


def _cells(
    table: Table,
    used: Mapping[str, str],
    durations: list[Durations],
    jobs: int,
    notes: tuple[str, ...],
) -> Cells:
    """Of the first rows, which are so many `jobs`; a last row of sums may follow."""
    top = replace(table, cells=table.cells.head(jobs), rows=table.rows.head(jobs))
    cut = [
        each._replace(column=replace(each.column, text=each.column.text.head(jobs), rows=top.rows))
        for each in durations
    ]
    return Cells(top, used, cut, np.arange(jobs)[:, None], notes)


def _check_distinct(names: Column) -> None:
    names.refuse(
        ~names.text.is_first_distinct(),
        "an earlier job has that name; a flow shop's table has a row a job and a column a "
        "machine, or a row an operation, whose columns --column machine=NAME --column "
        "duration=NAME name",
    )


def _times(
    table: Table, machines: list[str], used: Mapping[str, str], reading: Reading
) -> tuple[list[Durations], NumberClock, Ints, tuple[str, ...]]:
    """Each machine's times. Those for one piece are multiplied by the quantity."""
    given = [_with_zeros(table.column(header)) for header in machines]
    mark = reading.decimal or decimal_mark(given, table)
    option, own = unit_of_option(reading.unit), columns.units_in(machines)
    read = [_lengths(column, table, used, mark, reading) for column in given]
    cells = {str(k): lengths for k, (lengths, _) in enumerate(read)}
    units = {key: unit or option for key, unit in zip(cells, own, strict=True)}
    clock, ticks, notes = on_one_clock(cells, units, option or min(filter(None, own), default=None))
    durations = [
        Durations(each.column, each_mark, unit)
        for (each, each_mark), unit in zip(read, own, strict=True)
    ]
    return durations, clock, np.column_stack([each.to_numpy() for each in ticks.values()]), notes


def _lengths(
    time: Column, table: Table, used: Mapping[str, str], mark: Mark | None, reading: Reading
) -> tuple[Lengths, Mark | None]:
    """A machine's times, and the decimal mark of their column."""
    if not JOBS.fitting("per_piece", [time.name]):
        return read_durations(time, mark), mark
    parts = work_headers(
        table,
        {**used, "per_piece": time.name},
        replace(reading, columns={**reading.columns, "setup": ""}),
    )
    work = read_work(columns_of(table, parts) | {"per_piece": time}, mark, reading)
    return read_durations(work.lengths["duration"], work.marks["duration"]), work.marks["duration"]


def _with_zeros(column: Column) -> Column:
    column.refuse(
        column.text.is_null(),
        "write 0 where a job skips a machine; if this is no machine, name them with --machine",
    )
    return replace(column, text=column.text.str.replace(_SKIPPED, "0"))


def _without_total(shop: Shop, names: Column) -> Shop:
    """Totals such as 1:30 can only be known once they are read. None is ever taken for a job."""
    totals = names.text.str.contains(_SUMMARY)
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
