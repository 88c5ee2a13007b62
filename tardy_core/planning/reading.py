"""Holds and checks the options that say how a table is read."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

from tardy_core.errors import InputError
from tardy_core.planning.values.units import UNITS

Dates = Literal["day-first", "month-first", "serial", "epoch", "yyyymmdd", "jd", "mjd", "none"]
Objective = Literal["late", "tardiness"]
Mark = Literal["point", "comma"]
"""A decimal mark. Where None is allowed, it says that the mark is not known."""


_TABLES = ("downtime", "changeovers", "initial_state", "previous")
"""The options that may name a file."""


class Upload(NamedTuple):
    """A file that is held in memory.

    Args:
        name: What to call it in messages. The format is told from the content alone.
        data: The file's content.
    """

    name: str
    data: bytes


@dataclass(frozen=True, kw_only=True)
class TableReading:
    """The options that `Reading` and `ShopReading` share, and describe."""

    columns: Mapping[str, str] = field(default_factory=dict)
    unit: str | None = None
    decimal: Mark | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, Mark)


@dataclass(frozen=True, kw_only=True)
class Reading(TableReading):
    """The reading options of `tardy solve`, written as they are on the command line.

    Args:
        columns: The header of each role that is not recognised by itself; "" leaves a role unused.
        unit: The unit of bare durations: s, min, h, d and so on.
        decimal: The decimal mark, "point" or "comma", where the numbers leave doubt.
        sheet: A workbook's sheet; by default the first visible one with the best header.
        encoding: A text file's encoding, as in cp1252; by default it is detected.
        weights: The weight that each word, or rank, stands for.
        start: When the plan starts. No job or set-up starts earlier, unless it is pinned.
        zone: The time zone, as in Europe/Berlin.
        calendar: Working hours, as in "Mon-Fri 08:00-16:00"; work pauses outside them. Those of
            single machines follow, as in "Mon-Fri 08:00-16:00; L2=daily 06:00-22:00".
        downtime: A table of periods that no job may overlap, with `start` and `end` or `duration`,
            and perhaps `machine`; a job may pause for those that say so under `pause`.
        machines: How many there are, or their names; by default those that the table names.
        changeovers: One flat time, as in "30min", or a table: rows of `from`, `to`, `duration` and
            perhaps `machine`, or a square with a row and a column for each family.
        initial_state: A table of the `family` that each `machine` is set up for, and when it is
            `free`.
        alternatives: Rows that share a name are one job's windows, of which one is used.
        pins: The fixed start of each named job, and perhaps its machine, as in "08:00@L2".
        required: Jobs that must be on time, besides those that the table marks.
        where: Conditions that a row must meet to count, as in "Status!=Done".
        dates: Whether day or month is first, or how numbers stand for dates, where that is unclear.
        previous: An earlier plan, as it was written, from which as few jobs as can be are moved.
        freeze: For how long from the start that plan is held fixed, as in "8h".
        objective: What is minimised: the `late` jobs' weight, or their `tardiness`, which is weight
            times lateness.
    """

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    weights: Mapping[str, str | int | float] = field(default_factory=dict)
    start: str | int | float | datetime | date | None = None
    zone: str | None = None
    calendar: str | None = None
    downtime: str | Path | Upload | None = None
    machines: int | str | Sequence[str] | None = None
    changeovers: str | int | float | Path | Upload | None = None
    initial_state: str | Path | Upload | None = None
    alternatives: bool = False
    pins: Mapping[str, str | int | float | datetime | date] = field(default_factory=dict)
    required: Sequence[str] = ()
    where: str | Sequence[str] = ()
    dates: Dates | None = None
    previous: str | Path | Upload | None = None
    freeze: str | int | float | None = None
    objective: Objective = "late"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("dates", self.dates, Dates)
        check_choice("objective", self.objective, Objective)

    @property
    def files(self) -> list[Path]:
        """The files that the options name."""
        given = (_file(name, getattr(self, name)) for name in _TABLES)
        return [file for file in given if file]

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read the options from a TOML file.

        Args:
            path: Its keys are this class's fields. Files that it names are looked for beside it.

        Raises:
            InputError: The file cannot be read, or has an unknown key, or a value with which no
                table could be read.
        """
        from pydantic import TypeAdapter, ValidationError

        from tardy_core.planning.values.options import check_options

        path = Path(path)
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            for name in _TABLES:
                if file := _file(name, settings.get(name)):
                    settings[name] = path.parent / file
            check_options(reading := TypeAdapter(cls).validate_python(settings))
            return reading
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{path}: {fault['loc'][0]}: {fault['msg']}") from None
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None


def is_flat_time(changeovers: object) -> bool:
    """Whether this value of `changeovers` is a length of time, such as "1h30m", and not a file."""
    if not isinstance(changeovers, str):
        return isinstance(changeovers, int | float)
    letters = set(re.findall(r"[^\d\s.,:+-]+", changeovers.lower()))
    return bool(re.search(r"\d", changeovers)) and letters <= {*UNITS, "p", "pt", "and"}


def _file(option: str, value: object) -> Path | None:
    flat = option == "changeovers" and is_flat_time(value)
    return Path(value) if isinstance(value, str | Path) and not flat else None


def pairs(name: str, texts: list[str] | None) -> dict[str, str]:
    """The values of the option `name`, each of whose `texts` is written NAME=VALUE."""
    split = [text.partition("=") for text in texts or ()]
    for text, equals, _ in split:
        if not equals:
            raise InputError(f'{name} has "{text}"; it takes NAME=VALUE')
    return {key.strip(): value.strip() for key, _, value in split}


def roles(columns: list[str] | None) -> dict[str, str]:
    """The header that `--column` gives each role."""
    return {role.lower(): header for role, header in pairs("--column", columns).items()}


def check_choice(name: str, value: str | None, literal: object) -> None:
    """Refuse a value of the option `name` that the type `literal` does not have."""
    if value not in (None, *get_args(literal)):
        raise InputError(f"{name} is {value!r}; choose from {', '.join(get_args(literal))}")
