"""The exact solver's course: the opening, then growing rounds until the bound is met."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.search.branches import O
from tardy_core.search.meter import ENDLESS, Deadline
from tardy_core.search.opening import opening
from tardy_core.search.parts import Part, boundaries
from tardy_core.search.preemptive import Prices
from tardy_core.search.problem import Problem, restricted, value_of, within


class Solver:
    """Holds the best sequence and bound so far, which another thread may read at any time."""

    def __init__(self, problem: Problem, kept: Ints, deadline: Deadline) -> None:
        self.problem, self.deadline = problem, deadline
        self.best, self.bound, self._prices = opening(problem, kept, deadline.meter())
        self.value = value_of(problem, self.best)

    def offer(self, sequence: Ints) -> None:
        """Start from this sequence, if it is no worse than the opening's."""
        if (value := value_of(self.problem, sequence)) >= self.value:
            self.best, self.value = sequence, value

    def finish(self, seed: int = 0, threads: int = 1) -> None:
        """Search until the bound is met or the deadline passes."""
        if self.value >= self.bound or self.deadline.passed():
            return
        parts = self._parts(seed)
        work = O["first"]
        with ThreadPoolExecutor(threads) if threads > 1 else nullcontext() as pool:
            while self._take_stock(parts) and not self.deadline.passed():
                for part in parts:
                    if part.value < part.bound and not self.deadline.passed():
                        part.run_round(int(work), self.deadline, pool)
                work = min(work * O["grow"], 1e11)

    def _parts(self, seed: int) -> list[Part]:
        cuts = boundaries(self.problem)
        if len(cuts) == 2:
            whole = self.problem._replace(source=np.arange(cuts[1]), unit=1)
            return [Part(whole, self.best, self.bound, self._prices, seed)]
        parts = []
        pieces = np.split(self.best, np.searchsorted(np.maximum.accumulate(self.best), cuts[1:-1]))
        for first, stop, piece in zip(cuts, cuts[1:], pieces, strict=False):
            if self.deadline.passed():
                return []
            part = restricted(self.problem, np.arange(first, stop), 0, ENDLESS)
            parts.append(
                Part(part, *opening(part, within(part, piece), self.deadline.meter()), seed)
            )
        return parts

    def _take_stock(self, parts: list[Part]) -> bool:
        """Join the parts' sequences and bounds; return whether a gap is left."""
        if parts:
            self.best = np.concatenate([part.problem.source[part.best] for part in parts])
            self.value = sum(part.value * part.problem.unit for part in parts)
            self.bound = min(self.bound, sum(part.bound * part.problem.unit for part in parts))
        return self.value < self.bound
