"""Lets in only the browsers that have opened the link with the secret, as Jupyter does."""

from dataclasses import dataclass
from hmac import compare_digest

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

COOKIE_SECONDS = 30 * 86_400

_REFUSAL = "Open the link that `tardy dashboard` or `tardy up` printed, with its token."


@dataclass(frozen=True)
class WithSecret:
    """An app behind a secret. `?token=SECRET` on any address is exchanged for a cookie."""

    app: ASGIApp
    secret: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on to the app, sign its browser in, or refuse it."""
        answer = self.app if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        cookie = f"tardy-{request.url.port}"  # A browser shares a host's cookies among its ports.
        if self._is_secret(request.query_params.get("token", "")):
            onward = RedirectResponse(request.url.remove_query_params("token"))
            onward.set_cookie(cookie, self.secret, COOKIE_SECONDS, httponly=True, samesite="lax")
            return onward
        if self._is_secret(request.cookies.get(cookie, "")):
            return self.app
        return PlainTextResponse(_REFUSAL, 401)

    def _is_secret(self, given: str) -> bool:
        return compare_digest(given.encode(), self.secret.encode())
