"""A bound in n log n steps, from taking the machines as one, as fast as all that are up together.

Any schedule can be run on that machine with interruptions: at each moment, each running job gets
one machine's share of it. So the preemptive bound of one machine holds. A job counts with its
shortest duration, from its first release to its last due date; and with its shortest set-up, unless
downtime could push that further from it.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints, offsets_of
from tardy_core.model.instance import MAX_SPAN, Windows
from tardy_core.runtime.budget import Budget
from tardy_core.shop.problem import Problem
from tardy_core.single.bounds.preemptive import payments, preemptive_prices, whole_bound
from tardy_core.single.problem import prepare


class Pooled(NamedTuple):
    """The `bound` on values; and for each job, the `share` that runs and the `cost` of its time."""

    bound: int
    share: Floats
    cost: Floats


def pooled_bound(problem: Problem, budget: Budget) -> Pooled:
    """Solve the pooled problem. It ignores which machine may run which job."""
    count, jobs = len(problem.machines.each), np.flatnonzero(problem.weight)
    windows = problem.windows[problem.windows["weight"] > 0]
    first = np.searchsorted(windows["job"], jobs)
    stops = np.array([problem.machines.stop_start, problem.machines.stop_end])
    setup = 0 if stops.size else least_setups(problem)[windows["family"]]
    release = np.minimum.reduceat(windows["release"] - setup, first)
    duration = np.minimum.reduceat(windows["duration"] + setup, first)
    due = np.maximum.reduceat(windows["due"], first)
    coarse = int(due.max(initial=0) - release.min(initial=0)) * count // MAX_SPAN + 1
    stops = np.sort(stops.clip(0, due.max(initial=0)) // coarse)
    release, due = (_uptime(each, count, stops) for each in (release // coarse, -(-due // coarse)))
    one = prepare(Windows(jobs, release, duration // coarse, due), problem.weight, problem.required)
    prices = preemptive_prices(one, budget)
    share = np.ones(len(problem.weight))
    share[one.job] = prices.amount / one.duration
    free = int(problem.weight.sum()) - int(one.weight.sum()) * one.unit
    return Pooled(
        free + whole_bound(one, prices) * one.unit, share, payments(one, prices, one.unit)
    )


def _uptime(times: Ints, count: int, stops: Ints) -> Ints:
    """All the machines' time up to each of `times`, less the stops: sorted starts, and ends."""
    uptime = times * count
    for sign, edges in zip((-1, 1), stops, strict=True):
        passed = np.searchsorted(edges, times)
        uptime += sign * (passed * times - offsets_of(edges)[passed])  # Any overflow cancels.
    return uptime


def least_setups(problem: Problem) -> Ints:
    """For each family, the shortest set-up that can precede a job of it, after another job.

    A machine's first job may need none, but then the machine is idle for as long before it.
    """
    setups, windows = problem.machines.setups.min(axis=0), problem.windows
    members = np.bincount(windows["family"][problem.first[:-1][np.diff(problem.first) > 0]])
    present = np.flatnonzero(members)
    possible = (present[:, None] != np.arange(len(setups))) | (members[present, None] > 1)
    return np.asarray(setups[present].min(axis=0, initial=setups.max(), where=possible))
