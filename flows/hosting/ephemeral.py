"""A Prefect server for the length of one command.

It is a thread with its records in memory, so a killed command leaves no process behind, commands
at once share no database, and a full disk cannot harm it. The warehouse keeps the lasting record.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flows.hosting.access import require_secret
from tardy_core.errors import TardyError
from tardy_core.system.loopback import address_of, listen, serving
from tardy_core.system.secret import new_secret
from tardy_core.warehouse import Workspace

_PRIVATE = {
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///:memory:",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_SERVER_UI_ENABLED": "false",  # Or the server copies its pages into the installation.
}


def prefect_home(workspace: Workspace) -> Path:
    """The folder for what Prefect writes, and for the cache that torch would leave in /tmp."""
    (home := workspace.root / "prefect").mkdir(exist_ok=True)
    home.chmod(0o700)  # Its database holds the secrets of blocks.
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(home / "torch"))
    return home


@contextmanager
def local_engine(workspace: Workspace) -> Iterator[None]:
    """Enter this before Prefect is imported. With `PREFECT_API_URL` set, that server is used."""
    os.environ.setdefault("PREFECT_HOME", str(prefect_home(workspace)))
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if os.environ.get("PREFECT_API_URL"):
        _require_server()
        yield
        return
    with listen(0) as listener:
        os.environ.update(_PRIVATE, PREFECT_API_URL=f"{address_of(listener)}/api")
        require_secret(new_secret())
        with _serving(listener):
            yield


def is_private() -> bool:
    """Whether the server is this command's own, which no other machine can reach."""
    return all(os.environ.get(name) == value for name, value in _PRIVATE.items())


def _require_server() -> None:
    import httpx
    from prefect import get_client

    with get_client(sync_client=True) as client:
        try:
            client.hello()
        except httpx.HTTPError as error:
            server = f"the Prefect server at {client.api_url}"
            if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == 401:
                raise TardyError(
                    f"{server} wants its secret in PREFECT_API_AUTH_STRING; "
                    "that of tardy up is in its workspace, in prefect.secret"
                ) from None
            raise TardyError(
                f"{server} does not answer ({error}); start it, or unset PREFECT_API_URL"
            ) from None


@contextmanager
def _serving(listener: socket.socket) -> Iterator[None]:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import create_app

    with serving(create_app(ephemeral=True, final=True), listener):
        try:
            yield
        finally:
            APILogWorker.drain_all()
            EventsWorker.drain_all()
