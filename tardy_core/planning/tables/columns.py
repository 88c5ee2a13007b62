"""Decides which column has which role, such as duration or due, by its header."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tardy_core.errors import InputError
from tardy_core.planning.tables.headers import (
    FAMILY,
    INTERRUPTIBLE,
    MACHINE,
    OF_JOBS,
    is_measured,
    key,
)
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.units import words

_MASS = re.compile(r"(?i)[(\[_ ](kg|g|t|lbs?|tons?|tonnes)\W*$")
"""A header in a unit of mass can only be about quantities, even if it is called Weight."""
_MOMENTS = {"release", "due", "pinned", "started", "start", "end"}
"""The roles whose date and time of day may stand in two columns."""
_TIME = " time"
"""Ends the role of a column that holds the times of day for another's dates."""
_LABELS = {"machine", "family"}
"""The roles whose cells are names that the tables beside the jobs' use too."""
_NEVER_MEASURED = {*_LABELS, "step", "predecessor", "quantity"}
_ONLY_MEASURED = {"machine", "operation", "op", "standard", "std", "total", "piece", "cycle"}
"""These head a time only if they say so: "Machine" holds names, and "Machine hours" a duration."""
_RESULTS = {
    "start",
    "end",
    "tardy",
    "outcome",
    "machine",
    "promise",
    "reason",
    "change",
}
_SETUP_RESULTS = {"setup", "setup_start", "setup_end"}
"""The columns that Tardy adds to a table; a later plan gives them the suffix " (input)"."""


