"""Runs a round's searches side by side, without letting the threads change the result."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from typing import Generic, NamedTuple, Protocol, TypeVar

from tardy_core.runtime.budget import Budget, Deadline, cancel

_LEAST_WORK_FOR_THREADS = 4_000_000
"""Smaller rounds run in the calling thread."""


class Resumable(Protocol):
    """A search that works in rounds."""

    def run(self, work: int, budget: Budget) -> None:
        """Continue for about this much `work`, in the budget's units."""


Search = TypeVar("Search", bound=Resumable)
Solution = TypeVar("Solution")


class Threads(NamedTuple):
    """A pool of threads, and the deadline that their budgets come from."""

    pool: Executor
    deadline: Deadline


class BoundedSearch(ABC, Generic[Solution]):
    """A search that can be resumed, with its `best` solution, that one's `value` and a `bound`."""

    best: Solution
    value: int
    bound: int

    @property
    def done(self) -> bool:
        """Whether the best solution is proven best."""
        return self.value >= self.bound

    @abstractmethod
    def offer(self, solution: Solution, /) -> None:
        """Keep the solution if it beats the best."""

    def offer_bound(self, bound: int) -> None:
        """Note that no solution is worth more than both `bound` and the best."""
        self.bound = min(self.bound, max(bound, self.value))

    @abstractmethod
    def run(self, work: int, budget: Budget) -> None:
        """Continue for about this much `work`, in the budget's units."""

    def run_round(
        self,
        tasks: Sequence[tuple["BoundedSearch[Solution]", int]],
        budget: Budget,
        threads: Threads | None,
    ) -> None:
        """Run other searches, and take their findings in their order, up to the first proof."""
        with closing(run_searches(tasks, budget, threads)) as results:
            for search in results:
                self.offer(search.best)
                self.offer_bound(search.bound)
                if self.done:
                    break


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
