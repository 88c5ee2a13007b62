"""Reads changeovers, as rows, a square table or one flat time, into the instance's `setups`."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_CHANGEOVERS, MAX_FAMILIES, check_limit
from tardy_core.planning.reading import Mark, Reading, is_flat_time
from tardy_core.planning.tables.columns import CHANGEOVERS, Roles
from tardy_core.planning.tables.grid import TOP_ROWS, Grid
from tardy_core.planning.tables.sources import Source, read_content, split_text
from tardy_core.planning.tables.table import Column, Table, as_table
from tardy_core.planning.values.machines import Machines, name_key
from tardy_core.planning.values.numbers import decimal_mark
from tardy_core.planning.values.units import NAMES, unit_in

_PAIR = Roles({role: CHANGEOVERS.headers[role] for role in ("from", "to")})
_WHERE = Roles({"machine": CHANGEOVERS.headers["machine"]})
_MISSING = -1


@dataclass(frozen=True)
class Changeovers:
    """The cells of each changeover: its `length`, and unless that is flat, where it applies."""

    length: Column
    mark: Mark | None = None
    before: Column | None = None
    after: Column | None = None
    machine: Column | None = None


def read_changeovers(reading: Reading) -> Changeovers | None:
    """The cells that `--changeovers` gives, if it is given."""
    source = reading.changeovers
    if source is None:
        return None
    if isinstance(source, int | float) or is_flat_time(source):
        return Changeovers(Column.of_option("--changeovers", [source]), reading.decimal)
    table = _table(source)
    headers = CHANGEOVERS.assign_beside(table, reading.columns)
    read = _listed if {"from", "to"} <= set(headers) else _square
    found = read(table, headers)
    return replace(found, mark=reading.decimal or decimal_mark([found.length], table))


def _table(source: Source) -> Table:
    """The header has from and to, or else is the first row to repeat most of the rows' names."""
    name, content = read_content(source, Reading(), _PAIR.score)
    grid = split_text(name, content, _PAIR.score) if isinstance(content, str) else content
    if not isinstance(grid, Grid) or grid.cells.is_empty():
        return as_table(name, grid, CHANGEOVERS.score)
    top = [[cell for cell in row if cell and cell.strip()] for row in grid.cells[:TOP_ROWS].rows()]
    if any(_PAIR.score(row) == 2 for row in top):
        return as_table(name, grid, CHANGEOVERS.score)
    first = grid.cells.select(pl.coalesce(pl.all().replace("", None))).to_series()
    worded = (cells for cells in grid.cells if not cells.str.contains(r"^\s*\d").any())
    labels = [set(name_key(cells)) for cells in (first, *worded)]

    def repeated(row: list[str]) -> int:
        names = set(name_key(pl.Series(row, dtype=pl.String)))
        return max(len(each & names) for each in labels) + _WHERE.score(row)

    header = max(top, key=repeated)
    return as_table(name, grid, lambda row: row == header)


def _listed(table: Table, headers: dict[str, str]) -> Changeovers:
    if "duration" not in headers:
        raise InputError(f"{table.source} needs the columns from, to and duration; {table.listing}")
    columns = {role: table.column(header) for role, header in headers.items()}
    for side in (columns["from"], columns["to"]):
        side.refuse(side.text.is_null(), "every row needs a family")
    return Changeovers(
        columns["duration"], None, columns["from"], columns["to"], columns.get("machine")
    )


