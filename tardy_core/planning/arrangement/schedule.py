"""Solves the jobs, and chooses the sensible schedule among those that are as good."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tardy_core.arranging.phases import BY_LATE_WEIGHT, BY_LATENESS, Previous, arrange
from tardy_core.arranging.problem import LATE_WEIGHT, MOVES, Placement
from tardy_core.arranging.search import Search
from tardy_core.arranging.warmup import warm_up
from tardy_core.arrays import Flags
from tardy_core.errors import ClashError, UndecidedError
from tardy_core.model.instance import MAX_TOTAL_WEIGHT, Instance
from tardy_core.model.result import Result
from tardy_core.planning.arrangement.holds import with_deadlines, with_frozen
from tardy_core.planning.arrangement.layout import Layout
from tardy_core.planning.clashes import check_pins, with_names
from tardy_core.planning.jobs import Jobs
from tardy_core.runtime.budget import Deadline
from tardy_core.shop.machines import FOREVER
from tardy_core.solving import solve

Solver = Callable[[Instance], Result]

_NOISE, _IF_UNCHANGED = 0.03, 0.15
"""Without a proof, a gain of up to this share moves no job, as two searches can differ by as much;
and of up to the second, if the previous plan has the same jobs and still has their times right."""
_MOST_SECONDS_AGAIN, _SHARE_FOR_A_START = 1.0, 0.3
_LEAST_TIE_SECONDS = 0.5
"""The search for the best schedule that changes the fewest outcomes has at least so long."""


class Effort(NamedTuple):
    """What the search for the least weighted lateness may spend; it reports its cost and bound."""

    time_limit: float
    seed: int
    threads: int
    report: Callable[[float, int, int], None] | None


class Schedule(NamedTuple):
    """A `result` for the `jobs` with their holds; which are `dropped`, and which have `moved`."""

    jobs: Jobs
    result: Result
    dropped: Flags
    moved: Flags
    lateness_bound: int | None = None


def schedule_of(jobs: Jobs, solver: Solver, drop_late: bool, effort: Effort) -> Schedule:
    """The schedule for the jobs' objective.

    Raises:
        ClashError: Names a minimal set of pins and required jobs that cannot all be kept.
    """
    if not len(jobs):
        return Schedule(jobs, solver(jobs.instance), jobs.pinned, jobs.pinned, 0)

    def feasible(layout: Layout) -> Result:
        return _solved(layout, lambda each: solver(each.replace(weight=0 * each.weight)))

    check_pins(jobs)
    warm_up()
    jobs = with_deadlines(with_frozen(jobs), feasible, effort.threads)
    layout, bound = Layout(jobs, drop_late), None
    if jobs.reading.objective == "tardiness":
        result, start, bound = _least_lateness(layout, feasible(layout), effort)
        proven, criteria = not result.timed_out, BY_LATENESS
    else:
        result = _solved(layout, solver)
        proven, criteria = result.status == "optimal", BY_LATE_WEIGHT
        start = _without_pauses(layout, layout.placement(result), effort)
    previous = None
    if jobs.previous is not None:
        held = layout.as_previous(start)[0]
        previous = Previous(held, 0 if proven else _tolerance(layout, held))
        if proven and criteria == BY_LATE_WEIGHT and not _holds(layout, previous.placement, start):
            start = layout.placement(_with_fewest_changes(layout, result, effort))
            previous = Previous(layout.as_previous(start)[0], 0)
    best = arrange(layout.problem, start, criteria, previous, effort.threads)
    moved = np.zeros(len(jobs), np.bool_)
    if previous:
        gone = layout.previous.select(
            layout.previous["machine"].is_null() & layout.previous["start"].is_not_null()
        )
        moved = (
            Search(layout.problem, best, (MOVES,)).judged(best)["moved"]
            | gone.to_series().to_numpy()
        )
    result = layout.result(_with_dropped_last(layout, best), result)
    return Schedule(jobs, result, best.dropped[layout.rank], moved[layout.rank], bound)


def _solved(layout: Layout, solver: Solver) -> Result:
    try:
        return solver(layout.instance)
    except ClashError as clash:
        own = ClashError(np.sort(layout.order[list(clash.jobs)]), downtime=clash.downtime)
        raise with_names(layout.jobs, own) from None


def _without_pauses(layout: Layout, start: Placement, effort: Effort) -> Placement:
    """An instance cannot keep a step with no due date from pausing, so search again with that."""
    problem = layout.problem
    if not problem.windows["uninterrupted"][
        np.isin(problem.windows["job"], problem.predecessors.job)
    ].any():
        return start
    from tardy_core.jobshop.annealing import improved

    search = Search(problem, start, BY_LATE_WEIGHT[: LATE_WEIGHT + 1])
    found = improved(problem, search.best, min(effort.time_limit, _MOST_SECONDS_AGAIN))
    search.offer(search.filled(found, found.dropped))
    return search.best


def _least_lateness(
    layout: Layout, result: Result, effort: Effort
) -> tuple[Result, Placement, int]:
    from tardy_core.arranging import tardiness  # Its kernels are loaded only for this objective.

    tardiness.warm_up()
    began, deadline = perf_counter() - result.seconds, Deadline(effort.time_limit - result.seconds)

    def report(standing: tuple[int, int]) -> None:
        if effort.report:
            effort.report(perf_counter() - began, *standing)

    start = layout.placement(result)
    if len(layout.instance.after):  # Its search packs steps far tighter than rules can.
        with suppress(UndecidedError):
            seconds = effort.time_limit * _SHARE_FOR_A_START
            start = layout.placement(
                solve(layout.instance, "auto", seconds, effort.seed, effort.threads, initial=result)
            )
            deadline = Deadline(effort.time_limit - result.seconds - seconds)
    found = tardiness.least_lateness(
        layout.problem, start, deadline, effort.seed, effort.threads, report
    )
    result = replace(
        result, lower_bound=0, seconds=perf_counter() - began, timed_out=found.timed_out
    )
    return result, found.best, found.bound


def _tolerance(layout: Layout, held: Placement) -> float:
    """The share of an unproven objective that is not worth a move."""
    timed, before = Search(layout.problem, held, (MOVES,)).best, layout.jobs.previous
    same_jobs = before is not None and len(before) == layout.previous["tardy"].count() == len(
        held.end
    )
    return _IF_UNCHANGED if same_jobs and (timed.end == held.end)[~held.dropped].all() else _NOISE


def _holds(layout: Layout, held: Placement, best: Placement) -> bool:
    """Whether the previous plan has no more late weight than the best."""
    return not Search(layout.problem, held, BY_LATE_WEIGHT[: LATE_WEIGHT + 1]).offer(best)


def _with_fewest_changes(layout: Layout, result: Result, effort: Effort) -> Result:
    """A result of the same late weight, in which as few jobs as can be change their outcome."""
    instance, scale = layout.instance, len(layout.instance) + 1
    as_before = (1 - 2 * layout.previous["tardy"].cast(int)).fill_null(0).to_numpy()
    if (int(instance.weight.sum()) + 1) * scale >= MAX_TOTAL_WEIGHT:
        return result
    weighted = instance.replace(weight=(instance.weight * scale + as_before).clip(0))
    seconds = min(max(2 * result.seconds, _LEAST_TIE_SECONDS), effort.time_limit)
    return solve(weighted, "auto", seconds, effort.seed, effort.threads, initial=result)


def _with_dropped_last(layout: Layout, placement: Placement) -> Placement:
    """The dropped jobs run last and late, so that the schedule is whole and can be checked."""
    if not placement.dropped.any():
        return placement
    windows = layout.problem.windows.copy()
    dropped = placement.dropped[windows["job"]] & (windows["due"] < FOREVER)
    late = np.maximum(windows["release"], windows["due"] - windows["duration"] + 1)
    windows["release"][dropped] = late[dropped]
    search = Search(layout.problem._replace(windows=windows), placement, (MOVES,))
    return search.filled(placement, placement.dropped, gaps=False)
