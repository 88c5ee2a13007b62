"""Servers that only this machine's programs, and their own pages, can talk to."""

import errno
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from tardy_core.errors import TardyError

HOST = "127.0.0.1"
STOP_SECONDS = 10

_OWN_NAME = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


def listen(port: int, option: str = "--port") -> socket.socket:
    """A socket on the loopback interface; port 0 is any that is free."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "is taken" if error.errno == errno.EADDRINUSE else f"is refused ({error.strerror})"
        raise TardyError(f"port {port} {why}; choose another with {option}") from None


def address_of(listener: socket.socket) -> str:
    """The URL at which the listener is reached."""
    return f"http://{HOST}:{listener.getsockname()[1]}"


@dataclass(frozen=True)
class Guarded:
    """Binding loopback does not keep out another site's page: the user's own browser sends its
    requests, under the site's origin or under a name that the site has pointed at this machine.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on to the app, or refuse it."""
        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope), scope.get("method")):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = f"This server answers only its own pages, at {HOST} or localhost."
            await PlainTextResponse(refusal, 403)(scope, receive, send)


def _is_own(headers: Headers, method: str | None) -> bool:
    host = headers.get("host", "")
    followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return (
        _OWN_NAME.fullmatch(host) is not None
        and headers.get("origin") in (None, f"http://{host}")
        and (followed_link or headers.get("sec-fetch-site") in (None, "none", "same-origin"))
    )


@contextmanager
def serving(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Serve on a thread, so that nothing outlives this process however it ends."""
    config = uvicorn.Config(
        Guarded(app),
        interface="asgi3",
        log_config=None,
        access_log=False,  # A link holds a secret.
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise TardyError(f"the server at {address_of(listener)} did not start")
        time.sleep(0.05)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(STOP_SECONDS)
