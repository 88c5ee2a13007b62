"""One node of the exact search: bound it, narrow it, try to finish it, or say how to split it."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.jit import kernel
from tardy_core.search.feasibility import FEASIBLE, INFEASIBLE, sequence_all
from tardy_core.search.insertion import insert_in_order
from tardy_core.search.labels import search_labels
from tardy_core.search.lagrange import choose_grid, descend, relax
from tardy_core.search.meter import WORK, Meter, out_of_time
from tardy_core.search.narrowing import narrow
from tardy_core.search.occurrences import (
    OCCURRENCE,
    Occurrences,
    count_by_job,
    list_occurrences,
    remaining,
)
from tardy_core.search.ordering import ranked
from tardy_core.search.paths import drop_hopeless
from tardy_core.search.preemptive import Prices
from tardy_core.search.problem import Problem, value_of

MAX_OCCURRENCES = 1_000_000
MAX_JOBS = 10_000


class Node(NamedTuple):
    """The sequences that take only these occurrences, and take every forced job."""

    occurrences: Occurrences
    forced: Flags
    multipliers: Floats
    bound: int
    """None of them that beats the best known sequence is worth more."""


class Effort(NamedTuple):
    """How hard to work on a node."""

    steps: int
    width: int
    resolution: int


@kernel
def root_node(problem: Problem, prices: Prices, value: int, meter: Meter) -> Node:
    """The node of all that could beat `value`; it has no occurrences if there are too many.

    Under the prices, a sequence falls short of the bound by at least the surplus of each job
    that it leaves out, and by what it overpays for each window that it uses.
    """
    gap = prices.bound - (value + 1)
    usable, forced = np.empty(len(problem.job), np.bool_), problem.required.copy()
    multipliers = np.zeros(len(forced))
    for window, job in enumerate(problem.job):
        usable[window] = prices.surplus[job] - (problem.weight[job] - prices.cost[window]) <= gap
        forced[job] |= prices.surplus[job] > gap
        multipliers[job] = max(problem.weight[job] - prices.surplus[job], 0)
    occurrences = np.empty(0, OCCURRENCE)
    count = list_occurrences(problem, usable, occurrences) if len(forced) <= MAX_JOBS else 2**62
    if count <= MAX_OCCURRENCES:
        occurrences = np.empty(count, OCCURRENCE)
        list_occurrences(problem, usable, occurrences)
        meter[WORK] += 20 * count
    return Node(occurrences, forced, multipliers, int(prices.bound) if count else value)


@kernel
def explore(
    problem: Problem, node: Node, best: Ints, effort: Effort, meter: Meter
) -> tuple[Node, Floats, Ints]:
    """The node narrowed and bounded, how far its relaxation takes each occurrence, and the best.

    The node is finished if its bound has come down to the best sequence's value.
    """
    forced, multipliers = node.forced.copy(), node.multipliers.copy()
    value, bound = value_of(problem, best), node.bound
    occurrences, possible = narrow(problem, node.occurrences.copy(), forced, meter)
    while possible and len(occurrences):
        _pin_single(problem, occurrences, forced, multipliers, bound - value)
        grid = choose_grid(occurrences, effort.resolution)
        relaxation = relax(problem, occurrences, grid, multipliers, meter)
        taken = np.zeros(len(occurrences))
        relaxation = descend(
            problem,
            occurrences,
            forced,
            relaxation,
            multipliers,
            taken,
            value + 1,
            effort.steps,
            meter,
        )
        bound = int(min(bound, relaxation.bound / relaxation.scale))
        if bound <= value:
            break
        if out_of_time(meter) or relaxation.bound == 2**62:
            return Node(occurrences, forced, multipliers, bound), taken, best
        needed = int(np.ceil((value + 1) * relaxation.scale))
        for job in range(len(forced)):
            forced[job] |= relaxation.rest[job] > relaxation.bound - needed
        narrower = occurrences.copy()
        drop_hopeless(
            narrower,
            grid,
            relaxation.cells,
            relaxation.profit,
            relaxation.sweep,
            needed - relaxation.rest.sum(),
        )
        narrower, possible = narrow(problem, remaining(narrower), forced, meter)
        if len(narrower) < 0.8 * len(occurrences) or not possible:
            occurrences = narrower
            continue
        found, cut = search_labels(
            problem, occurrences, forced, relaxation, value + 1, effort.width, meter
        )
        if len(found):
            best, value = found, value_of(problem, found)
        bound = int(min(bound, cut / relaxation.scale))
        if bound > value:
            found, possible = _follow(problem, occurrences, forced, taken, meter)
            if value_of(problem, found) > value:
                best, value = found, value_of(problem, found)
        if bound <= value or not possible:
            break
        return (
            Node(narrower, forced, multipliers, bound),
            _carried(occurrences, taken, narrower),
            best,
        )
    return Node(occurrences, forced, multipliers, value), np.zeros(0), best


@kernel
def _carried(occurrences: Occurrences, taken: Floats, narrower: Occurrences) -> Floats:
    """`taken`, for the occurrences that are left."""
    carried, index = np.empty(len(narrower)), 0
    for place, each in enumerate(narrower):
        while (
            occurrences[index]["window"] != each["window"]
            or occurrences[index]["deadline"] != each["deadline"]
        ):
            index += 1
        carried[place] = taken[index]
    return carried


@kernel
def _pin_single(
    problem: Problem, occurrences: Occurrences, forced: Flags, multipliers: Floats, gap: int
) -> None:
    """A job with one occurrence cannot be taken twice, so its best multiplier is known."""
    for job, count in enumerate(count_by_job(occurrences, len(forced))):
        if count == 1:
            multipliers[job] = problem.weight[job] + 2.0 * gap * forced[job]


@kernel
def _follow(
    problem: Problem, occurrences: Occurrences, forced: Flags, taken: Floats, meter: Meter
) -> tuple[Ints, bool]:
    """A sequence of the forced jobs and then those most taken; and whether the forced may fit."""
    count = len(problem.job)
    shunned, choices = np.zeros(count), np.zeros(len(forced), np.int64)
    release, due = np.full(count, 2**62), np.zeros(count, np.int64)
    for index, each in enumerate(occurrences):
        window = each["window"]
        choices[each["job"]] += not due[window]
        shunned[window] -= taken[index]
        release[window] = min(release[window], each["earliest"])
        due[window] = max(due[window], each["latest"] + each["duration"])
    fixed, size = np.empty(count, np.int64), 0
    for window, job in enumerate(problem.job):
        if due[window] and forced[job] and choices[job] == 1:
            fixed[size] = window
            size += 1
        density = problem.weight[job] / problem.duration[window]
        shunned[window] = (
            max(shunned[window], -0.8)
            - 0.01 * density / (density + 1)
            - problem.required[job]
            - forced[job]
        )
    fixed = fixed[:size]
    verdict, order = sequence_all(release[fixed], problem.duration[fixed], due[fixed], 200, meter)
    if verdict != FEASIBLE:
        return fixed[:0], verdict != INFEASIBLE
    sequence = insert_in_order(problem, fixed[order], ranked(shunned), meter)
    missing = problem.required.sum()
    for window in sequence:
        missing -= problem.required[problem.job[window]]
    return sequence[:0] if missing else sequence, True


@kernel
def split(problem: Problem, node: Node, taken: Floats) -> tuple[Node, Node]:
    """Two nodes that share out this one's sequences, the more promising first.

    Either a job is on time or not, or it takes one of its early occurrences or one of the rest.
    """
    jobs, occurrences = len(node.forced), node.occurrences
    total, counts = np.zeros(jobs), count_by_job(occurrences, jobs)
    for index, each in enumerate(occurrences):
        total[each["job"]] += taken[index]
    before, best, best_score, by_time = np.zeros(jobs), 0, -1.0, False
    likely = True
    for index, each in enumerate(occurrences):
        job = each["job"]
        before[job] += taken[index]
        counts[job] -= 1
        if not counts[job] and not node.forced[job]:
            share = min(total[job], 1.0)
            score = each["duration"] * (min(share, 1 - share) + 0.05)
            if score > best_score:
                best, best_score, by_time, likely = index, score, False, share >= 0.5
        elif counts[job]:
            score = 0.2 * each["duration"] * (min(before[job], total[job] - before[job]) + 0.001)
            if score > best_score:
                best, best_score, by_time, likely = (
                    index,
                    score,
                    True,
                    2 * before[job] >= total[job],
                )
    job = occurrences[best]["job"]
    early, late, forced = occurrences.copy(), occurrences.copy(), node.forced.copy()
    forced[job] = True
    for index in range(len(occurrences)):
        if occurrences[index]["job"] == job:
            dropped = late if index <= best else early
            dropped[index]["latest"] = -1
    first = Node(remaining(early), forced, node.multipliers, node.bound)
    second = Node(remaining(late), node.forced, node.multipliers, node.bound)
    return (first, second) if likely else (second, first)
