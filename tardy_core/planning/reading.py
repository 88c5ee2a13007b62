"""The options that say how a table is read."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

from tardy_core.errors import InputError

Dates = Literal["day-first", "month-first", "serial", "epoch", "yyyymmdd", "none"]
Mark = Literal["point", "comma"]


class Upload(NamedTuple):
    """A file's content, and what to call it in messages."""

    name: str
    data: bytes


@dataclass(frozen=True, kw_only=True)
class TableReading:
    """The reading options that any table has, written as they are on the command line."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The header of each role that is not recognised by itself; "" leaves a role unused."""
    unit: str | None = None
    decimal: Mark | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, Mark)


@dataclass(frozen=True, kw_only=True)
class Reading(TableReading):
    """The reading options of `tardy solve`."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    weights: Mapping[str, str | int | float] = field(default_factory=dict)
    """The weight that each word stands for."""
    start: str | int | float | datetime | date | None = None
    zone: str | None = None
    calendar: str | None = None
    downtime: str | Path | Upload | None = None
    alternatives: bool = False
    pins: Mapping[str, str | int | float | datetime | date] = field(default_factory=dict)
    """The fixed start of each named job."""
    required: Sequence[str] = ()
    """Jobs that must be on time, besides those that the table marks."""
    dates: Dates | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("dates", self.dates, Dates)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the options from a TOML file; a downtime file is looked for beside it."""
        from pydantic import TypeAdapter, ValidationError

        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if isinstance(settings.get("downtime"), str):
                settings["downtime"] = path.parent / settings["downtime"]
            return TypeAdapter(cls).validate_python(settings)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{path}: {fault['loc'][0]}: {fault['msg']}") from None
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None


def pairs(name: str, texts: list[str] | None) -> dict[str, str]:
    """The values of an option that is written NAME=VALUE."""
    parts = [text.partition("=") for text in texts or ()]
    for text, equals, _ in parts:
        if not equals:
            raise InputError(f'{name} has "{text}"; it takes NAME=VALUE')
    return {key.strip(): value.strip() for key, _, value in parts}


def roles(columns: list[str] | None) -> dict[str, str]:
    """The header that `--column` gives each role."""
    return {role.lower(): header for role, header in pairs("--column", columns).items()}


def check_choice(name: str, value: str | None, literal: object) -> None:
    """Refuse a value that the `Literal` type does not have."""
    if value not in (None, *get_args(literal)):
        raise InputError(f"{name} is {value!r}; choose from {', '.join(get_args(literal))}")
