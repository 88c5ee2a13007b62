"""`tardy dashboard`: the dashboard alone, served or as one file."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tardy_cli.shared.options import DEFAULT_WORKSPACE, Workspace

DASHBOARD_PORT = 8050


def dashboard(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="0 takes any port that is free.")
    ] = DASHBOARD_PORT,
    export: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the charts as one HTML page, and serve nothing."),
    ] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Serve the dashboard to this machine alone, until Ctrl-C."""
    from dashboards.app import dashboard_on
    from tardy_core.system.loopback import listen
    from tardy_core.warehouse.database import open_workspace

    if export:
        from dashboards.export import export_page

        export_page(open_workspace(workspace), export)
        print(export)
        return
    with listen(port) as listener, suppress(KeyboardInterrupt):
        opened = open_workspace(workspace, create=True)
        with dashboard_on(listener, opened.root) as address:
            typer.echo(f"Dashboard: {address}")
            while True:  # An endless wait would miss a signal that another thread takes.
                time.sleep(0.5)