def _square(table: Table, headers: dict[str, str]) -> Changeovers:
    """A row for each family that ends, and a column for each that follows; a cell may be empty."""
    names = [name for name in table.cells.columns if name != headers.get("machine")]
    keys = name_key(pl.Series(names, dtype=pl.String))
    listed = {name: keys.is_in(name_key(table.column(name).text).implode()) for name in names}
    corner = max(listed, key=lambda name: listed[name].sum(), default="")
    if not corner or not listed[corner].any():
        raise InputError(
            f"{table.source} needs the columns from, to and duration, or the same families in its "
            f"header and its first column; {table.listing}"
        )
    labels = table.column(corner)
    labels.refuse(labels.text.is_null(), "every row needs a family")
    families = [  # A column of remarks has neither a row nor a time.
        name
        for name, has_row in zip(names, listed[corner], strict=True)
        if has_row or (name != corner and table.column(name).text.str.contains(r"^\d").any())
    ]
    cells = pl.concat(
        pl.DataFrame({"text": table.column(name).optional().text, "row": table.rows})
        .with_row_index("position")
        .with_columns(after=pl.lit(name))
        for name in families
    ).drop_nulls("text")
    places = cells.select(pl.format("row {}, column {}", "row", "after")).to_series()

    def spread(column: Column) -> Column:
        return replace(column, text=column.text[cells["position"]], rows=cells["row"])

    unit = unit_in(corner)
    name = f"the changeover ({NAMES[unit].split()[0]})" if unit else "the changeover"
    return Changeovers(
        Column(name, cells["text"], table.source, places),
        before=spread(labels),
        after=Column("the family", cells["after"], table.source, places),
        machine=spread(table.column(headers["machine"])) if "machine" in headers else None,
    )


@dataclass(frozen=True)
class Families:
    """The families' `names`, in the order of the instance's `setups`."""

    names: pl.Series

    def numbers(self, text: pl.Series) -> pl.Series:
        """The number of each cell's family; null for one that no job or machine has."""
        keys = name_key(self.names)
        return name_key(text).replace_strict(keys, range(len(keys)), default=None).cast(pl.Int64)


def read_families(jobs: Column, states: pl.Series) -> Families:
    """The families of the jobs, and those that the machines' `states` name."""
    names = pl.concat([jobs.text, states]).drop_nulls().unique(maintain_order=True)
    names = names.filter(name_key(names).is_first_distinct())
    check_limit(f"{jobs.source}: {jobs.name}", len(names), MAX_FAMILIES, "families")
    return Families(names[name_key(names).arg_sort()])


def setup_tables(
    given: Changeovers, ticks: pl.Series, families: Families, machines: Machines
) -> Ints:
    """One square table, or one a machine. Within a family the default is 0, and otherwise -1."""
    size = len(families.names)
    if given.before is None or given.after is None:
        return np.where(np.eye(size, dtype=np.bool_), 0, ticks[0])[None]
    where = pl.lit(None, pl.List(pl.Int64))
    rows = pl.DataFrame({"ticks": ticks}).with_columns(
        before=families.numbers(given.before.text),
        after=families.numbers(given.after.text),
        machine=where if given.machine is None else machines.listed(given.machine),
    )
    rows = rows.with_row_index().drop_nulls(["before", "after"]).explode("machine")
    differs = rows.filter(pl.col("ticks") != pl.first("ticks").over("machine", "before", "after"))
    given.length.refuse_rows(differs["index"], "an earlier row gives this changeover another time")
    general, own = rows.filter(pl.col("machine").is_null()), rows.drop_nulls("machine")
    count = len(machines) if len(own) else 1
    check_limit(given.length.source, count * size**2, MAX_CHANGEOVERS, "changeovers")
    tables = np.where(np.eye(size, dtype=np.bool_), 0, _MISSING)[None].repeat(count, axis=0)
    tables[:, general["before"], general["after"]] = general["ticks"].to_numpy()
    tables[own["machine"], own["before"], own["after"]] = own["ticks"].to_numpy()
    return tables


def first_missing(tables: Ints, runs: Flags, initial: Ints) -> tuple[int, int, int, int] | None:
    """A machine, two families whose changeover is missing there, and the one that misses more.

    `runs[machine, family]` says what each machine may run, and `initial` what it is set up for.
    """
    for machine in range(len(runs)) if (tables == _MISSING).any() else ():
        after = runs[machine]
        before = after | (np.arange(len(after)) == initial[machine])
        missing = (tables[machine % len(tables)] == _MISSING) & before[:, None] & after
        if missing.any():
            worst = int(((missing.sum(axis=0) + missing.sum(axis=1)) * after).argmax())
            if missing[:, worst].any():
                return machine, int(missing[:, worst].argmax()), worst, worst
            return machine, worst, int(missing[worst].argmax()), worst
    return None
