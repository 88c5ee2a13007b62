"""Creates the nodes of the exact searches, tightens them by the preemptive bound, and branches."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Floats
from tardy_core.model.instance import Windows
from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.jit import kernel
from tardy_core.single.bounds.preemptive import Prices, payments, preemptive_prices, whole_bound
from tardy_core.single.exact.occurrences import (
    OCCURRENCE,
    Occurrences,
    count_by_job,
    list_occurrences,
    remaining,
)
from tardy_core.single.exact.propagation import propagate
from tardy_core.single.problem import Problem, prepare

MAX_OCCURRENCES = 500_000
"""With more, the exact searches are not used."""
_BASE_SCORE, _FORCED_SCORE = 0.05, 2.0**-80
"""Branching scores: what is added to an open job's, and a forced job's for each occurrence."""


class Node(NamedTuple):
    """The sequences that take only these occurrences, and take every forced job."""

    occurrences: Occurrences
    forced: Flags
    bound: int
    """None of them is worth more than both this and the best known sequence."""


class Preemptive(NamedTuple):
    """The preemptive solution within a node, job by job."""

    share: Floats
    """How much of the job it runs."""
    cost: Floats
    """What the job pays for its time, or its weight if that is less and it is not forced."""


@kernel
def root_node(problem: Problem, prices: Prices, value: int, budget: Budget) -> Node:
    """The node of all that could beat `value`; it has no occurrences if there are too many."""
    forced = problem.required.copy()
    usable = _affordable(problem, prices, prices.bound - (value + 1), forced)
    occurrences = np.empty(0, OCCURRENCE)
    count = list_occurrences(problem, usable, occurrences, MAX_OCCURRENCES)
    budget[WORK] += 20 * count
    if count <= MAX_OCCURRENCES:
        occurrences = np.empty(count, OCCURRENCE)
        list_occurrences(problem, usable, occurrences, MAX_OCCURRENCES)
    return Node(occurrences, forced, whole_bound(problem, prices) if count else value)


@kernel
def _affordable(problem: Problem, prices: Prices, gap: float, forced: Flags) -> Flags:
    """Which windows a sequence within `gap` of the bound can use; force the jobs that it needs.

    It falls short by at least the surplus of each job left out, and by what each window overpays.
    """
    usable = np.empty(len(problem.job), np.bool_)
    for window, job in enumerate(problem.job):
        usable[window] = prices.surplus[job] - (problem.weight[job] - prices.cost[window]) <= gap
        forced[job] |= prices.surplus[job] > gap
    return usable


@kernel
def spans(problem: Problem, occurrences: Occurrences) -> Windows:
    """Each window cut to the span of its occurrences; impossible if it has none."""
    release, due = np.full(len(problem.job), 2**61), np.zeros(len(problem.job), np.int64)
    for each in occurrences:
        window = each["window"]
        release[window] = min(release[window], each["earliest"])
        due[window] = max(due[window], each["latest"] + each["duration"])
    return Windows(problem.job, release, problem.duration, due)


@kernel
def tighten(problem: Problem, node: Node, value: int, budget: Budget) -> tuple[Node, Preemptive]:
    """Propagate and bound preemptively, in turn, until neither tells more.

    Only sequences that could beat `value`, the best known, are kept.
    """
    occurrences, forced, bound = node.occurrences.copy(), node.forced.copy(), node.bound
    solution = Preemptive(np.zeros(len(forced)), np.zeros(len(forced)))
    while True:
        occurrences, possible = propagate(problem, occurrences, forced, budget)
        if not possible or not len(occurrences):
            return Node(occurrences, forced, value), solution
        inner = prepare(spans(problem, occurrences), problem.weight, forced)
        prices, target = preemptive_prices(inner, budget), value // inner.unit + 1
        bound = min(bound, whole_bound(inner, prices) * inner.unit)
        if bound <= value:
            return Node(occurrences, forced, bound), solution
        changes, unusable = -sum(forced), np.zeros(len(problem.job), np.bool_)
        for window, usable in enumerate(_affordable(inner, prices, prices.bound - target, forced)):
            unusable[inner.source[window]] = not usable
            changes += not usable
        if not changes + sum(forced) or out_of_time(budget):
            break
        for each in occurrences:
            if unusable[each["window"]]:
                each["latest"] = -1
        occurrences = remaining(occurrences)
    for window, job in enumerate(inner.job):
        solution.share[job] += prices.amount[window] / inner.duration[window]
    cost = payments(inner, prices, inner.unit)
    return Node(occurrences, forced, bound), Preemptive(solution.share, cost)


@kernel
def split(node: Node, share: Floats) -> tuple[Node, Node]:
    """Two nodes that share out this one's sequences, the more promising first.

    A long job whose `share` in the preemptive solution is far from 0 and 1 is either on time or
    not. Once every job is decided, one with many occurrences takes an early one or a late one.
    """
    occurrences, counts = node.occurrences, count_by_job(node.occurrences, len(share))
    job, best = 0, -1.0
    for each in occurrences:
        other = each["job"]
        score = max(min(share[other], 1 - share[other]), 0) + _BASE_SCORE
        if node.forced[other]:
            score = _FORCED_SCORE * (counts[other] - 1)
        if score * each["duration"] > best:
            job, best = other, score * each["duration"]
    early, late, forced = occurrences.copy(), occurrences.copy(), node.forced.copy()
    forced[job], early_ones = True, counts[job] // 2 if node.forced[job] else counts[job]
    for index, each in enumerate(occurrences):
        if each["job"] == job:
            (late if early_ones > 0 else early)[index]["latest"] = -1
            early_ones -= 1
    first = Node(remaining(early), forced, node.bound)
    second = Node(remaining(late), node.forced, node.bound)
    return (first, second) if share[job] >= 0.5 else (second, first)
