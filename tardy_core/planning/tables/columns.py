"""Decides which column has which role, such as duration or due, by its header."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from tardy_core.errors import InputError
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.units import UNITS, unit_in, words

_FILLERS = {"date", "time", "datetime", "at", "by", "in", "is", "of", "the", "j", "i", "utc"}
_OWNERS = {"job", "order", "task", "est", "estimated", "expected", "planned"}
_MASS = re.compile(r"(?i)[(\[_ ](kg|g|t|lbs?|tons?|tonnes)\W*$")
"""A header in a unit of mass has no role, even if it is called Weight."""
_MOMENTS = {"release", "due", "pinned", "start", "end"}
"""The roles whose date and time of day may stand in two columns."""
_TIME = " time"
"""Ends the role of a column that holds the times of day for another's dates."""
_LABELS = {"machine", "family"}
"""The roles whose cells are names. "Machine" is one, and "Machine hours" a duration."""
_LOOKALIKES = (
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


@dataclass(frozen=True)
class Roles:
    """For each role, the usual headers, the likeliest first; `|` joins equally likely ones."""

    headers: Mapping[str, str]
    needed: tuple[str, ...]
    """The roles without which a table is refused."""

    def score(self, headers: list[str], chosen: Mapping[str, str] | None = None) -> int:
        """How many of the roles these headers could fill; `chosen` has any that the user named."""
        roles = self._role_of | {_key(header): role for role, header in (chosen or {}).items()}
        keys = (_key(header) for header in headers)
        return len({roles[key] for key in keys if key and key in roles})

    @cached_property
    def _role_of(self) -> dict[str, str]:
        return {
            key: role for role, usual in self.headers.items() for key in re.split("[ |]", usual)
        }

    def assign(self, table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
        """The header of each role that has one: the one `chosen`, or else the likeliest."""
        self.check(chosen)
        headers = table.cells.columns
        found = {role: header_named(table, name) for role, name in chosen.items() if name}
        earlier_plan = {"start", "end", "machine"} if is_plan(headers) else set()
        free = [header for header in headers if header not in {*found.values(), *earlier_plan}]
        for role in (role for role in self.headers if role not in chosen):
            match self._candidates(role, [h for h in free if _suits(role, h)], table):
                case [header]:
                    found[role] = header
                case [one, other] if role in _MOMENTS and _is_time(one) != _is_time(other):
                    found[role], found[role + _TIME] = sorted((one, other), key=_is_time)
                case [_, *_] as several:
                    raise InputError(
                        f"{table.source}: {role} could be {' or '.join(several)}; "
                        f"choose with --column {role}=NAME; {table.listing}"
                    )
        if missing := [role for role in self.needed if role not in found]:
            options = " ".join(f"--column {role}=NAME" for role in missing)
            raise InputError(
                f"{table.source}: no column is known to be {' or '.join(missing)}; "
                f"say which with {options}; {table.listing}"
            )
        roles = (role + suffix for role in self.headers for suffix in ("", _TIME))
        return {role: found[role] for role in roles if role in found}

    def likeliest(self, role: str, headers: Sequence[str]) -> str | None:
        """The first of the headers that are likeliest for a role, if any is."""
        return next(iter(_likeliest(self.headers[role], headers)), None)

    def _candidates(self, role: str, headers: list[str], table: Table) -> list[str]:
        """The likeliest headers. An empty Machine column gives way to a filled Work centre."""
        usual = self.headers[role]
        if role not in _LABELS:
            return _likeliest(usual, headers)
        known = (header for header in headers if self._role_of.get(_key(header)) == role)
        filled = [header for header in known if table.column(header).optional().text.count()]
        return _likeliest(usual, filled) or _likeliest(usual, headers)

    def assign_beside(self, table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
        """`assign` for a table beside the jobs', which may share the headers `chosen` for those."""
        keys = set(map(_key, table.cells.columns))
        shared = _LABELS.intersection(
            self.headers, (r for r, h in chosen.items() if _key(h) in keys)
        )
        return self.assign(table, {role: chosen[role] for role in shared})

    def check(self, chosen: Mapping[str, str]) -> None:
        """Refuse a choice of headers that no table could meet."""
        for role, name in chosen.items():
            if name and role not in self.headers:
                roles = ", ".join(self.headers)
                raise InputError(f'there is no role "{role}"; choose from {roles}')
            if not name and role in self.needed:
                raise InputError(f"the role {role} cannot be left unused; name its column")


def columns_of(table: Table, headers: Mapping[str, str]) -> dict[str, Column]:
    """The cells of each role in `headers`, with dates and their times of day put together."""
    columns = {role: table.column(header) for role, header in headers.items()}
    for role in (role for role in headers if role + _TIME in headers):
        day, time = columns[role], columns.pop(role + _TIME).optional()
        time.refuse(
            ~time.text.str.contains(r"(?i):|[ap]\.?m"),
            f"beside {day.name} it must be a time of day; else choose with --column {role}=NAME",
        )
        day.refuse(day.text.is_null() & time.text.is_not_null(), f"{time.name} needs a date")
        columns[role] = replace(day, text=day.text + (" " + time.text).fill_null(""))
    return columns


def doubt_about_machines(column: Column) -> str | None:
    """What else a column could hold, if only its header says that it names the machines."""
    key, cells = _key(column.name), column.optional().text.drop_nulls()
    distinct = cells.unique()
    for headers, pattern, meaning in _LOOKALIKES:
        if re.fullmatch(headers, key) and 2 * distinct.str.contains(pattern).sum() > len(distinct):
            return meaning
    if key in _VAGUE and len(distinct) == len(cells) >= _MANY:
        return "what each job is for, as no two rows share one"
    return None


def is_plan(headers: Collection[str]) -> bool:
    """Whether a table with these headers is one of Tardy's own outputs."""
    return "tardy" in headers


def header_named(table: Table, name: str) -> str:
    """The header that an option names, give or take case and unit."""
    for form in (str, words, _key):
        for header in table.cells.columns:
            if form(header) == form(name):
                return header
    raise InputError(f'{table.source} has no column "{name}"; {table.listing}')


def _suits(role: str, header: str) -> bool:
    """Tells apart the headers that mean two things."""
    measured = bool(unit_in(header)) or "time" in words(header)
    return not measured if role in _LABELS else measured or _key(header) != "machine"


def _is_time(header: str) -> bool:
    return "time" in words(header) and "date" not in words(header)


def _likeliest(usual: str, headers: Sequence[str]) -> list[str]:
    keys = {header: _key(header) for header in headers if not _MASS.search(header)}
    tiers = ([h for h, key in keys.items() if key in tier.split("|")] for tier in usual.split())
    return next(filter(None, tiers), [])


@lru_cache(4_096)  # The search for the header meets each cell once for every separator.
def _key(header: str) -> str:
    """A header without its case, unit and filling: "Job due date (UTC)" gives "due"."""
    plain = unicodedata.normalize("NFKC", header).replace("#", " no ")
    first, *rest = words(re.sub(r"(?<=.)[(\[].*", "", plain)) or [""]
    rest = [word for word in rest if word not in _FILLERS and word not in UNITS]
    if first in _FILLERS | _OWNERS and rest and rest[0] not in ("id", "no", "nr", "name", "number"):
        return "".join(rest)
    dated = first in {*_OWNERS, "required"} and {"date", "by"} & set(words(plain))
    return first + "".join(rest) + ("date" if dated else "")


_MACHINE = (
    "machine|machines|machineid|machineno|machinename|eligiblemachines|maschine|maschinen"
    "|machinenr|machinenumber|machinecode|assignedmachine|allowedmachines "
    "workcentre|workcenter|workcentres|workcenters|workcentreno|workcenterno|workctr|arbeitsplatz "
    "resource|resources|resourceid|resourcename|ressource|antenna|antennas|antenne "
    "workstation|station|groundstation|equipment|anlage|productionline line|linie"
)
_FAMILY = (
    "family|productfamily|setupfamily|setupgroup|changeoverfamily|changeovergroup|familie"
    "|produktfamilie|rüstfamilie|rüstgruppe productgroup|produktgruppe"
)

JOBS = Roles(
    {
        "job": "job jobid|jobno|jobnumber|jobnr jobname order orderid|orderno|ordernumber|ordernr "
        "workorder|wo auftrag|auftragsnummer|auftragsnr task taskid taskname id name request "
        "ticket ordername j no item part product",
        "release": "release|releasedate|releasetime|released|ready|available|availablefrom|arrival"
        "|earliest|earlieststart|notbefore|r|rj|ri|freigabe|materialready start|from",
        "duration": "duration|processing|processingtime|proc|process|p|pj|pi|dauer|durée"
        "|bearbeitungszeit|dur run|runtime|machine|work|effort hours|hrs|minutes|mins|seconds|days"
        " length|time",
        "due": "due|duedate|duetime|d|dj|di|fällig|liefertermin|termin|échéance deadline"
        " latestfinish|latestend|finish|needed|need|delivery|promised|promise requireddate",
        "weight": "weight|w|wj|wi priority|prio|priorität|importance|penalty|value|revenue|profit",
        "required": "required|mandatory|must|mustbeon|muston|mustfinish|pflicht",
        "pinned": "pinned|pin|pinnedstart|pinnedto|fixedstart|lockedstart",
        "machine": _MACHINE,
        "family": _FAMILY,
    },
    needed=("duration", "due"),
)

DOWNTIME = Roles(
    {
        "start": "start|from|begin|starts|downtimestart|von|beginn",
        "end": "end|to|until|finish|ends|stop|downtimeend|bis|ende",
        "duration": "duration|length|dauer",
        "machine": _MACHINE,
    },
    needed=(),
)

CHANGEOVERS = Roles(
    {
        "from": "from|fromfamily|familyfrom|fromproduct|previous|before|von",
        "to": "to|tofamily|familyto|toproduct|next|after|nach|zu",
        "duration": "duration|changeover|setup|dauer|rüstzeit hours|hrs|minutes|mins|min|seconds"
        "|length|time",
        "machine": _MACHINE,
    },
    needed=(),
)

STATES = Roles(
    {
        "machine": _MACHINE,
        "family": f"{_FAMILY}|setupfor|setup|currentfamily|lastfamily",
        "free": "free|freefrom|available|availablefrom|ready|busyuntil|frei|freiab start|from|time",
    },
    needed=(),
)
