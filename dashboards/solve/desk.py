"""Takes requests one at a time, and keeps the last few schedules for downloading."""

from collections import OrderedDict
from secrets import token_urlsafe
from threading import Lock

from dashboards.solve.request import Request
from dashboards.solve.solving import Solved, solved
from tardy_core.errors import TardyError

KEPT = 8


class Desk:
    def __init__(self) -> None:
        self._busy = Lock()
        self._kept: OrderedDict[str, Solved] = OrderedDict()

    def solve(self, request: Request) -> tuple[str, Solved]:
        """A second is refused, as waiting ones would use up the threads that serve pages."""
        if not self._busy.acquire(blocking=False):
            raise TardyError("another solve is under way; solve again when it has ended")
        try:
            token, answer = token_urlsafe(), solved(request)
            self._kept[token] = answer
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
            return token, answer
        finally:
            self._busy.release()

    def find(self, token: str) -> Solved | None:
        return self._kept.get(token)
