"""Recognises units of time, by the names that planners give them."""

import re
import unicodedata
from fractions import Fraction

from tardy_core.errors import InputError

SECOND, MINUTE, HOUR, DAY, WEEK = map(Fraction, (1, 60, 3_600, 86_400, 604_800))

NAMES = {
    WEEK: "weeks week wks wk w wochen",
    DAY: "days day d tage tag jours",
    HOUR: "hours hour hrs hr h stunden std heures horas",
    MINUTE: "minutes minute mins min m minuten minutos",
    SECOND: "seconds second secs sec s sekunden sek",
    Fraction(1, 10**3): "milliseconds millisecond ms",
    Fraction(1, 10**6): "microseconds microsecond us μs",
    Fraction(1, 10**9): "nanoseconds nanosecond ns",
}
"""Each unit, in seconds, and its names."""

UNITS = {name: unit for unit, names in NAMES.items() for name in names.split()}

UNEVEN = {"month", "months", "quarter", "quarters", "year", "years", "shift", "shifts"}
"""Units with no fixed length."""


def words(header: str) -> list[str]:
    """The words of "Due date", "due_date" or "DueDate", in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return re.findall(r"[^\W_]+", spaced.lower())


def unit_named(name: str) -> Fraction | None:
    """The unit of this name, if there is one."""
    return UNITS.get("".join(words(name)))


def unit_in(header: str) -> Fraction | None:
    """The unit that a header such as "Duration (h)" or "Hours" gives."""
    said = words(header)
    if said[:1] == ["d"]:  # The textbook's due date.
        said = said[1:]
    found = {UNITS[word] for word in said if word in UNITS}
    return found.pop() if len(found) == 1 else None


def counts_minutes(header: str) -> bool:
    """Whether the header names minutes or less, and no longer unit, so that 1:30 is m:ss."""
    said = words(header)
    if not re.search(r"[(\[_:]", header):  # "Mill M" is a name.
        said = [word for word in said if len(word) > 1]
    if said[1:] and said[0] in ("min", "second", "d"):  # As in "Min. time" or "Second coat".
        said = said[1:]
    units = UNITS | {"hh": HOUR, "ss": SECOND}
    return SECOND <= max((units[word] for word in said if word in units), default=HOUR) <= MINUTE


def unit_of_option(name: str | None) -> Fraction | None:
    """The unit that `--unit` gives."""
    if name is not None and unit_named(name) is None:
        raise InputError(f'the unit is "{name}"; choose from ns, us, ms, s, min, h, d, w')
    return None if name is None else unit_named(name)
