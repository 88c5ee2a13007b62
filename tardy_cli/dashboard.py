"""`tardy dashboard`: serve the dashboard alone, or export it as one file."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tardy_cli.shared.options import DASHBOARD_PORT, DEFAULT_WORKSPACE, Port, Workspace

_WAKE_SECONDS = 0.5
"""An endless wait would miss a signal that another thread takes, so it ends this often."""


def dashboard(
    port: Port = DASHBOARD_PORT,
    export: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the charts as one HTML page, and serve nothing."),
    ] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Serve the dashboard on this machine until Ctrl-C, and print the link that opens it."""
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
        with dashboard_on(listener, opened.root) as link:
            typer.echo(f"Dashboard: {link}")
            while True:
                time.sleep(_WAKE_SECONDS)
