"""The exact solver's course: from an opening, growing rounds until the bound is met."""

from concurrent.futures import ThreadPoolExecutor

from tardy_core.search.crew import Crew
from tardy_core.search.meter import Deadline
from tardy_core.search.opening import Opening
from tardy_core.search.problem import Problem, value_of
from tardy_core.search.rounds import search_for

FIRST_WORK, MOST_WORK = 1_000_000, 100_000_000_000


class Solver:
    """Holds the best sequence and bound so far, which another thread may read at any time."""

    def __init__(self, problem: Problem, start: Opening, deadline: Deadline) -> None:
        self.problem, self.deadline = problem, deadline
        self.best, self.bound, self._prices = start
        self.value = value_of(problem, self.best)

    def finish(self, seed: int = 0, threads: int = 1) -> None:
        """Search until the bound is met or the deadline passes."""
        if self.value >= self.bound or self.deadline.passed():
            return
        with ThreadPoolExecutor(threads) as pool:
            crew = Crew(pool, self.deadline) if threads > 1 else None
            start = Opening(self.best, self.bound, self._prices)
            search, work = search_for(self.problem, start, seed, crew), FIRST_WORK
            while self.value < self.bound and not self.deadline.passed():
                search.run(work, self.deadline.meter())
                self.best, self.value = search.best, search.value
                self.bound, work = min(self.bound, search.bound), min(work * 3 // 2, MOST_WORK)
