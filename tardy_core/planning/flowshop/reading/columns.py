"""Finds a flow-shop table's header, which way round it lies, and the role of each column.

A column holds the jobs' names, or a machine's durations, or is passed on to the output.
"""

import re
from dataclasses import replace
from fractions import Fraction

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.flowshop.shop import Rows, ShopReading, numbered_machines
from tardy_core.planning.limits import check_shape
from tardy_core.planning.tables.columns import JOBS, Roles, header_named
from tardy_core.planning.tables.grid import TOP_ROWS, Grid, cells_of, find_header
from tardy_core.planning.tables.layout import titles
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.dates import LIKE_A_DATE
from tardy_core.planning.values.units import unit_in, words

_JOB_NAMES = Roles(  # J is rather the tenth machine.
    {"job": JOBS.headers["job"].replace(" j ", " ") + " jobs|lot|batch|nr|number|index|sku"}
)
"""The column that names the jobs."""

_MACHINE_NAMES = Roles({"machine": "machine|machines|station|stage|workcenter|maschine"})
"""The column that names the machines, where each is a row."""

_NO_MACHINES = Roles(
    {
        "other": "due|duedate|deadline release|ready|date weight|priority|prio|value|cost|price "
        "quantity|qty|pcs|menge total|totals|sum|summe|gesamt average|mean customer|kunde "
        "note|notes|comment|comments|remark|remarks|description"
    },
)
"""Columns that may hold numbers, but never durations."""

_LIKE_A_DURATION = r"^\s*(?:[-+−~]?[.,]?\d|PT\d|=|#[A-Z])"
"""Formulas and errors count, so that they are refused rather than passed over."""

_HEADLESS = "There is no header."

_ORDINAL = re.compile(r"\s*\d+(?:(?:st|nd|rd|th)\b|[.)] \D)")
_RATHER_A_NAME = {"second", "day", "tag", "us", "ms"}
_UNTITLED = r"column \d+|Unnamed: \d+"
_A_MACHINE = r"(?i)(m|machine|stage|station|op)[ _-]*\d+|.*\)"
_SERIAL_ROWS, _SERIAL_DIGITS = 3, 4
"""Serial numbers are suspected from so many rows, and unless they count up, so many digits."""


def score(row: list[str]) -> int:
    """How much a row looks like a header: by its words, or as machines that are only numbered."""
    if _has_known_corner(row):
        return 2 * len(row)
    return max(2 * sum(map(_is_word, row)), len(row) * _counts_up(row))


def with_header(name: str, grid: Grid) -> Grid:
    """The grid, under a header of numbered machines if it is a bare matrix."""
    if grid.separator and grid.cells.width == 1:
        lines = grid.cells.to_series().fill_null("")
        grid = replace(grid, cells=cells_of(map(str.split, lines)), separator=" ")
    rows = [[(cell or "").strip() for cell in row] for row in grid.cells.head(TOP_ROWS).rows()]
    bare = rows and all(rows[0]) and not any(map(_is_word, rows[0]))
    top = 0 if bare else find_header(rows, score)[1]
    if not rows or _is_header(rows[top]):
        return grid
    first = list(filter(None, rows[top]))
    corner = ["name"] * _is_word(first[0])
    if any(map(any, rows[:top])) or _counts_up(first[len(corner) :]):
        raise InputError(
            f"{name}, row {grid.first_row + top}: this could be the header or hold durations; "
            "put a header above the durations, such as job,M1,M2"
        )
    header = corner + numbered_machines(range(grid.cells.width - len(corner))).to_list()
    cells = cells_of([header, *grid.cells.iter_rows()])
    return replace(grid, cells=cells, first_row=grid.first_row - 1, notes=(*grid.notes, _HEADLESS))


def _is_header(row: list[str]) -> bool:
    """Numbers make a header only beside a known title, or if they count up from an empty corner."""
    filled = list(filter(None, row))
    if _has_known_corner(filled) or (not row[0] and _counts_up(filled)):
        return True
    machines = filled[1:] or filled
    return 2 * sum(map(_is_word, machines)) >= len(machines)


def _has_known_corner(row: list[str]) -> bool:
    return bool(_JOB_NAMES.score(row[:1]) or _MACHINE_NAMES.score(row[:1]))


def _is_word(cell: str) -> bool:
    return bool(_ORDINAL.match(cell) or not re.match(_LIKE_A_DURATION, cell))


def _counts_up(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row]
    return any(cells == [str(first + k) for k in range(len(row))] for first in (0, 1))


def rows_of(table: Table) -> Rows:
    """Rows are machines if the first column says so, or if the others are all called jobs."""
    first, *others = table.cells.columns
    called_jobs = all(re.fullmatch(r"(?i)(j|job|order)[ _#-]*\d+", header) for header in others)
    says_so = _MACHINE_NAMES.score([first]) and not _JOB_NAMES.score(others)
    return "machines" if says_so or (others and called_jobs) else "jobs"


def transposed(table: Table) -> Table:
    """A table with a row a machine, as one with a row a job."""
    first, *jobs = table.cells.columns
    if _MACHINE_NAMES.score([first]) or _holds_names(table.column(first)):
        machines = table.names(first)
    else:
        jobs, machines = [first, *jobs], numbered_machines(range(table.cells.height))
    if not jobs:
        raise InputError(f"{table.source} has no jobs beside its machines; {table.listing}")
    check_shape(table.source, len(jobs), len(machines))
    corner, *headers = titles(("job", *machines), (None,) * (len(machines) + 1))
    cells = pl.DataFrame(table.column(job).text.alias(job) for job in jobs).transpose(
        include_header=_HEADLESS not in table.notes, header_name=corner, column_names=headers
    )
    places = pl.Series([f"column {job}" for job in jobs], dtype=pl.String)
    return replace(table, cells=cells, rows=places, typed=False)


def name_column(table: Table, reading: ShopReading) -> str | None:
    """The column that is called so, or else the first if it holds no durations."""
    found = _JOB_NAMES.assign(table, reading.columns).get("job")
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
    if len(numbers) < _SERIAL_ROWS or numbers.has_nulls() or re.fullmatch(_A_MACHINE, first.name):
        return False
    digits = first.text.str.len_chars()
    alike = digits[0] >= _SERIAL_DIGITS and digits.n_unique() == 1 and numbers.is_unique().all()
    return bool(alike or (numbers.diff().drop_nulls() == 1).all())


def machine_columns(table: Table, named_by: str | None, reading: ShopReading) -> list[str]:
    """The columns that were asked for, or else each that has any duration and could have one.

    `named_by` is the column of the jobs' names, if there is one.
    """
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
        and not (_JOB_NAMES.score([header]) or _NO_MACHINES.score([header]))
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
    return (text.str.contains(_LIKE_A_DURATION) & ~text.str.contains(LIKE_A_DATE)).any()


def units_in(headers: list[str]) -> list[Fraction | None]:
    """The unit that each machine's header gives: "Mill (h)" has one, and "Mill H" has not."""
    loosely = [unit_in(header) if re.search("_[a-z]+$", header) else None for header in headers]
    if all(loosely):
        return loosely
    return [unit_in(" ".join(["in", *_unit_words(header)])) for header in headers]


def _unit_words(header: str) -> list[str]:
    bracketed = re.findall(r"[(\[](.*?)[)\]]", header)
    return bracketed or [w for w in words(header) if len(w) > 1 and w not in _RATHER_A_NAME]
