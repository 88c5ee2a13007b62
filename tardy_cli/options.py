"""Options that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_WORKSPACE = Path("workspace")

Workspace = Annotated[
    Path, typer.Option(envvar="TARDY_WORKSPACE", help="The folder that holds all state.")
]
Scheduler = Annotated[
    str | None, typer.Option(help="A Dask scheduler's address, to run the shards there.")
]
