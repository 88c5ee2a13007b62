"""The lasting Prefect server of `tardy up`, with its records in the workspace."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

from flows.hosting.access import require_secret, users_secret, with_sign_in
from flows.hosting.ephemeral import local_engine, prefect_home
from tardy_core.system.loopback import address_of, serving
from tardy_core.system.secret import kept_secret
from tardy_core.warehouse import Workspace


@contextmanager
def prefect_server(workspace: Workspace, listener: socket.socket | None) -> Iterator[str]:
    """A link to the UI: of a server on `listener`, or else of the one at `PREFECT_API_URL`.

    Enter this before Prefect is imported. The link holds Tardy's secret, and never the user's own.
    """
    os.environ.setdefault("PREFECT_WORKER_QUERY_SECONDS", "2")
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "WARNING")
    if listener:
        link = address_of(listener)
        if not (secret := users_secret()):
            secret = kept_secret(workspace.root / "prefect.secret")
            link += f"/?token={secret}"
        require_secret(secret)
        with _own_server(workspace, listener):
            yield link
    else:
        with local_engine(workspace):
            from prefect.settings import get_current_settings

            yield str(get_current_settings().ui_url)


@contextmanager
def _own_server(workspace: Workspace, listener: socket.socket) -> Iterator[None]:
    home, address = prefect_home(workspace), address_of(listener)
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_API_URL=f"{address}/api",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=address,
        PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE="prefect.server.concurrency.lease_storage.filesystem",
        PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS="10",
        PREFECT_SERVER_LOGGING_LEVEL="ERROR",
    )
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import create_app

    app = create_app(final=True)
    _log_to(home / "server.log")
    with serving(with_sign_in(app), listener):
        try:
            yield
        finally:
            APILogWorker.drain_all()


def _log_to(file: Path) -> None:
    """The server's services log a traceback whenever SQLite is busy, and then try again."""
    handler = RotatingFileHandler(file, maxBytes=2**22, backupCount=1)
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
    for name in ("docket", "prefect.server", "sqlalchemy", "uvicorn.error"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
