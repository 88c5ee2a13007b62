"""Turns on Prefect's own authentication, which covers its API and its websockets."""

import os

from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_SETTINGS = ("PREFECT_SERVER_API_AUTH_STRING", "PREFECT_API_AUTH_STRING")

_SIGN_IN = """<!DOCTYPE html>
<title>Prefect</title>
<script>
localStorage.setItem("prefect-password", btoa(new URLSearchParams(location.search).get("token")));
location.replace("/");
</script>
"""
"""Stores the link's token where the UI's login form stores a password."""


def users_secret() -> str | None:
    """The user's own auth string, if one is set."""
    return next(filter(None, map(os.environ.get, _SETTINGS)), None)


def require_secret(secret: str) -> None:
    """Make this process's server ask for `secret`, and its clients and children give it."""
    os.environ.update(dict.fromkeys(_SETTINGS, secret))


def with_sign_in(app: ASGIApp) -> ASGIApp:
    """The server, whose UI a link to `/?token=SECRET` opens with no login form."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        is_link = scope.get("path") == "/" and scope["query_string"].startswith(b"token=")
        await (HTMLResponse(_SIGN_IN) if is_link else app)(scope, receive, send)

    return answer
