"""Decides which columns of a job table are used, where their headers alone do not tell."""

import re
from collections.abc import Mapping
from itertools import pairwise

from tardy_core.errors import InputError
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import JOBS, free_headers, is_plan
from tardy_core.planning.tables.headers import (
    OTHER_RUN_TIME,
    RUN_TIME,
    TOTAL_TIME,
    is_measured,
    key,
)
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.dates import LIKE_A_DATE
from tardy_core.planning.values.doubts import ABOVE_ZERO, either_way, holds_amounts, is_mostly
from tardy_core.planning.values.selection import state_in_header
from tardy_core.planning.values.units import unit_in, words
from tardy_core.planning.values.weights import yes_or_no
from tardy_core.planning.values.work import unit_of_cell

_BY_HEADER = ("job", "release", "due", "weight", "required", "pinned", "machine", "family")
"""The roles that a header settles by itself."""
_RUN_TIME = re.compile(f"(total)?({RUN_TIME}|{OTHER_RUN_TIME})(total)?")
_MAYBE_PER_PIECE = re.compile(f"{RUN_TIME}|{OTHER_RUN_TIME}|time")
_ONE = r"^1(?:[.,]00?)?(?:e0)?(?: ?\p{L}+)?$"
_INTENDED = {"by", "planned", "expected", "estimated", "est"}
"""A date under "Completed by" is one to be met, and does not say that the job is done."""
_ALSO_OF_GOODS = {"m", "s", "d", "w", "ms", "us"}
"""Beside a quantity, these alone do not show that a column's units are of time."""
_MOST_UNITS = 100
"""No more than so many different cells are tried as units."""


def naming_headers(whole: Table, reading: Reading) -> dict[str, str]:
    """The headers that `--column` chose, and those of the rows' names and of each status."""
    found = JOBS.assign(whole, reading.columns, ["job"])
    if "status" not in reading.columns:
        fitting = JOBS.fitting("status", free_headers(whole, found))
        for count, header in enumerate(h for h in fitting if _is_status(whole.column(h))):
            found[f"status {count + 1}" if count else "status"] = header
    return found


def job_headers(table: Table, naming: Mapping[str, str], reading: Reading) -> dict[str, str]:
    """The header of each role that has a say in the plan, or a refusal of what is unclear."""
    found = _Found(table, dict(naming), reading.columns)
    if reading.changeovers is None:  # Families count only beside changeovers.
        found.headers.pop("family", None)
    for role in (
        role for role in _BY_HEADER if role != "family" or reading.changeovers is not None
    ):
        found.look_for(role)
    _find_centres(found)
    started = map(table.column, JOBS.fitting("started", found.free))
    timed = (c for c in started if is_mostly(c, r"\d") or not c.optional().text.count())
    found.look_for("started", [column.name for column in timed])
    found.look_for("uninterrupted")
    _find_duration(found)
    _check_needed(found)
    _find_parts(found, reading)
    _find_remaining(found)
    if not {"remaining", "quantity_done", "quantity_left"} & set(found.headers):
        found.look_for("spent", found.amounts("spent"))
    told = "weight" in reading.columns or reading.weights
    if "weight" in found.headers and not told and says_nothing(found.column("weight")):
        del found.headers["weight"]
    given = table.cells.columns
    earlier = is_plan(given) and "machine" in given and reading.machines is None
    if earlier and found.is_open("machine"):  # An earlier plan's machines count if no others do.
        found.headers["machine"] = "machine"
    return JOBS.in_order(found.headers)


def work_headers(table: Table, naming: Mapping[str, str], reading: Reading) -> dict[str, str]:
    """`naming`, and the headers of all that makes up each row's duration, if it has one."""
    found = _Found(table, dict(naming), reading.columns)
    _find_duration(found)
    if {"duration", "per_piece"} & set(found.headers):
        _find_parts(found, reading)
    return found.headers


