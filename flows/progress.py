"""Shows a stage's progress, on standard error and in Prefect's UI."""

import sys
import time
from contextlib import suppress
from typing import cast
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact

SECONDS_BETWEEN = 5.0
"""The least time between two reports of a stage that is under way."""


class Reporter:
    """Tells of a stage's start and end, and of its progress every few seconds.

    A report that fails is dropped: the work matters more.
    """

    def __init__(self) -> None:
        self._stage: str | None = None
        self._bar: UUID | None = None
        self._began = self._last_report = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        """Report that `done` of `total` is done; 0 starts a new bar."""
        now = time.monotonic()
        if starts := not done or stage != self._stage:
            self._stage, self._began = stage, now
        elif done < total and now - self._last_report < SECONDS_BETWEEN:
            return
        self._last_report = now
        share = done / total if total else 1.0
        line = f"{stage:<9}{share:>5.0%}  {done:,} of {total:,}, {now - self._began:.0f} s"
        self._draw(stage, share, starts)
        get_run_logger().info(line)
        with suppress(OSError):
            _show(line, last=done >= total)

    def _draw(self, stage: str, share: float, starts: bool) -> None:
        """A bar that fails once is given up, as Prefect's client tries for a minute each time."""
        try:
            if starts:
                self._bar = cast(UUID, create_progress_artifact(100 * share, description=stage))
            elif self._bar:
                update_progress_artifact(self._bar, 100 * share, description=stage)
        except Exception as error:
            self._bar = None
            get_run_logger().warning(f"The progress of {stage} cannot be shown: {error!r}")


def _show(line: str, last: bool) -> None:
    """A terminal gets one line a stage, written over; a log gets them all."""
    if sys.stderr.isatty():
        print(f"\x1b[K{line}", end="\n" if last else "\r", file=sys.stderr, flush=True)
    else:
        print(line, file=sys.stderr, flush=True)
