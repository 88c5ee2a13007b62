"""Cuts a long schedule into slices of time, each a small problem that can be searched by itself."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arranging.instances import arcs_from
from tardy_core.arranging.problem import Placement, Problem, arcs_of, moment_of, period_of, work_at
from tardy_core.arrays import Ints, offsets_of
from tardy_core.jobshop.targets import Targets
from tardy_core.runtime.jit import kernel
from tardy_core.shop.machines import FOREVER

_FIXED = -1


class Slice(NamedTuple):
    """A `problem` whose job j is the whole's `jobs[j]`, and whose window w is its `source[w]`."""

    problem: Problem
    placement: Placement
    jobs: Ints
    source: Ints

    def put_back(self, whole: Placement) -> None:
        """Write the slice's placement into the whole's."""
        whole.window[self.jobs] = self.source[self.placement.window]
        whole.machine[self.jobs], whole.end[self.jobs] = self.placement.machine, self.placement.end
        whole.dropped[self.jobs] = self.placement.dropped


def slices_of(
    problem: Problem,
    targets: Targets,
    whole: Placement,
    groups: Ints,
    jobs_each: int,
    rng: np.random.Generator,
) -> Iterator[Slice]:
    """Slices that can all change at once. The late jobs of one of the `groups` go together.

    They fit together again, but for a set-up across a slice in which its machine was idle.
    """
    own, runs = problem.windows[whole.window], np.flatnonzero(~whole.dropped)
    end, size = (
        _moments(problem, whole.machine, whole.end, 0),
        max(jobs_each, 4 * len(problem.machines.each)),
    )
    cuts = np.sort(end[runs])[rng.integers(size // 2, size) :: size]
    part = np.where(whole.dropped, _FIXED, np.searchsorted(cuts, end))
    late = rng.permutation(np.flatnonzero(whole.dropped & (targets.worth > 0)))
    late = late[
        np.argsort(problem.windows["deadline"][problem.first[late]] == FOREVER, kind="stable")
    ]
    late = late[np.sort(np.unique(groups[late], return_index=True)[1])]
    span, share = targets.latest[late] - targets.earliest[late], np.sqrt(rng.random(len(late)))
    aim = _moments(
        problem, whole.machine[late], targets.earliest[late] + (span * share).astype(int), 0
    )
    sizes = np.bincount(groups[whole.dropped], minlength=len(groups))[groups[late]]
    of_group = np.full(len(groups), _FIXED)
    of_group[groups[late]] = _while_room(np.searchsorted(cuts, aim), sizes, len(cuts) + 1, size)
    part[whole.dropped] = of_group[groups[whole.dropped]]
    states = _boundaries(problem, whole, own, part, cuts)
    narrowed = problem._replace(windows=_narrowed(problem, whole, part))
    order = np.argsort(part, kind="stable")
    for state, jobs in zip(
        states,
        np.split(order, np.searchsorted(part[order], np.arange(len(states))))[1:],
        strict=True,
    ):
        if len(jobs):
            yield _restricted(
                narrowed._replace(machines=problem.machines._replace(each=state)), whole, jobs
            )


@kernel
def groups_of(problem: Problem) -> Ints:
    """For each job, the first of those that precedences connect it with, by Rem's union-find."""
    root = np.arange(len(problem.first) - 1)
    for job in range(len(root)):
        for arc in arcs_of(problem.predecessors, job):
            one, other = job, problem.predecessors.job[arc]
            while root[one] != root[other]:
                one, other = (one, other) if root[one] > root[other] else (other, one)
                parent, root[one] = root[one], root[other]
                one = parent
    for job in range(len(root)):
        root[job] = root[root[job]]
    return root


@kernel
def _while_room(part: Ints, sizes: Ints, parts: int, room: int) -> Ints:
    taken = np.zeros(parts, np.int64)
    for index, size in enumerate(sizes):
        taken[part[index]] += size
        part[index] = part[index] if taken[part[index]] - size < room else _FIXED
    return part


def _boundaries(
    problem: Problem, whole: Placement, own: NDArray[Any], part: Ints, cuts: Ints
) -> NDArray[Any]:
    """Each slice's machines. Its first job on each is fixed in `part`, as a post between two."""
    each, none = problem.machines.each, problem.machines.setups.shape[1] - 1
    busy = np.flatnonzero(~whole.dropped & (own["duration"] > 0) & (part > 0))
    busy = busy[np.argsort(whole.end[busy], kind="stable")]
    posts = busy[np.unique(part[busy] * len(each) + whole.machine[busy], return_index=True)[1]]
    states, at = np.tile(each, (len(cuts) + 1, 1)), (part[posts], whole.machine[posts])
    times = _times(problem, np.tile(np.arange(len(each)), len(cuts)), cuts.repeat(len(each)))
    states["free"][1:] = states["needed"][:-1] = times.reshape(-1, len(each)).clip(each["free"])
    states["family"][1:] = none
    states["free"][at], states["family"][at] = whole.end[posts], own["family"][posts]
    before = at[0] - 1, at[1]
    states["needed"][before] = whole.end[posts] - own["duration"][posts]
    states["next_family"][before], part[posts] = own["family"][posts], _FIXED
    states["needed"] = np.minimum.accumulate(states["needed"][::-1])[::-1]
    states["free"] = np.minimum(states["free"], states["needed"])
    return states


@kernel
def _narrowed(problem: Problem, whole: Placement, part: Ints) -> NDArray[Any]:
    """The windows, if the time between a job and its predecessor in another slice is shared out."""
    windows, clocks = problem.windows.copy(), problem.clocks
    duration = np.array([problem.windows[window]["duration"] for window in whole.window])
    start = _moments(problem, whole.machine, whole.end - duration, 1)
    end = _moments(problem, whole.machine, whole.end, 0)
    for job in range(len(part)):
        for arc in arcs_of(problem.predecessors, job):
            other = problem.predecessors.job[arc]
            if part[job] == part[other] or (whole.dropped[job] and part[job] == _FIXED):
                continue
            cut = start[job] if part[job] == _FIXED else end[other] + (start[job] - end[other]) // 2
            cut = end[other] if whole.dropped[job] or part[other] == _FIXED else cut
            for index in range(problem.first[job], problem.first[job + 1]):
                window = windows[index]
                machine = window["machine"] if window["machine"] >= 0 else whole.machine[job]
                window["release"] = max(window["release"], work_at(clocks, machine, cut))
            used = problem.windows[whole.window[other]]
            on_time = whole.end[other] <= used["due"] and (
                used["weight"] or used["deadline"] < FOREVER
            )
            for index in range(problem.first[other], problem.first[other + 1]):
                window = windows[index]
                machine = window["machine"] if window["machine"] >= 0 else whole.machine[other]
                due = window["due"] if on_time else window["deadline"]
                window["due"] = window["deadline"] = min(due, work_at(clocks, machine, cut))
                window["weight"] *= bool(on_time)
    return windows


def _restricted(problem: Problem, whole: Placement, jobs: Ints) -> Slice:
    """The problem of these jobs alone, which are in order."""
    source, first = _runs(problem.first, jobs)
    windows, (arcs, own) = problem.windows[source], _runs(problem.predecessors.first, jobs)
    windows["job"], before = (
        np.arange(len(jobs)).repeat(np.diff(first)),
        problem.predecessors.job[arcs],
    )
    job, other = np.arange(len(jobs)).repeat(np.diff(own)), np.searchsorted(jobs, before)
    job, other = job[jobs[other] == before], other[jobs[other] == before]
    ahead, behind = arcs_from(len(jobs), job, other), arcs_from(len(jobs), other, job)
    window = whole.window[jobs] - problem.first[jobs] + first[:-1]
    placement = Placement(window, whole.machine[jobs], whole.end[jobs], whole.dropped[jobs])
    part = problem._replace(windows=windows, first=first, predecessors=ahead, successors=behind)
    return Slice(part, placement, jobs, source)


def _runs(first: Ints, jobs: Ints) -> tuple[Ints, Ints]:
    """The positions from `first[j]` up to `first[j + 1]` for these jobs, and their own offsets."""
    own = offsets_of(sizes := first[jobs + 1] - first[jobs])
    return (first[jobs] - own[:-1]).repeat(sizes) + np.arange(own[-1]), own


@kernel
def _moments(problem: Problem, machine: Ints, times: Ints, starting: int) -> Ints:
    moments = np.empty_like(times)
    for index, time in enumerate(times):
        period = period_of(problem.clocks, machine[index], time + starting)
        moments[index] = moment_of(problem.clocks, period, time)
    return moments


@kernel
def _times(problem: Problem, machine: Ints, moments: Ints) -> Ints:
    times = np.empty_like(moments)
    for index, moment in enumerate(moments):
        times[index] = work_at(problem.clocks, machine[index], moment)
    return times
