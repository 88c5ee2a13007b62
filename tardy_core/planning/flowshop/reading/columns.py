"""Finds a flow-shop table's header, which way round it lies, and the role of each column.

A column holds the jobs' names, or a machine's durations, or is passed on to the output.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.flowshop.shop import Rows, ShopReading, numbered_machines
from tardy_core.planning.limits import check_shape
from tardy_core.planning.tables.columns import JOBS, Roles, free_headers, header_named
from tardy_core.planning.tables.grid import TOP_ROWS, Grid, cells_of, find_header
from tardy_core.planning.tables.headers import TOTAL_TIME, is_measured, key
from tardy_core.planning.tables.layout import titles
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.dates import LIKE_A_DATE, code_of
from tardy_core.planning.values.doubts import is_mostly
from tardy_core.planning.values.units import unit_in, words

LINE = Roles({**JOBS.headers, "job": JOBS.headers["job"] + " jobs|lot|batch|nr|number|index|sku"})
"""The roles of a job table, with those names for jobs that would otherwise become a machine."""

_ALSO_A_STAGE = re.compile(
    r"(?!id|no|nr|wo|mo)[a-z]{1,2}|finish|delivery|setup|makeready|rüsten|proc(ess(ing)?)?|run|work"
    r"|machining|machine|bearbeiten|line|(work)?station|stage|operation|cycle|pin|perpiece|.*unit\d*"
)
"""Headers that have a role in a job table, and in a line may just as well name a machine."""
_NEVER_A_TIME = re.compile(
    r"(?i)cost|price|kosten|preis|\b(eur|usd|gbp|chf|rate|totals?|sum|summe|gesamt|average|mean)\b"
    r"|\b(due|deadline|lead time|slack|week|kw|month|year)\b"
)
_NO_TIME = re.compile(
    r"(?<!to )\b(size|count|qty|quantity|pcs|pieces|units|items|parts|boxes|cases|pallets|sheets"
    r"|amount|volume|value|margin|number|num|id|code|width|length|height|date"
    r"|thickness|diameter|temp|kg|mm|customer|kunde|notes?|comments?|remarks?|description"
    r"|temperature|datum|prio\w*|penalty|revenue|profit"
    r"|\w*(menge|anzahl|größe|wert|nummer))\b|\b(no|nr|weight)$|^(no|nr) of\b"
)
"""Words for counts, costs, dates and measures. The second kind yields to a unit of time."""
_MONEY_OR_SHARE = r"[$€£¥%]"
_LABELS: dict[Rows, str] = {
    "jobs": r"(?i)^(?:j|job|order|lot|batch|task|auftrag)(?:[ _#.-]*\d+|[ _-][a-z])\b",
    "machines": r"(?i)^(?:m|mc|machine|maschine|stage|station|op|operation|step|wc"
    r"|work ?cent(?:er|re))(?:[ _#.-]*\d+|[ _-][a-z])\b",
}
"""Labels such as J1 and Machine 1."""
_SOLVE = "use tardy solve, or name the machines of the line with --machine"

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
    return bool(row and _corner(row[0]))


def _corner(header: str) -> Rows | None:
    """What the first header says that the rows are. In "Job/Machine" the first word does."""
    first = re.split(r"[/\\|]", header)[0]
    if key(first) == "stage" or LINE.likeliest("machine", [first]):
        return "machines" if key(first) not in ("line", "linie") else None
    return "jobs" if _role(first) == "job" else None


def _role(header: str) -> str | None:
    return None if _ALSO_A_STAGE.fullmatch(key(header)) else LINE.role_of(header)


def _is_word(cell: str) -> bool:
    return bool(_ORDINAL.match(cell) or not re.match(_LIKE_A_DURATION, cell))


def _counts_up(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row]
    return any(cells == [str(first + k) for k in range(len(row))] for first in (0, 1))


def rows_of(table: Table) -> Rows:
    """Labels such as J1 and Machine 1 say what the rows are, or else the first header does."""
    first, *others = table.cells.columns
    across = pl.Series([h for h in others if _may_be_a_machine(h)], dtype=pl.String)
    top, corner = table.column(first).text.drop_nulls().head(TOP_ROWS), _corner(first)
    down = pl.Series([cell for cell in top if _may_be_a_machine(cell)], dtype=pl.String)
    if corner == "jobs" and not down.str.contains(r"(?i)^m0*[01]$|^\D\D").any():
        down = down.filter(~down.str.contains("^[Mm]"))  # Parts M6 and M8 are no machines.
    jobs = _all_are("jobs", down) + _all_are("machines", across)
    machines = _all_are("machines", down) + _all_are("jobs", across)
    if jobs != machines:
        return "jobs" if jobs > machines else "machines"
    named_elsewhere = any(_role(header) == "job" for header in others)
    return "machines" if corner == "machines" and not named_elsewhere else "jobs"


def _all_are(rows: Rows, labels: pl.Series) -> bool:
    return len(labels) > 0 and labels.str.contains(_LABELS[rows]).all()


def transposed(table: Table) -> Table:
    """A table with a row a machine, as one with a row a job."""
    first, *jobs = table.cells.columns
    if _corner(first) or _holds_names(table.column(first)):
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
    named = [header for header in table.cells.columns if _role(header) == "job"]
    chosen = LINE.assign(table, reading.columns, ["job"]) if "job" in reading.columns else None
    found = (LINE.find("job", table, named) if chosen is None else chosen).get("job")
    if found or "job" in reading.columns:
        return found
    first = table.column(table.cells.columns[0])
    if _holds_names(first) or (_corner(first.name) and re.search(r"[/\\|]", first.name)):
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


def machine_columns(table: Table, used: Mapping[str, str], reading: ShopReading) -> list[str]:
    """The columns that were asked for, or else each that has any duration and could have one.

    `used` has the headers that have a role already, such as that of the jobs' names.
    """
    if reading.machines:
        asked = [header_named(table, name) for name in reading.machines]
        if len(set(asked)) < len(asked):
            raise InputError("--machine names a column twice; a job visits each machine once")
        return asked
    first = table.column(table.cells.columns[0])
    free = [h for h in free_headers(table, used) if h != first.name or not _holds_names(first)]
    timed = [h for h in free if _has_durations(table.column(h))]
    times = [h for h in timed if LINE.role_of(h) == "duration"]
    times = [h for h in times if not re.fullmatch(TOTAL_TIME, key(h))]
    machines = [h for h in timed if _may_be_a_machine(h) or (h in times and len(times) > 1)]
    dates = [h for h in machines if _holds_dates(table.column(h))]
    machines = [h for h in machines if h not in dates or dates == machines]
    machines = _without_symbols(machines)
    _check_is_a_line(table, machines, times)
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


def _without_symbols(machines: list[str]) -> list[str]:
    """Beside numbered machines, r, d and w are the textbook's release, due date and weight."""
    others = [header for header in machines if not re.fullmatch("[rdw][ij]?", key(header))]
    return others if others and all(re.search(r"\d$", key(h)) for h in others) else machines


