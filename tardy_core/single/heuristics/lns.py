"""Large neighbourhood search: solves one segment of the sequence after another, exactly."""

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import argsort_descending
from tardy_core.single.exact.branch_and_bound import BranchAndBound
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
from tardy_core.single.search import Branch, Search

SHORTEST, FIRST_LENGTH, LONGEST = 12, 30.0, 400
"""The jobs in a segment: the least, the number at first, and the most."""
GROW, SHRINK, JITTER = 1.1, 0.85, (0.7, 1.3)
"""Factors on the length: after a proof, after none, and the range of a random one."""
NOISE, NOISE_DRAWS = (0.8, 1.2), 251
"""The range of the random factors on tardy jobs' densities, and how many are drawn."""
WINDOWS_PER_JOB = 3
"""A subproblem has this many windows for each of its segment's, and `SHORTEST` more."""
WORK_ON_A_SEGMENT = 3_000_000
"""What branch and bound may spend on one subproblem."""


class LargeNeighbourhoodSearch(Search):
    """Walks along the sequence in segments that overlap by a third.

    Segments grow while they are solved to optimality, and shrink if not.
    """

    def __init__(self, problem: Problem, best: Ints, seed: int) -> None:
        super().__init__(problem, best)
        self._random, self._length, self._position = np.random.default_rng(seed), FIRST_LENGTH, 0

    def run(self, work: int, budget: Budget) -> None:
        """Solve segments until the work is spent."""
        until = budget[WORK] + work
        while not self.done and not spent(budget, until):
            length = int(self._length * self._random.uniform(*JITTER))
            if self._position >= len(self.best):
                self._position = -int(self._random.integers(length))
            first, self._position = self._position, self._position + length * 2 // 3
            solved = self._solve(max(first, 0), min(first + length, len(self.best)), budget)
            self._length = min(max(self._length * (GROW if solved else SHRINK), SHORTEST), LONGEST)

    def _solve(self, first: int, stop: int, budget: Budget) -> bool:
        """Replace these positions by the best found; return whether that is proven best."""
        noise = self._random.uniform(*NOISE, NOISE_DRAWS)
        sub = segment_problem(self.problem, self.best, first, stop, noise, budget)
        best, bound, prices = initial_solution(sub, within(sub, self.best[first:stop]), budget)
        if (value := value_of(sub, best)) < bound:
            tree = BranchAndBound(sub, best, Branch.of(root_node(sub, prices, value, budget)))
            tree.run(WORK_ON_A_SEGMENT, budget)
            best, value, bound = tree.best, tree.value, tree.bound
        self.best = np.concatenate([self.best[:first], sub.source[best], self.best[stop:]])
        self.value = value_of(self.problem, self.best)
        return value == bound


@kernel
def segment_problem(
    problem: Problem, sequence: Ints, first: int, stop: int, noise: Floats, budget: Budget
) -> Problem:
    """The subproblem of positions `first` up to `stop` and the densest tardy jobs.

    It has the time that the other positions can leave. `noise` holds factors on the densities.
    """
    opens = keep_on_time(problem, sequence[:first])[1][-1]
    closes = latest_starts(problem, sequence[stop:])[0]
    place = np.full(len(problem.weight), -1)
    for position, window in enumerate(sequence):
        place[problem.job[window]] = position
    chosen, priority = np.empty(len(problem.job), np.int64), np.empty(len(problem.job))
    count = inside_count = 0
    for window, job in enumerate(problem.job):
        inside, duration = first <= place[job] < stop, problem.duration[window]
        fitting = max(problem.release[window], opens) + duration <= min(problem.due[window], closes)
        if fitting and (inside or place[job] < 0):
            density = problem.weight[job] / duration * noise[window % len(noise)]
            chosen[count], priority[count] = window, np.inf if inside else density
            count, inside_count = count + 1, inside_count + inside
    order = argsort_descending(priority[:count])[: WINDOWS_PER_JOB * inside_count + SHORTEST]
    budget[WORK] += 50_000 + 10 * len(problem.job) + 50 * count
    return restricted(problem, chosen[order], opens, closes)
