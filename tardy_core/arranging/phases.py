"""Arranges a schedule by one criterion after another, in a fixed amount of work."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from tardy_core.arranging.inheritance import inherited
from tardy_core.arranging.problem import (
    CHANGEOVER,
    CRITERIA,
    LATE_WEIGHT,
    LATENESS,
    MOVES,
    URGENCY,
    VIOLATION,
    Placement,
    Problem,
)
from tardy_core.arranging.search import Search
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import search_until_interrupted
from tardy_core.shop.machines import FOREVER

BY_LATE_WEIGHT = tuple(CRITERIA)
BY_LATENESS: tuple[int, ...] = (VIOLATION, LATENESS, MOVES, LATE_WEIGHT, CHANGEOVER, URGENCY)

SEARCHES = 2
_WORK, _FEW_JOBS, _MANY_JOBS, _MOST_GROWTH = 130_000_000, 25, 200, 4
"""Each search's work. It falls with the square of few jobs, and grows with the root of many."""
_MOST_ANNEALED = 20_000
"""With more jobs than this, that work would change next to nothing, and the rules alone decide."""
_MAIN_SHARE, _OTHER_SHARE = 0.8, 0.1
"""Of the work: for the first of lateness and changeovers that has room, and for the others."""
_HOTTEST, _COLDEST, _WORK_A_JOB_IF_HOT = 0.4, 0.002, 1_000_000
"""The share of worsening moves that are accepted at first falls with the work for each job."""
_URGENCY_ACCEPTANCE = 0.05
_REPAIRS, _FEW_MOVES = (0.25, 0.5, 1, 2), 5
"""The shares of the work in each attempt to move fewer jobs, until no more than a few move."""
_MOVE_TEMPERATURE = 0.2
"""Much hotter, and the previous order melts."""
_MOVES_A_JOB = 4
"""While a previous plan is repaired, a late job at first costs as much as so many moves."""


class Previous(NamedTuple):
    """The previous plan with the new jobs added, and the share of cost that is not worth a move."""

    placement: Placement
    tolerance: float


def arrange(
    problem: Problem,
    start: Placement,
    criteria: tuple[int, ...],
    previous: Previous | None = None,
    threads: int = 1,
) -> Placement:
    """The best schedule found from a `start` that keeps the deadlines; the same on any threads."""
    jobs, deadline = len(start.end), Deadline(inf)
    growth = min(jobs / _FEW_JOBS, 1) ** 2 * np.clip((jobs / _MANY_JOBS) ** 0.5, 1, _MOST_GROWTH)
    work = _WORK * growth * (jobs <= _MOST_ANNEALED)
    seeds = range(SEARCHES if work else 1)
    searches = [Search(problem, start, criteria, deadline.budget(), (seed,)) for seed in seeds]

    def run() -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(partial(_improve, previous=previous, work=work), searches))

    search_until_interrupted(run, deadline)
    for other in searches[1:]:
        searches[0].offer(other.best)
    return searches[0].best


def acceptance_for(work: float, jobs: int) -> float:
    """The share of worsening moves with which so much annealing can afford to begin."""
    return float(np.clip(_HOTTEST * work / jobs / _WORK_A_JOB_IF_HOT, _COLDEST, _HOTTEST))


def _improve(search: Search, previous: Previous | None, work: float) -> None:
    criteria, share = search.criteria, _MAIN_SHARE
    acceptance = acceptance_for(work, len(search.best.end))
    _place_late_anew(search)
    search.anneal(VIOLATION, work, acceptance)
    if previous:
        search.floor[criteria[1]] = search.cost[criteria[1]] * (1 + previous.tolerance)
        _repair(search, previous.placement, work)
        search.floor[criteria[1]] = search.cost[criteria[1]]
    if criteria != list(BY_LATENESS) and search.cost[LATENESS]:
        search.apply_rules(LATENESS)
        search.anneal(LATENESS, work * share, acceptance)
        share = _OTHER_SHARE
    if URGENCY in criteria:
        search.apply_rules(URGENCY)
        search.anneal(CHANGEOVER, work * share, acceptance)
        search.anneal(URGENCY, work * _OTHER_SHARE, min(acceptance, _URGENCY_ACCEPTANCE))
    if search.problem.drops:
        _place_late_anew(search)


def _place_late_anew(search: Search) -> None:
    """Offer the schedule with the jobs that no job on time needs dropped, or else put in anew."""
    problem, start = search.problem, search.best
    windows = problem.windows[start.window]
    held = (start.end <= windows["due"]) & (windows["due"] < FOREVER) | (
        windows["deadline"] < FOREVER
    )
    if problem.drops:
        free = inherited(problem, (held | ~problem.droppable).astype(float)) == 0
        search.offer(start._replace(dropped=free))
    else:
        search.offer(search.filled(start, inherited(problem, held.astype(float)) == 0))


def _repair(search: Search, held: Placement, work: float) -> None:
    """Reach the best cost from the previous plan, in few moves.

    The cost itself shows the way only to what one move gains. So the jobs that are on time in the
    best schedule are also given their due dates as deadlines, which any step can come closer to.
    """
    problem, main, start = search.problem, search.criteria[1], search.best
    search.offer(held)
    if search.cost[MOVES]:
        search.dispatch(np.argsort(held.end, kind="stable"), np.zeros_like(held.dropped))
    windows = problem.windows.copy()
    unit = windows["weight"].mean() * (problem.mean_duration if main == LATENESS else 1) or 1
    on_time = (start.end <= windows["due"][start.window]) & ~start.dropped
    promised = on_time[windows["job"]] & (windows["weight"] > 0)
    windows["deadline"][promised] = np.minimum(windows["due"], windows["deadline"])[promised]
    for share in _REPAIRS:
        attempt = MOVES, work * share, _MOVE_TEMPERATURE
        search.anneal(*attempt, (main, _MOVES_A_JOB / unit), held)
        if main == LATE_WEIGHT and search.cost[MOVES]:
            guided = search.of(problem._replace(windows=windows), start, (VIOLATION, MOVES))
            guided.anneal(*attempt, (VIOLATION, 1 / problem.mean_duration), held)
            search.offer(guided.best)
        search.anneal(MOVES, work * share / 3, _MOVE_TEMPERATURE)
        if search.cost[MOVES] <= _FEW_MOVES or len(held.end) > _MANY_JOBS * _MOST_GROWTH**2:
            break
