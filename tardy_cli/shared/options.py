"""Declares the options that several subcommands share."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from tardy_core.errors import InputError

DEFAULT_WORKSPACE = Path("workspace")
DASHBOARD_PORT = 8050

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any port that is free.")]
Workspace = Annotated[
    Path, typer.Option(envvar="TARDY_WORKSPACE", help="The folder that holds all state.")
]
Scheduler = Annotated[
    str | None, typer.Option(help="A Dask scheduler's address, to run the shards there.")
]
Settings = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A TOML file of changes to the profile."),
]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set", help="Change one setting, as in training.steps=500.", metavar="NAME=VALUE"
    ),
]
ShowSettings = Annotated[
    bool, typer.Option("--show-settings", help="Print all the settings as TOML, and run nothing.")
]


def read_changes(settings: Path | None, assignments: list[str] | None) -> dict[str, Any] | None:
    """The changes to a profile that a `--settings` file makes, and then each `--set`."""
    from flows.overrides import merged

    try:
        changes = tomllib.loads(settings.read_text(encoding="utf-8-sig")) if settings else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{settings} is not TOML: {error}") from None
    for assignment in assignments or ():
        changes = merged(changes, _assigned(assignment))
    return changes or None


def _assigned(assignment: str) -> dict[str, Any]:
    """The value is TOML; or `none`, which unsets; or else bare text."""
    name, equals, text = (each.strip() for each in assignment.partition("="))
    if not (name and equals):
        raise InputError(f'--set has "{assignment}"; it takes NAME=VALUE, as in training.steps=500')
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = None if text.lower() == "none" else text
    for part in reversed(name.split(".")):
        value = {part: value}
    return dict(value)
