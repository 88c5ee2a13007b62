"""`tardy dashboard`: the dashboard alone, served or as one file."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from tardy_cli.options import DEFAULT_WORKSPACE, Workspace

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
    from flows.loopback import listen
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


@contextmanager
def dashboard_on(listener: socket.socket, workspace: Path) -> Iterator[str]:
    """Serve the dashboard, and give its address."""
    from a2wsgi import WSGIMiddleware

    from dashboards.app import create_app
    from flows.loopback import address_of, serving

    with serving(WSGIMiddleware(create_app(workspace).server), listener):  # type: ignore[arg-type]
        yield address_of(listener)
