"""Holds the best schedule so far, and improves it by one criterion after another."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.annealing import Goal, anneal, is_better
from tardy_core.arranging.dispatching import dispatch, fill
from tardy_core.arranging.inheritance import inherited, work_before
from tardy_core.arranging.moves import new_snapshot
from tardy_core.arranging.problem import (
    CRITERIA,
    LATENESS,
    NONE,
    URGENCY,
    Placement,
    Problem,
)
from tardy_core.arranging.sequences import load, new_sequences, store
from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.runtime.budget import Budget, Deadline
from tardy_core.runtime.random import seeded
from tardy_core.shop.machines import FOREVER

_JOBS_A_FAMILY = (16, 0, 4, 64, 1, 1024)
"""The sizes of the groups that are tried, the likeliest first; 0 keeps the order as it is."""
_GAPS_TRIED = 2_000_000
"""In all, when jobs are put into gaps."""
_MOST_DISPATCHED = 10_000
"""A rule has further tries only for so many jobs in all."""


class Search:
    """The `best` schedule and its `cost`, by the `criteria` in their order.

    A criterion's `floor` is a value that is good enough.
    """

    def __init__(
        self,
        problem: Problem,
        start: Placement,
        criteria: Sequence[int],
        budget: Budget | None = None,
        seed: tuple[int, ...] = (0,),
    ) -> None:
        self.problem, self.criteria = problem, list(criteria)
        self.budget = Deadline(inf).budget() if budget is None else budget
        self.floor = np.zeros(len(CRITERIA))
        self._sequences, self._snapshot = new_sequences(problem), new_snapshot(problem)
        self._random = seeded(*seed)
        self.best, self.cost = self.timed(start)

    def of(self, problem: Problem, start: Placement, criteria: Sequence[int]) -> "Search":
        """Another search, which shares this one's budget and random numbers."""
        other = Search(problem, start, criteria, self.budget)
        other._random = self._random
        return other

    def timed(self, placement: Placement) -> tuple[Placement, Floats]:
        """A placement with its true ends, and its cost."""
        placement = placement.copy()
        load(self.problem, self._sequences, placement)
        store(self._sequences, placement)
        return placement, self._sequences.cost.copy()

    def filled(self, placement: Placement, jobs: Flags, gaps: bool = True) -> Placement:
        """The placement with these jobs put anew, by Smith's rule, into `gaps` or else last.

        All that follow one of them are among them. A job goes ahead with the first that it is
        before.
        """
        windows, placement = self.problem.windows[placement.window], placement.copy()
        ratio = inherited(
            self.problem, windows["rate"] / work_before(self.problem, windows["duration"])
        )
        order = np.argsort(-ratio, kind="stable")
        placement.dropped[jobs] = True
        load(self.problem, self._sequences, placement)
        tries = gaps * _GAPS_TRIED // (int(jobs.sum()) * len(self.problem.machines.each) + 1)
        fill(self.problem, self._sequences, order[jobs[order]], tries)
        store(self._sequences, placement)
        return placement

    def offer(self, placement: Placement) -> bool:
        """Keep a placement if it is better, and say whether it is."""
        placement, cost = self.timed(placement)
        if better := is_better(self._goal(self.criteria[-1]), cost, self.cost):
            self.best, self.cost = placement, cost
        return better

    def anneal(
        self,
        criterion: int,
        work: float,
        acceptance: float,
        soft: tuple[int, float] = (NONE, 0.0),
        start: Placement | None = None,
    ) -> None:
        """Improve a criterion, from the best schedule or a `start`; `Goal` says what else means."""
        if not (work and (self.cost[criterion] or start)):
            return
        load(self.problem, self._sequences, start or self.best)
        state = (
            self.problem,
            self._sequences,
            self._snapshot,
            self._goal(criterion, acceptance, soft),
        )
        anneal(*state, self.best, self.cost, self._random, int(work), self.budget)

    def apply_rules(self, criterion: int) -> None:
        """Offer what the rules for `LATENESS`, or for `URGENCY`, make of the best schedule."""
        again = criterion == LATENESS and len(self.best.end) <= _MOST_DISPATCHED
        for ahead in (False, True, False) if again else (False,):
            windows, end = self.problem.windows[self.best.window], self.best.end
            late, duration = end > windows["due"], windows["duration"].clip(1)
            if criterion == URGENCY:
                self.dispatch(np.argsort(-windows["priority"] / duration), np.zeros_like(late))
            elif ahead:  # Jobs that are due late then stop holding up those that are due soon.
                self.dispatch(np.argsort(np.where(late, end, windows["due"])), np.zeros_like(late))
            else:
                self.dispatch(
                    np.lexsort(
                        (
                            windows["due"],
                            -inherited(self.problem, windows["rate"] / duration * late),
                        )
                    ),
                    late,
                )

    def dispatch(self, order: Ints, free: Flags) -> None:
        """Offer the schedule in which each machine prefers its jobs in this order.

        The `free` jobs may end as late as their deadlines allow, and no other may become later.
        """
        problem, start = self.problem, self.best
        windows, end = problem.windows[start.window], start.end
        limit = np.where(free, FOREVER, np.maximum(windows["due"], end))
        limit = np.where(
            np.diff(problem.successors.first), end, limit.clip(max=windows["deadline"])
        )
        for rank in self._ranks(order):
            load(problem, self._sequences, start)
            self.offer(start._replace(end=dispatch(problem, self._sequences, rank, limit)))

    def judged(self, placement: Placement) -> NDArray[Any]:
        """Each job's `NODE`, which has its costs and whether it has `moved`."""
        self.timed(placement)
        return self._sequences.nodes[: len(placement.end)].copy()

    def _ranks(self, order: Ints) -> Iterator[Ints]:
        """The jobs' ranks in the order; and with set-ups, in groups of it that go by family."""
        rank, families = np.argsort(order), self.problem.machines.setups.shape[1] - 1
        family = self.problem.windows["family"][self.best.window]
        sizes = [families * each or 1 for each in _JOBS_A_FAMILY if families * each < 4 * len(rank)]
        for size in list(dict.fromkeys(sizes))[: _MOST_DISPATCHED // len(rank) + 1]:
            yield np.argsort(np.lexsort((rank, family, rank // size)))

    def _goal(
        self, last: int, acceptance: float = 0.0, soft: tuple[int, float] = (NONE, 0.0)
    ) -> Goal:
        criteria = self.criteria[: self.criteria.index(last) + 1]
        return Goal(np.array(criteria), self.floor, acceptance, *soft)
