"""Local search: solve a stretch of the sequence again, exactly, with the tardy jobs near it."""

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import argsort_descending
from tardy_core.single.exact.branch_and_bound import Tree
from tardy_core.single.exact.nodes import root_node
from tardy_core.single.initial_solution import initial_solution
from tardy_core.single.problem import (
    Problem,
    keep_on_time,
    latest_starts,
    restricted,
    value_of,
    within,
)
from tardy_core.single.search import Activity, Branch

SHORTEST, LONGEST = 12, 400
WORK_ON_A_SLICE = 3_000_000


class Slices(Activity):
    """Walks along the sequence. A slice grows while it is solved quickly, and shrinks if not."""

    def __init__(self, problem: Problem, best: Ints, seed: int) -> None:
        super().__init__(problem, best)
        self._random, self._length, self._position = (
            np.random.default_rng(seed),
            30.0,
            0,
        )

    def run(self, work: int, budget: Budget) -> None:
        """Solve slices until the work is spent."""
        until = budget[WORK] + work
        while not self.done and not spent(budget, until):
            length = int(self._length * self._random.uniform(0.7, 1.3))
            if self._position >= len(self.best):
                self._position = -int(self._random.integers(length))
            first, self._position = self._position, self._position + length * 2 // 3
            solved = self._solve(max(first, 0), min(first + length, len(self.best)), budget)
            self._length = min(max(self._length * (1.1 if solved else 0.85), SHORTEST), LONGEST)

    def _solve(self, first: int, stop: int, budget: Budget) -> bool:
        """Replace these positions by the best found; return whether that is proven best."""
        noise = self._random.uniform(0.8, 1.2, 251)
        part = slice_of(self.problem, self.best, first, stop, noise, budget)
        best, bound, prices = initial_solution(part, within(part, self.best[first:stop]), budget)
        if (value := value_of(part, best)) < bound:
            tree = Tree(part, best, Branch.of(root_node(part, prices, value, budget)))
            tree.run(WORK_ON_A_SLICE, budget)
            best, value, bound = tree.best, tree.value, tree.bound
        self.best = np.concatenate([self.best[:first], part.source[best], self.best[stop:]])
        self.value = value_of(self.problem, self.best)
        return value == bound


@kernel
def slice_of(
    problem: Problem, sequence: Ints, first: int, stop: int, noise: Floats, budget: Budget
) -> Problem:
    """The slice's jobs and the densest tardy ones, in the time that the rest can leave them."""
    opens = keep_on_time(problem, sequence[:first])[1][-1]
    closes = latest_starts(problem, sequence[stop:])[0]
    place = np.full(len(problem.weight), -1)
    for position, window in enumerate(sequence):
        place[problem.job[window]] = position
    chosen, appeal = np.empty(len(problem.job), np.int64), np.empty(len(problem.job))
    count = inside_count = 0
    for window, job in enumerate(problem.job):
        inside, duration = first <= place[job] < stop, problem.duration[window]
        fitting = max(problem.release[window], opens) + duration <= min(problem.due[window], closes)
        if fitting and (inside or place[job] < 0):
            density = problem.weight[job] / duration * noise[window % len(noise)]
            chosen[count], appeal[count] = window, np.inf if inside else density
            count, inside_count = count + 1, inside_count + inside
    order = argsort_descending(appeal[:count])
    budget[WORK] += 50_000 + 10 * len(problem.job) + 50 * count
    return restricted(problem, chosen[order[: 3 * inside_count + SHORTEST]], opens, closes)
