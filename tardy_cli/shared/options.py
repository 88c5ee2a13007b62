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


def read_changes(settings: Path | None) -> dict[str, Any] | None:
    """A `--settings` file's changes to a profile."""
    try:
        return tomllib.loads(settings.read_text(encoding="utf-8-sig")) if settings else None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{settings} is not TOML: {error}") from None
