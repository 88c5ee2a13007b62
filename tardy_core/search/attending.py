"""Attends a long search: sets its deadline, reports its progress, and ends it early at Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import current_thread, main_thread
from typing import TypeVar

from tardy_core.options import Progress
from tardy_core.search.meter import Deadline

T = TypeVar("T")

_SECONDS_BETWEEN_REPORTS = 0.5


def deadline_for(time_limit: float, finishing: float) -> Deadline:
    """The time limit, less the seconds of `finishing` the schedule; at least half of it."""
    return Deadline(max(time_limit - finishing, time_limit / 2))


def attend(
    search: Callable[[], T],
    deadline: Deadline,
    standing: Callable[[], Progress] | None = None,
    report: Callable[[Progress], None] | None = None,
) -> T:
    """Run the search in another thread, so that this one can report and take a Ctrl-C."""
    if not report and current_thread() is not main_thread():
        return search()
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(search)
            while not wait([running], _SECONDS_BETWEEN_REPORTS).done:
                if report and standing:
                    report(standing())
        except KeyboardInterrupt:
            deadline.expire()
        except BaseException:
            deadline.expire()
            raise
    return running.result()