@dataclass(frozen=True)
class Roles:
    """For each role, the patterns of its usual headers, written as in `tables.headers`."""

    headers: Mapping[str, str]

    def score(self, headers: list[str], chosen: Mapping[str, str] | None = None) -> int:
        """How many of the roles these headers could fill; `chosen` has any that the user named."""
        named = {key(header): role for role, header in (chosen or {}).items() if header}
        return len({named.get(key(header)) or self.role_of(header) for header in headers} - {None})

    def role_of(self, header: str) -> str | None:
        """The first role that the header could have."""
        fitting = (role for role, usual in self._patterns.items() if usual.fullmatch(key(header)))
        return next((role for role in fitting if _suits(role, header)), None)

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        return {role: re.compile(usual.replace(" ", "|")) for role, usual in self.headers.items()}

    def assign(
        self, table: Table, chosen: Mapping[str, str], roles: Iterable[str] | None = None
    ) -> dict[str, str]:
        """The header of each role that has one: the one `chosen`, or else the likeliest.

        Only `roles` are looked for, if they are given.
        """
        self.check(chosen)
        found = {role: header_named(table, name) for role, name in chosen.items() if name}
        for role in (role for role in roles or self.headers if role not in chosen):
            found |= self.find(role, table, free_headers(table, found))
        return self.in_order(found)

    def find(self, role: str, table: Table, headers: Sequence[str]) -> dict[str, str]:
        """The role with the likeliest of these headers, if any is; equally likely ones are refused.

        An empty column gives way to a filled one, as Machine does to Work centre.
        """
        fitting = self.fitting(role, headers)
        if len(fitting) > 1 and role in {*_LABELS, "duration"}:
            fitting = [h for h in fitting if table.column(h).optional().text.count()] or fitting
        match self.likeliest(role, fitting):
            case []:
                return {}
            case [header]:
                return {role: header}
            case [one, other] if role in _MOMENTS and _is_time(one) != _is_time(other):
                day, time = sorted((one, other), key=_is_time)
                return {role: day, role + _TIME: time}
            case several:
                raise InputError(
                    f"{table.source}: {role} could be {' or '.join(several)}; "
                    f"choose with --column {role}=NAME; {table.listing}"
                )

    def fitting(self, role: str, headers: Iterable[str]) -> list[str]:
        """Those of the headers that could have the role."""
        return [h for h in headers if self._patterns[role].fullmatch(key(h)) and _suits(role, h)]

    def likeliest(self, role: str, headers: Iterable[str]) -> list[str]:
        """Those of the headers that are likeliest to have the role."""
        fitting = self.fitting(role, headers)
        tiers = self.headers[role].split()
        return next(
            filter(None, ([h for h in fitting if re.fullmatch(t, key(h))] for t in tiers)), []
        )

    def in_order(self, found: Mapping[str, str]) -> dict[str, str]:
        """The headers in the order of their roles, each followed by those that add to it."""
        order = list(self.headers)
        return dict(sorted(found.items(), key=lambda each: order.index(each[0].split()[0])))

    def assign_beside(self, table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
        """`assign` for a table beside the jobs', which may share the headers `chosen` for those."""
        keys = set(map(key, table.cells.columns))
        shared = _LABELS.intersection(
            self.headers, (r for r, h in chosen.items() if key(h) in keys)
        )
        return self.assign(table, {role: chosen[role] for role in shared})

    def check(self, chosen: Mapping[str, str]) -> None:
        """Refuse a choice of headers that no table could meet."""
        for role, name in chosen.items():
            if name and role not in self.headers:
                roles = ", ".join(self.headers)
                raise InputError(f'there is no role "{role}"; choose from {roles}')


def columns_of(table: Table, headers: Mapping[str, str]) -> dict[str, Column]:
    """The cells of each role in `headers`, with dates and their times of day put together."""
    columns = {role: table.column(header) for role, header in headers.items()}
    for role in (role for role in headers if role + _TIME in headers):
        day, time = columns[role], columns.pop(role + _TIME).optional()
        unset = day.optional().text.is_null() & time.text.str.contains("^[0:]+$")  # As SAP writes.
        time = replace(time, text=time.text.set(unset, None))
        time.refuse(
            ~time.text.str.contains(r"(?i):|[ap]\.?m"),
            f"beside {day.name} it must be a time of day; else choose with --column {role}=NAME",
        )
        day.refuse(day.text.is_null() & time.text.is_not_null(), f"{time.name} needs a date")
        columns[role] = replace(
            day, name=f"{day.name} and {time.name}", text=day.text + (" " + time.text).fill_null("")
        )
    return columns


def is_plan(headers: Collection[str]) -> bool:
    """Whether a table with these headers is one of Tardy's own outputs."""
    return "tardy" in headers


def free_headers(table: Table, found: Mapping[str, str]) -> list[str]:
    """The headers that have no role among those `found`, and are not results of an earlier plan."""
    headers, taken = table.cells.columns, set(found.values())
    if is_plan(headers):
        stems = [header.replace(" (input)", "") for header in headers]
        first = max(stems.index("tardy") - len(("start", "end")), 0)
        results = _RESULTS | (_SETUP_RESULTS if "setup_start" in stems else set())
        added = zip(headers[first:], stems[first:], strict=True)
        taken |= {"start", "end", "machine", "earlier machine"} | (results & _SETUP_RESULTS)
        taken |= {header for header, stem in added if stem in {*results, "earlier machine"}}
    return [header for header in headers if header not in taken]


def header_named(table: Table, name: str) -> str:
    """The header that an option names, give or take case and unit."""
    for form in (str, words, key):
        for header in table.cells.columns:
            if form(header) == form(name):
                return header
    raise InputError(f'{table.source} has no column "{name}"; {table.listing}')


def _suits(role: str, header: str) -> bool:
    """Tells apart the headers that mean two things."""
    if _MASS.search(header) and "quantity" not in role and role != "per_piece":
        return False
    if role in _NEVER_MEASURED:
        return not is_measured(header)
    two_meanings = role in ("duration", "per_piece") and key(header) in _ONLY_MEASURED
    return is_measured(header) or not two_meanings


def _is_time(header: str) -> bool:
    return "time" in words(header) and "date" not in words(header)


JOBS = Roles(OF_JOBS)

DOWNTIME = Roles(
    {
        "start": "start|from|begin|starts|downtimestart|von|beginn",
        "end": "end|to|until|finish|ends|stop|downtimeend|bis|ende",
        "duration": "duration|length|dauer",
        "pause": f"pause|pauses|pausesjobs?|resume|resumes|{INTERRUPTIBLE}",
        "machine": MACHINE,
    },
)

CHANGEOVERS = Roles(
    {
        "from": "from|fromfamily|familyfrom|fromproduct|previous|before|von",
        "to": "to|tofamily|familyto|toproduct|next|after|nach|zu",
        "duration": "duration|changeover|setup|dauer|rüstzeit hours|hrs|minutes|mins|min|seconds"
        "|length|time",
        "machine": MACHINE,
    },
)

STATES = Roles(
    {
        "machine": MACHINE,
        "family": f"{FAMILY}|setupfor|setup|currentfamily|lastfamily",
        "free": "free|freefrom|available|availablefrom|ready|busyuntil|frei|freiab start|from|time",
    },
)
