"""What a flow shop's header looks like, and what its words say about the columns."""

import re
from dataclasses import replace
from fractions import Fraction

from tardy_core.errors import InputError
from tardy_core.planning.flowshop.shop import numbered_machines
from tardy_core.planning.tables.columns import JOBS, Roles
from tardy_core.planning.tables.grid import TOP_ROWS, Grid, cells_of, find_header
from tardy_core.planning.values.units import unit_in, words

NAMES = Roles(  # J is rather the tenth machine.
    {"job": JOBS.headers["job"].replace(" j ", " ") + " jobs|lot|batch|nr|number|index|sku"}, ()
)
"""The column that names the jobs."""

MACHINE_NAMES = Roles({"machine": "machine|machines|station|stage|workcenter|maschine"}, ())
"""The column that names the machines, where each is a row."""

NO_MACHINES = Roles(
    {
        "other": "due|duedate|deadline release|ready|date weight|priority|prio|value|cost|price "
        "quantity|qty|pcs|menge total|totals|sum|summe|gesamt average|mean customer|kunde "
        "note|notes|comment|comments|remark|remarks|description"
    },
    needed=(),
)
"""Columns that may hold numbers, but never durations."""

LIKE_A_DURATION = r"^\s*(?:[-+−~]?[.,]?\d|PT\d|=|#[A-Z])"
"""Formulas and errors count, so that they are refused rather than passed over."""

HEADLESS = "There is no header."

_ORDINAL = re.compile(r"\s*\d+(?:(?:st|nd|rd|th)\b|[.)] \D)")
_RATHER_A_NAME = {"second", "day", "tag", "us", "ms"}


def score(row: list[str]) -> int:
    """How much a row looks like a header: by its words, or as machines that are only numbered."""
    if _is_labelled(row):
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
    return replace(grid, cells=cells, first_row=grid.first_row - 1, notes=(*grid.notes, HEADLESS))


def units_in(headers: list[str]) -> list[Fraction | None]:
    """The unit that each machine's header gives: "Mill (h)" has one, and "Mill H" has not."""
    loosely = [unit_in(header) if re.search("_[a-z]+$", header) else None for header in headers]
    if all(loosely):
        return loosely
    return [unit_in(" ".join(["in", *_unit_words(header)])) for header in headers]


def _unit_words(header: str) -> list[str]:
    bracketed = re.findall(r"[(\[](.*?)[)\]]", header)
    return bracketed or [w for w in words(header) if len(w) > 1 and w not in _RATHER_A_NAME]


def _is_header(row: list[str]) -> bool:
    """Numbers make a header only beside a label, or if they count up from an empty corner."""
    filled = list(filter(None, row))
    if _is_labelled(filled) or (not row[0] and _counts_up(filled)):
        return True
    machines = filled[1:] or filled
    return 2 * sum(map(_is_word, machines)) >= len(machines)


def _is_labelled(row: list[str]) -> bool:
    return bool(NAMES.score(row[:1]) or MACHINE_NAMES.score(row[:1]))


def _is_word(cell: str) -> bool:
    return bool(_ORDINAL.match(cell) or not re.match(LIKE_A_DURATION, cell))


def _counts_up(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row]
    return any(cells == [str(first + k) for k in range(len(row))] for first in (0, 1))
