"""Minimises the weighted lateness within a time limit, and bounds it from below.

Annealing and the proof take rounds of growing work, so a proven schedule is always the same.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from math import ceil, floor
from typing import NamedTuple

from tardy_core.arranging import warmup
from tardy_core.arranging.branch_and_bound import MOST_JOBS, branch_and_bound
from tardy_core.arranging.inheritance import with_shared_lateness
from tardy_core.arranging.lagrangian import ROUNDING, Relaxation
from tardy_core.arranging.phases import acceptance_for
from tardy_core.arranging.problem import LATENESS, VIOLATION, Placement, Problem
from tardy_core.arranging.search import Search
from tardy_core.arranging.sequences import new_sequences
from tardy_core.runtime.budget import Budget, Deadline
from tardy_core.runtime.interrupts import search_until_interrupted
from tardy_core.runtime.threads import Threads, run_searches

_FIRST_WORK, _GROWTH, _LAST_ROUND = 1_000_000, 3, 0.9
"""A round has so many times the work of the one before, but only this share of the time left."""
_COOLER = 0.2
"""With no late weight to keep, less heat does than in arranging."""
_EXACT_FLOATS = 2**50


class Tardiness(NamedTuple):
    """The `best` schedule found. No schedule costs less than the `bound`."""

    best: Placement
    bound: int
    timed_out: bool


class _Annealing:
    def __init__(self, search: Search) -> None:
        self.search = search

    def run(self, work: int, budget: Budget) -> None:
        self.search.budget = budget
        self.search.anneal(
            LATENESS, work, acceptance_for(work, len(self.search.best.end)) * _COOLER
        )


class _Proof(_Annealing):
    """The bound, and then branch and bound; or more annealing, if there are too many jobs."""

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        last, machines = int(search.best.end.max()), len(search.problem.machines.each)
        step = float(search.cost[LATENESS] / (last + 1) / machines)
        shared = search.problem._replace(windows=with_shared_lateness(search.problem))
        self.relaxation, self.bound = Relaxation(shared, last, step), 0

    def run(self, work: int, budget: Budget) -> None:
        search, relaxation = self.search, self.relaxation
        problem, cost = search.problem, search.cost[LATENESS]
        provable = len(search.best.end) <= MOST_JOBS and cost < _EXACT_FLOATS
        if not relaxation.converged:
            relaxation.improve(cost, work, budget)
            self.bound = max(self.bound, ceil(relaxation.bound * (1 - ROUNDING)))
        elif not provable:
            super().run(work, budget)
        if provable and self.bound < cost:
            best, sequences = search.timed(search.best)[0], new_sequences(problem)
            finished = branch_and_bound(
                problem, sequences, relaxation.problem, relaxation.prices, best, cost, work, budget
            )
            search.offer(best)
            self.bound = int(search.cost[LATENESS]) if finished else self.bound


@cache
def warm_up() -> None:
    """Get the kernels of the proof ready, as `warmup` does the others."""
    search = warmup.warm_up()
    with_shared_lateness(search.problem)
    relaxation = Relaxation(search.problem, 1, 1.0)
    relaxation.improve(1.0, 1, search.budget)
    state = (
        search.problem,
        new_sequences(search.problem),
        search.problem,
        relaxation.prices,
        search.best,
    )
    branch_and_bound(*state, 1.0, 1, search.budget)


def least_lateness(
    problem: Problem,
    start: Placement,
    deadline: Deadline,
    seed: int,
    threads: int,
    report: Callable[[tuple[int, int]], None] | None = None,
) -> Tardiness:
    """Improve a `start` that keeps the deadlines; `report` gets the cost and bound now and then."""
    budget = deadline.budget()
    searches = [Search(problem, start, (VIOLATION, LATENESS), budget, (seed, n)) for n in range(2)]
    searches[0].apply_rules(LATENESS)
    annealing, proof = _Annealing(searches[0]), _Proof(searches[1])

    def standing() -> tuple[int, int]:
        return floor(min(search.cost[LATENESS] for search in searches)), proof.bound

    def run() -> None:
        work = _FIRST_WORK
        while True:
            searches[0].offer(searches[1].best)
            searches[1].offer(searches[0].best)
            if proof.bound >= standing()[0] or not (left := deadline.left()):
                return
            shared = Threads(pool, deadline) if threads > 1 else None
            list(run_searches([(annealing, work), (proof, work)], budget, shared))
            pace = work / max(left - deadline.left(), 1e-9)
            work = max(int(min(work * _GROWTH, pace * deadline.left() * _LAST_ROUND)), _FIRST_WORK)

    with ThreadPoolExecutor(threads) as pool:
        search_until_interrupted(run, deadline, standing, report)
    return Tardiness(searches[0].best, proof.bound, proof.bound < standing()[0])
