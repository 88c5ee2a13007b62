"""Completes a method's answer: the jobs that it left out go into gaps, or after the last job."""

from math import inf
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from tardy_core.arrays import Ints, offsets_of
from tardy_core.model.instance import Instance
from tardy_core.model.result import Answer, Result
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.runtime.sorting import argsort
from tardy_core.shop.bounds.pooled import pooled_bound
from tardy_core.shop.machines import FOREVER, Machines, earliest_end, latest_start, setup
from tardy_core.shop.problem import Schedule, Windows, all_windows, eligible, problem_of

_GAPS_TRIED = 20_000_000
"""In all; each job that is left out gets an equal share of them on each of its machines."""


def complete(instance: Instance, answer: Answer, began: float) -> Result:
    """The result of an answer, whose solve `began` at that `perf_counter()`."""
    windows, machines, origin = all_windows(instance)
    window, start = np.array(answer.window, np.int64), np.array(answer.start, np.int64) - origin
    schedule = Schedule(window, np.array(answer.machine, np.int64), start)
    by_job, first = argsort(windows["job"].copy()), offsets_of(np.bincount(windows["job"]))
    tries = np.where(windows["machine"] < 0, instance.machines, 1)[window[windows["job"]] < 0].sum()
    _place(windows, by_job, first, machines, schedule, _GAPS_TRIED // int(tries + 1))
    end = start + windows["duration"][window]
    tardy, bound = end > windows["due"][window], answer.lower_bound
    if bound is None:
        problem = problem_of(instance)
        bound = problem.tardy_weight(pooled_bound(problem, Deadline(inf).budget()).bound)
    outcome = bound, perf_counter() - began, answer.backend, answer.timed_out
    objective = int(instance.weight[tardy].sum())
    return Result(
        objective, *outcome, start + origin, tardy, window, schedule.machine, end + origin
    )


class _Lists(NamedTuple):
    """Each machine's jobs as a linked list, whose head is an entry that follows all the jobs'."""

    end: Ints
    family: Ints
    following: Ints
    last: Ints
    """For each machine; as is `passed`, the last entry that ends by the latest release so far."""
    passed: Ints


@kernel
def _place(
    windows: Windows, by_job: Ints, first: Ints, machines: Machines, schedule: Schedule, tries: int
) -> None:
    """Start the placed jobs as early as their order allows, and then place the rest by release.

    Each goes where it is on time if it can be, and else where it ends first; no other job moves.
    """
    jobs, count = len(schedule.start), len(machines.each)
    heads, size = np.arange(jobs, jobs + count), jobs + count
    lists = _Lists(
        np.empty(size, np.int64), np.empty(size, np.int64), np.full(size, -1), heads, heads.copy()
    )
    for machine, own in enumerate(machines.each):
        lists.end[jobs + machine], lists.family[jobs + machine] = own["free"], own["family"]
    release = np.full(jobs, FOREVER)
    for window in windows:
        release[window["job"]] = min(release[window["job"]], window["release"])
    for job in argsort(schedule.start):
        if schedule.window[job] >= 0:
            machine, window = schedule.machine[job], windows[schedule.window[job]]
            _link(
                lists,
                schedule,
                window,
                _first_gap(machines, lists, schedule, machine, window, 0, 0),
            )
    for job in argsort(release):
        if schedule.window[job] < 0:
            least, best = 2**63 - 1, (0, 0)
            for index in by_job[first[job] : first[job + 1]]:
                for machine in eligible(windows[index]["machine"], count):
                    gap = _first_gap(
                        machines, lists, schedule, machine, windows[index], release[job], tries
                    )
                    cost = gap[1] + FOREVER * (gap[1] > windows[index]["due"])
                    if cost < least:
                        least, best, schedule.window[job], schedule.machine[job] = (
                            cost,
                            gap,
                            index,
                            machine,
                        )
            _link(lists, schedule, windows[schedule.window[job]], best)


@leaf
def _first_gap(
    machines: Machines,
    lists: _Lists,
    schedule: Schedule,
    machine: int,
    window: Any,
    time: int,
    tries: int,
) -> tuple[int, int]:
    """The entry after which the window's job first fits, and its end there; -1 if it takes no time.

    So many gaps are tried from `time` on, which may not fall from call to call, and then the last.
    """
    release, duration, family = window["release"], window["duration"], window["family"]
    if not duration:
        return -1, release
    before = lists.passed[machine]
    while tries and lists.following[before] >= 0 and lists.end[lists.following[before]] <= time:
        before = lists.following[before]
    lists.passed[machine] = before
    while True:
        if tries <= 0:
            before = lists.last[machine]
        pause = setup(machines, machine, lists.family[before], family)
        end = earliest_end(machines, machine, lists.end[before], pause, release, duration)
        after = lists.following[before]
        if after < 0:
            return before, end
        pause = setup(machines, machine, family, lists.family[after])
        if end <= latest_start(machines, machine, schedule.start[after], pause):
            return before, end
        before, tries = after, tries - 1


@leaf
def _link(lists: _Lists, schedule: Schedule, window: Any, gap: tuple[int, int]) -> None:
    job, (before, end) = window["job"], gap
    schedule.start[job], lists.end[job], lists.family[job] = (
        end - window["duration"],
        end,
        window["family"],
    )
    if before >= 0:
        lists.following[job], lists.following[before] = lists.following[before], job
        if lists.following[job] < 0:
            lists.last[schedule.machine[job]] = job
