"""Reads any source as flow shops, and a planner's table of jobs by machines as exact integers."""

from dataclasses import replace

import numpy as np
import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.planning.flowshop.reading import columns
from tardy_core.planning.flowshop.reading.matrices import read_matrices
from tardy_core.planning.flowshop.shop import Shop, ShopReading, how_read
from tardy_core.planning.tables.grid import Grid
from tardy_core.planning.tables.layout import TOTAL
from tardy_core.planning.tables.sources import Source, read_content, split_text
from tardy_core.planning.tables.table import Column, Table, as_table
from tardy_core.planning.values.clocks import NumberClock
from tardy_core.planning.values.durations import read_durations
from tardy_core.planning.values.numbers import decimal_mark
from tardy_core.planning.values.scaling import on_one_clock
from tardy_core.planning.values.units import unit_of_option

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
    rows = reading.rows or columns.rows_of(table)
    table = columns.transposed(table) if rows == "machines" else table
    named_by = columns.name_column(table, reading)
    machines = columns.machine_columns(table, named_by, reading)
    clock, times, unit_notes = _times(table, machines, reading)
    shop = Shop(
        table.source,
        times,
        table.names(named_by) if named_by else pl.int_range(len(times), eager=True),
        pl.Series(machines),
        clock,
        (*table.notes, how_read(rows, named=bool(named_by)), *unit_notes),
        table.as_given().drop({*machines, named_by or machines[0]}),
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
    given = [_with_zeros(table.column(header)) for header in machines]
    mark = reading.decimal or decimal_mark(given, table)
    option, own = unit_of_option(reading.unit), columns.units_in(machines)
    cells = {str(k): read_durations(column, mark) for k, column in enumerate(given)}
    units = {key: unit or option for key, unit in zip(cells, own, strict=True)}
    clock, ticks, notes = on_one_clock(cells, units, option or min(filter(None, own), default=None))
    return clock, np.column_stack([each.to_numpy() for each in ticks.values()]), notes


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
