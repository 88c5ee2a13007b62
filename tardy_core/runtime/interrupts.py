"""Runs a long search beside the main thread, which reports progress and takes Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import current_thread, main_thread
from typing import TypeVar

from tardy_core.runtime.budget import Deadline

T = TypeVar("T")
P = TypeVar("P")

_SECONDS_BETWEEN_REPORTS, _SECONDS_BETWEEN_CHECKS = 0.5, 0.01


def search_until_interrupted(
    search: Callable[[], T],
    deadline: Deadline,
    standing: Callable[[], P] | None = None,
    report: Callable[[P], None] | None = None,
) -> T:
    """What `search` returns; Ctrl-C expires its `deadline`, so that it returns early.

    Twice a second, `report` is given what `standing` says.
    """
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


def interruptible(
    run: Callable[[], T], stop: Callable[[], object], deadline: Deadline | None = None
) -> T:
    """What an outside solver's `run` returns. Ctrl-C calls `stop`, and is raised again.

    A `deadline` that another thread lets expire calls it too.
    """
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(run)
            # An endless wait would miss a signal that another thread takes.
            while not wait([running], _SECONDS_BETWEEN_CHECKS).done:
                if deadline and deadline.passed():
                    stop()
            return running.result()
        except KeyboardInterrupt:
            stop()
            raise
