"""Holds and checks the options that say how a table is read."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

from tardy_core.errors import InputError

Dates = Literal["day-first", "month-first", "serial", "epoch", "yyyymmdd", "none"]
Mark = Literal["point", "comma"]
"""A decimal mark. Where None is allowed, it says that the mark is not known."""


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
        start: When the machine is free. No job starts earlier, unless it is pinned.
        zone: The time zone, as in Europe/Berlin.
        calendar: Working hours, as in "Mon-Fri 08:00-16:00"; work pauses outside them.
        downtime: A table of periods that no job may overlap, with `start` and `end` or `duration`.
        alternatives: Rows that share a name are one job's windows, of which one is used.
        pins: The fixed start of each named job.
        required: Jobs that must be on time, besides those that the table marks.
        dates: Whether day or month is first, or how numbers stand for dates, where that is unclear.
    """

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    weights: Mapping[str, str | int | float] = field(default_factory=dict)
    start: str | int | float | datetime | date | None = None
    zone: str | None = None
    calendar: str | None = None
    downtime: str | Path | Upload | None = None
    alternatives: bool = False
    pins: Mapping[str, str | int | float | datetime | date] = field(default_factory=dict)
    required: Sequence[str] = ()
    dates: Dates | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("dates", self.dates, Dates)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the options from a TOML file.

        Args:
            path: Its keys are this class's fields. A downtime file is looked for beside it.

        Raises:
            InputError: The file cannot be read, or has an unknown key, or a value with which no
                table could be read.
        """
        from pydantic import TypeAdapter, ValidationError

        from tardy_core.planning.values.options import check_options

        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if isinstance(settings.get("downtime"), str):
                settings["downtime"] = path.parent / settings["downtime"]
            check_options(reading := TypeAdapter(cls).validate_python(settings))
            return reading
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{path}: {fault['loc'][0]}: {fault['msg']}") from None
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None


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