class _Found:
    """The `headers` that have a role so far; `chosen` is what `--column` says."""

    def __init__(self, table: Table, headers: dict[str, str], chosen: Mapping[str, str]) -> None:
        self.table, self.headers, self.chosen = table, headers, chosen
        self.named = {headers[role] for role in chosen if role in headers}

    @property
    def free(self) -> list[str]:
        return [h for h in free_headers(self.table, self.headers) if h not in self.named]

    def is_open(self, role: str) -> bool:
        return role not in self.headers and role not in self.chosen

    def look_for(self, role: str, among: list[str] | None = None) -> None:
        if self.is_open(role):
            self.headers |= JOBS.find(role, self.table, self.free if among is None else among)

    def column(self, role: str) -> Column:
        return self.table.column(self.headers[role]).optional()

    def amounts(self, role: str) -> list[str]:
        """The free headers that could have the role, and stand over numbers or lengths of time."""
        fitting = JOBS.fitting(role, self.free) if self.is_open(role) else []
        return [
            h for h in fitting if holds_amounts(self.table.column(h)) or not self.table.rows.len()
        ]

    def quantities(self) -> list[str]:
        """The headers of how many pieces each job has, or has left, used or not."""
        roles = ("quantity", "quantity_left")
        if self.chosen.get("quantity") == "":
            return []
        used = [self.headers[role] for role in roles if role in self.headers]
        return used or JOBS.likeliest(roles[0], self.amounts(roles[0])) or self.amounts(roles[1])


def _is_status(column: Column) -> bool:
    """A header such as Done stands over yes and no, or dates, and not over a count of pieces."""
    dated = is_mostly(column, LIKE_A_DATE)
    if (state := state_in_header(column.name)) is None:
        return not dated
    if dated:
        return state != "in_progress" and not _INTENDED.intersection(words(column.name))
    return 0 < yes_or_no(column).count() == column.optional().text.count()


def says_nothing(weights: Column) -> bool:
    """Whether every job has the same priority, and that a word such as Normal, or 0."""
    alike = weights.text.n_unique() == 1 and not weights.text.has_nulls()
    return alike and "prio" in weights.name.lower() and not weights.text.str.contains("[1-9]")[0]


def _find_centres(found: _Found) -> None:
    """Business Central has machines under "No.", after a Type that says Work or Machine Center."""
    for kind, number in pairwise(found.table.cells.columns):
        is_number = key(number) == "no" and found.is_open("machine") and number in found.free
        if is_number and is_mostly(found.table.column(kind), r"(?i)^(work|machine) cent(er|re)$"):
            found.headers["machine"] = number


def _find_duration(found: _Found) -> None:
    """A time for the whole job goes before one for a piece. One that could be either is refused."""
    if "per_piece" in found.headers and "duration" in found.headers:
        raise InputError("--column names both duration and per_piece; a job's time comes from one")
    if "per_piece" in found.headers:
        return
    found.look_for("duration")
    if "duration" in found.chosen and "duration" in found.headers:
        return
    vague = key(found.headers.get("duration", "")) in ("", "length", "days", "work", "time")
    if vague or not found.column("duration").text.count():
        found.look_for("per_piece")
        if "per_piece" in found.headers:
            found.headers.pop("duration", None)
    if "duration" not in found.headers:
        return
    time = found.headers["duration"]
    if not _MAYBE_PER_PIECE.fullmatch(key(time)) or found.amounts("per_piece"):
        return
    for quantity in found.quantities() if found.is_open("per_piece") else ():
        if not found.table.column(quantity).text.str.contains(_ONE).all():
            raise InputError(
                f"{found.table.source}: beside {quantity}, {time} could be for one piece or for "
                f'the whole job; give --column "per_piece={time}" if it is for one piece, or '
                f'--column "duration={time}" if it is for the whole job'
            )


def _check_needed(found: _Found) -> None:
    table, headers = found.table, found.headers
    timed = {"duration"} if "per_piece" in headers else set()
    if not (missing := [role for role in ("duration", "due") if role not in {*headers, *timed}]):
        return
    advice = "say which with " + " ".join(f"--column {role}=NAME" for role in missing)
    if "duration" in missing and found.quantities():
        advice += ", and with per_piece in place of duration if the time is for one piece"
    if _may_be_a_line(found):
        advice = f"if every job visits the same machines in turn, use tardy flowshop; else {advice}"
    raise InputError(
        f"{table.source}: no column is known to be {' or '.join(missing)}; {advice}; "
        f"{table.listing}"
    )


def _may_be_a_line(found: _Found) -> bool:
    """Whether there is a column of times for each machine, or a row for each job and machine."""
    if {"duration", "job", "machine"} <= set(found.headers):
        return found.column("job").text.is_duplicated().any()
    unknown = (found.table.column(h) for h in found.free if JOBS.role_of(h) is None)
    is_matrix = all(re.match(r"\s*\d|number of jobs", h) for h in found.table.cells.columns[:1])
    return "duration" not in found.headers and (is_matrix or sum(map(holds_amounts, unknown)) > 1)


def _find_parts(found: _Found, reading: Reading) -> None:
    _find_quantities(found)
    _find_setup(found, reading)
    _find_units(found)


