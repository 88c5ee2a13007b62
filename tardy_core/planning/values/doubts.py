"""Refuses a column whose role is in doubt, where the plan depends on the answer.

Each refusal names the column, and the `--column` that settles it either way.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import free_headers, is_plan
from tardy_core.planning.tables.headers import is_measured, key, names_instances
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.clocks import DateClock
from tardy_core.planning.values.dates import LIKE_A_DATE
from tardy_core.planning.values.selection import NO_DATE, states
from tardy_core.planning.values.times import TimeColumns, read_times
from tardy_core.planning.values.units import words

ABOVE_ZERO = r"^[^-]*[1-9]"
_AMOUNT = r"^(?:[-+−~]?[.,]?\d|PT?\d)"
_SAMPLE = 1_000
"""What a column holds is told from so many of its filled cells."""

_MACHINE_WORD = (
    r"machine|maschine|work ?(?:cent(?:er|re)|ctr|cell|station)|arbeitsplatz|resource|antenna|dish"
    r"|telescope|printer|press|oven|furnace|laser|lathe|cnc|reactor|mixer|filler"
)
_LOOKALIKES = {
    "release": r"\b(start\w*|begin\w*|earliest|avail\w*|ready|releas\w*|arriv\w*|from|opens?"
    r"|opening|rise|aos|eta|after|before|ab|früh\w*|frei\w*|verfügbar\w*|\w+(start|beginn)\w*"
    r"|material (date|due|in))\b",
    "weight": r"prio|penalt|urgen|importan|critical|\brush|expedit|dringlich|revenue|profit|weight"
    r"|\b(score|merit|reward|rank)\b|^(?=.*(tard|late|delay))(?=.*(cost|fee|fine))",
    "machine": rf"\b({_MACHINE_WORD}|station|asset|cell)s?\b|^(?!order|sales|product )\w+ing line\b"
    r"|^(prod|production|assembly|pack) line\b",
    "status": r"status|\b(state|stage|phase|progress)\b",
    "setup": r"\b(change ?over|set ?up|rüst\w*)\b",
    "base_quantity": r"^(lot size|losgröße|per)$",
}
"""For each role, words in a header that is not a usual one."""
_ABOUT_OTHER_THINGS = {
    "release": r"\b(actual|act|ist|real|started|latest|späte\w*|finish|end|due|qty|quantity"
    r"|stock)\b",
    "weight": r"^(?!.*(tard|late|delay|penalt)).*"
    r"\b(net|gross|unit|part|piece|item|ship\w*|total|kg|g|t|lbs?|tons?|tonnes|date)\b",
    "machine": r"\b(costs?|rate|count|type|group|operator|speed|power|status|load|size|needed)\b",
    "status": r"material|component|payment|invoic|approv|design|drawing|tool|artwork|proof|quot",
    "setup": r"cost|scrap|qty|quantity|start|end|group|family|code|\b(no|id)\b",
}
_QUESTIONS = {
    "weight": (
        "could say how much each job counts",
        "if it does (with --weights for words, or for ranks of which 1 is the most urgent)",
    ),
    "machine": ("could name machines", "if it does"),
    "status": ("could say which jobs are done", "to leave those out"),
    "setup": ("could be a set-up time", "to add it to each job"),
    "base_quantity": ("could be how many pieces the time is for", "if it is"),
}

_NOT_MACHINES = (
    ("line", r"^#?\d", "the lines of an order"),
    ("machines|maschinen|resources|antennas", r"^\d\d?(\.0+)?$", "how many each job needs"),
    (".*", r"^\d{1,4}[-./]\d\d?[-./]\d{4}\b|^\d{4}-\d\d-\d\d", "dates"),
    (".*", r"^\d*\.\d*[1-9]\d*$|^\d+:\d\d", "hours or amounts"),
    (".*", r"(?i)^(yes|no|true|false|ja|nein)$", "yes or no"),
)
"""Headers of the machine role, the look of most of their values, and what those may then be."""
_VAGUE = {"line", "equipment", "anlage", "station", "resource", "ressource"}
_MANY = 6
"""Under a vague header, so many jobs with a machine each are no coincidence."""


def either_way(table: Table, doubt: str, role: str, header: str, yes: str, no: str) -> InputError:
    """The refusal that says when to give the column the role, and when to leave the role unused."""
    return InputError(
        f'{table.source}: {doubt}; give --column "{role}={header}" {yes}, or --column {role}= {no}'
    )


def is_mostly(column: Column, pattern: str) -> bool:
    """Whether the column has filled cells, and most of them have this pattern."""
    cells = replace(column, text=column.text.drop_nulls().head(_SAMPLE)).optional().text
    return 2 * int(cells.str.contains(pattern).sum()) > cells.count()


def without_zero_dates(column: Column) -> Column:
    """The column with SAP's way to write no date, 00.00.0000, taken as empty."""
    return replace(column, text=column.text.set(column.text.str.contains(NO_DATE), None))


def holds_amounts(column: Column) -> bool:
    """Whether most of the filled cells are numbers or lengths of time."""
    return is_mostly(column, _AMOUNT) and not is_mostly(column, LIKE_A_DATE)


def _looks_like(role: str, header: str) -> bool:
    """Whether the header's words suggest the role, though it is not a usual one."""
    said = " ".join(words(header))
    other = role in _ABOUT_OTHER_THINGS and re.search(_ABOUT_OTHER_THINGS[role], said)
    return not other and bool(re.search(_LOOKALIKES[role], said))