def other_stages(table: Table, machines: Sequence[str], reading: ShopReading) -> list[str]:
    """The columns that could be machines, and that `--machine` has left out."""
    free = [h for h in table.cells.columns if reading.machines and h not in machines]
    timed = (table.column(h) for h in _without_symbols([*machines, *free]) if h in free)
    return [
        c.name
        for c in timed
        if _may_be_a_machine(c.name) and _has_durations(c) and not _holds_dates(c)
    ]


def _may_be_a_machine(header: str) -> bool:
    """Whether the header has no role, and does not speak of a count, a cost or a date."""
    said = " ".join(words(header))
    if _role(header) or _NEVER_A_TIME.search(said) or re.search(_MONEY_OR_SHARE, header):
        return False
    if re.search(_LABELS["machines"], header):
        return True
    return is_measured(header) or not _NO_TIME.search(said)


def _holds_dates(column: Column) -> bool:
    found = code_of(column.text)
    return found is not None and not is_measured(column.name)


def _check_is_a_line(table: Table, machines: Sequence[str], times: Sequence[str]) -> None:
    """Refuse a table that has one time for each job, in the column that `times` may have."""
    unknown = [header for header in machines if LINE.role_of(header) is None]
    due = [h for h in LINE.fitting("due", table.cells.columns) if h not in machines]
    per_piece = LINE.fitting("per_piece", machines)
    time = next(iter([*times, *per_piece, *machines]), None)
    one_time = len(times) == 1 and (not unknown or (times[0] not in machines and bool(due)))
    if one_time or (len(machines) == 1 and (due or times)) or (len(per_piece) == 1 and not unknown):
        raise InputError(
            f"{table.source} has one time for each job, {time}, "
            f"where a flow shop has one for each machine; {_SOLVE}"
        )


def _holds_names(first: Column) -> bool:
    return bool(re.fullmatch(_UNTITLED, first.name)) or not _has_durations(first)


def _has_durations(column: Column) -> bool:
    """Whether any cell seems meant as a duration, so that no slip can hide a machine."""
    text = column.text
    if is_mostly(column, _MONEY_OR_SHARE):
        return False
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