def _find_quantities(found: _Found) -> None:
    """Quantities count only beside a time for one piece."""
    roles = ("quantity", "quantity_left", "quantity_done", "base_quantity")
    if "per_piece" not in found.headers:
        for role in roles:
            found.headers.pop(role, None)
        return
    for role in roles:
        if role != "quantity_done" or "quantity_left" not in found.headers:
            found.look_for(role, found.amounts(role))
    if not {"quantity", "quantity_left"} & set(found.headers):
        time = found.headers["per_piece"]
        raise InputError(
            f"{found.table.source}: {time} is for one piece, and no column is known to say how "
            f'many there are; give --column quantity=NAME, or --column "duration={time}" if it is '
            f"for the whole job; {found.table.listing}"
        )


def _find_setup(found: _Found, reading: Reading) -> None:
    """A set-up is added to a run time. Whether a plain duration includes it, the user must say."""
    setups = found.amounts("setup")
    setups = [h for h in setups if found.table.column(h).text.str.contains(ABOVE_ZERO).any()]
    time = found.headers.get("per_piece") or found.headers["duration"]
    is_run = "per_piece" in found.headers or _RUN_TIME.fullmatch(key(time))
    if not setups:
        return
    if not is_run:
        parts = found.amounts("per_piece") + [h for h in found.free if _RUN_TIME.fullmatch(key(h))]
        if parts or re.fullmatch(TOTAL_TIME, key(time)):
            return
        doubt, yes, no = f"{time} could include {setups[0]} or not", "to add it", "if it does"
    elif reading.changeovers is not None:
        doubt = f"{setups[0]} could be what --changeovers gives, or come on top of it"
        yes, no = "to add it to each job", "to count the changeovers alone"
    else:
        found.look_for("setup", setups)
        return
    raise either_way(found.table, doubt, "setup", setups[0], yes, no)


def _find_remaining(found: _Found) -> None:
    """A bare Remaining beside a quantity may count pieces, and "Days remaining" counts down."""
    fitting = [h for h in found.amounts("remaining") if "days" not in words(h.partition("(")[0])]
    found.look_for("remaining", fitting)
    header = found.headers.get("remaining")
    if header is None or "remaining" in found.chosen:
        return
    vague = key(header) in ("remaining", "left") and not is_measured(header)
    if vague and len(words(header)) > 1:  # As in "Remaining (pcs)".
        del found.headers["remaining"]
        if "per_piece" in found.headers and found.is_open("quantity_left"):
            found.headers["quantity_left"] = header
    elif vague and found.quantities() and is_mostly(found.column("remaining"), r"^[\d.,]+$"):
        raise InputError(
            f"{found.table.source}: {header} could be a time or a quantity; give --column "
            f'"remaining={header}" if it is a time, or --column "quantity_left={header}" if not'
        )


def _find_units(found: _Found) -> None:
    """A time's units are in the column named after it, or in the next, or in the only one."""
    order, counted = found.table.cells.columns, bool(found.quantities())
    fitting = JOBS.fitting("unit", found.free)
    units = [h for h in fitting if _holds_time_units(found.table.column(h), counted)]
    times = {
        "setup_unit": found.headers.get("setup"),
        "unit": found.headers.get("per_piece") or found.headers["duration"],
    }
    for role, time in times.items():
        if time is None or not found.is_open(role) or (counted and unit_in(time)):
            continue
        free = [h for h in units if h in found.free]
        named = [h for h in free if key(time) in key(h) and key(time) != "time"]
        general = [h for h in free if not JOBS.fitting("setup_unit", [h]) or role == "setup_unit"]
        beside = [h for h in general if order.index(h) == order.index(time) + 1]
        if role == "unit":
            found.look_for(role, named or beside or general)
        elif len(units) > 1 or named:
            own = named or JOBS.fitting(role, free) or beside
            found.headers |= {role: own[0]} if own else {}


def _holds_time_units(column: Column, beside_quantity: bool) -> bool:
    """Beside a quantity, a column of units is the quantity's unless it shows otherwise."""
    cells = column.optional().text.drop_nulls().unique()
    of_time = [cell for cell in cells.head(_MOST_UNITS) if unit_of_cell(cell)]
    if "time" in words(column.name):
        return bool(of_time)
    clearly = any(cell.lower() not in _ALSO_OF_GOODS for cell in of_time)
    wholly = 0 < len(of_time) == len(cells)
    return clearly and wholly if beside_quantity else clearly or wholly