def check_unused(table: Table, headers: Mapping[str, str], reading: Reading) -> None:
    """Refuse an unused column that looks like a missing role, and a doubtful one of machines."""
    _check_one_instance(table, headers, reading)
    if "machine" in headers and "machine" not in reading.columns:
        _check_machines(table, table.column(headers["machine"]), reading)
    if reading.alternatives and "job" not in headers:
        _check_nameless(table, headers)
    for role, (doubt, yes) in _QUESTIONS.items():
        for column in _lookalikes(role, table, headers, reading):
            if _would_count(role, column, headers, reading):
                name = column.name
                raise either_way(table, f"{name} {doubt}", role, name, yes, "to ignore it")


def check_releases(
    table: Table, headers: Mapping[str, str], times: TimeColumns, reading: Reading, now: datetime
) -> None:
    """Refuse an unused column of times that would, as the release, keep some job waiting."""
    for column in _lookalikes("release", table, headers, reading):
        dated = is_mostly(times.moments["due"], LIKE_A_DATE)
        if not is_mostly(column, f"{LIKE_A_DATE}|:" if dated else r"\d"):
            continue
        readable = without_zero_dates(column)
        if _holds_back(
            replace(times, moments={**times.moments, "release": readable}), reading, now
        ):
            doubt = f"{column.name} could be the earliest time at which each job can start"
            raise either_way(table, doubt, "release", column.name, "if it is", "to ignore it")


def _holds_back(columns: TimeColumns, reading: Reading, now: datetime) -> bool:
    """Whether any release lies after the plan's start. Dates that cannot be read might."""
    try:
        times = read_times(columns, reading, now)
    except InputError:
        return all(is_mostly(each, LIKE_A_DATE) for each in columns.windows)
    start, release = times.origin, times.ticks["release"]
    if "start" in times.ticks:
        start = times.ticks["start"].fill_null(start)[0]
    elif isinstance(times.clock, DateClock) and not (times.ticks["due"] > start).any():
        return bool(release.count())  # A table that lies in the past starts with its releases.
    return (release > start).any()


def _lookalikes(
    role: str, table: Table, headers: Mapping[str, str], reading: Reading
) -> Iterator[Column]:
    """The unused columns that look like a role which no column has, and which is not settled."""
    if role in headers or role in reading.columns:
        return
    for header in free_headers(table, headers):
        if _looks_like(role, header) or (role == "machine" and _names_machines(table, header)):
            yield table.column(header).optional()


def _names_machines(table: Table, header: str) -> bool:
    """Whether the cells are such as "Laser 2"."""
    top = replace(table, cells=table.cells.head(_SAMPLE))
    if table.cells.schema[header] not in (pl.String, pl.Categorical):
        return False
    return is_mostly(top.column(header), rf"(?i)^(?:{_MACHINE_WORD}|line)[ _#-]?(?:\d\d?|\b[a-z])$")


def _would_count(role: str, column: Column, headers: Mapping[str, str], reading: Reading) -> bool:
    """Whether the plan could change if the column had the role."""
    if role == "status":
        return bool(states(column).select(pl.any_horizontal("done", "cancelled").any()).item())
    if role == "base_quantity":
        return "per_piece" in headers and not column.text.str.contains(r"^[01]([.,]0+)?$").all()
    if role == "setup":
        is_time = key(column.name) != "setup" and is_measured(column.name) and holds_amounts(column)
        return (
            is_time and reading.changeovers is None and column.text.str.contains(ABOVE_ZERO).any()
        )
    if role == "machine":
        named = not is_measured(column.name) and _other_meaning(column) is None
        return named and column.text.drop_nulls().n_unique() > 1
    return column.text.n_unique() > 1 and not is_mostly(column, LIKE_A_DATE)


def _check_machines(table: Table, column: Column, reading: Reading) -> None:
    """Refuse a column that may not name machines, unless there is one machine either way."""
    if column.name == "machine" and is_plan(table.cells.columns):
        return
    matters = reading.machines is not None or column.optional().text.drop_nulls().n_unique() > 1
    if matters and (meaning := _other_meaning(column)):
        doubt = f"{column.name} could name machines, or hold {meaning}"
        raise either_way(table, doubt, "machine", column.name, "if it names them", "if none does")


def _other_meaning(column: Column) -> str | None:
    """What else a column could hold, if only its header says that it names the machines."""
    name, cells = key(column.name), column.optional().text.drop_nulls()
    distinct = cells.unique()
    for headers, pattern, meaning in _NOT_MACHINES:
        if re.fullmatch(headers, name) and 2 * distinct.str.contains(pattern).sum() > len(distinct):
            return meaning
    if name in _VAGUE and len(distinct) == len(cells) >= _MANY:
        return "what each job is for, as no two rows share one"
    return None


def _check_one_instance(table: Table, headers: Mapping[str, str], reading: Reading) -> None:
    """The jobs of many instances would be planned as those of one."""
    for header in filter(names_instances, free_headers(table, headers)):
        cells = table.column(header).optional().text.drop_nulls()
        if 1 < cells.n_unique() < len(cells) and "instance" not in reading.columns:
            raise InputError(
                f"{table.source}: {header} seems to name {cells.n_unique():,} instances; store "
                f'them with `tardy data import`, plan one with --where "{header}={cells[0]}", or '
                "give --column instance= if they are all one"
            )


def _check_nameless(table: Table, headers: Mapping[str, str]) -> None:
    """Without names, `--alternatives` would make a job of each window."""
    unused = (table.column(header) for header in free_headers(table, headers))
    if shared := [each.name for each in unused if each.text.drop_nulls().is_duplicated().any()]:
        name = f'"job={shared[0]}"' if len(shared) == 1 else "job=NAME"
        raise InputError(
            f"{table.source}: --alternatives joins the rows that share a name, and no column is "
            f"known to hold names; rows share their {' or '.join(shared)}, so give --column {name} "
            "if that names the jobs, or drop --alternatives if each row is a job"
        )
