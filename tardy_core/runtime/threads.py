"""Runs a round's searches side by side, without letting the threads change the result."""

from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from typing import NamedTuple, Protocol, TypeVar

from tardy_core.runtime.budget import Budget, Deadline, cancel

_LEAST_WORK_FOR_THREADS = 4_000_000
"""Smaller rounds run in the calling thread."""


class Resumable(Protocol):
    """A search that works in rounds."""

    def run(self, work: int, budget: Budget) -> None:
        """Continue for about this much `work`, in the budget's units."""


Search = TypeVar("Search", bound=Resumable)


class Threads(NamedTuple):
    """A pool of threads, and the deadline that their budgets come from."""

    pool: Executor
    deadline: Deadline


def run_searches(
    tasks: Sequence[tuple[Search, int]], budget: Budget, threads: Threads | None
) -> Generator[Search, None, None]:
    """Yield each search of `tasks`, in order, once it has done the work given beside it.

    On `threads` each gets a budget of its own. Closing the generator stops those still running.
    """
    if (
        threads is None
        or len(tasks) == 1
        or max(work for _, work in tasks) < _LEAST_WORK_FOR_THREADS
    ):
        for search, work in tasks:
            search.run(work, budget)
            yield search
        return
    budgets = [threads.deadline.budget() for _ in tasks]
    runs = [
        threads.pool.submit(search.run, work, own)
        for (search, work), own in zip(tasks, budgets, strict=True)
    ]
    try:
        for (search, _), run in zip(tasks, runs, strict=True):
            run.result()
            yield search
    finally:
        for own in budgets:
            cancel(own)
