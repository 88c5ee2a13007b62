"""Turns a node's relaxed solution into a sequence."""

import numpy as np

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.model.instance import Windows
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import argsort_descending
from tardy_core.single.exact.feasibility import FEASIBLE, INFEASIBLE, sequence_all
from tardy_core.single.exact.nodes import Node, spans
from tardy_core.single.heuristics.dispatch import dispatch
from tardy_core.single.heuristics.insertion import insert_in_order
from tardy_core.single.problem import Problem, fits, has_required

_BASE_NODES, _JOBS_PER_NODE = 50, 4
"""Carlier's search of the forced jobs gets this many nodes, and one more for so many jobs."""
_WHOLE_SHARE, _TIE_BREAK = 0.99, 0.01
"""The share above which a job counts as taken whole, and the most that density adds to one."""


@kernel
def rounded(problem: Problem, node: Node, share: Floats, budget: Budget) -> tuple[Ints, bool]:
    """Sequence the forced jobs, then add others by falling `share` in the relaxed solution.

    Also returns False if the forced jobs are proven to clash. The sequence is empty if none with
    all the required jobs was found.
    """
    windows, choices = spans(problem, node.occurrences), np.zeros(len(share), np.int64)
    for window, job in enumerate(problem.job):
        choices[job] += fits(windows, window)
    fixed, size = np.empty(len(problem.job), np.int64), 0
    for window, job in enumerate(problem.job):
        fixed[size] = window
        size += node.forced[job] and choices[job] == 1 and fits(windows, window)
    fixed = fixed[:size]
    release, duration, due = windows.release[fixed], windows.duration[fixed], windows.due[fixed]
    nodes = _BASE_NODES + size // _JOBS_PER_NODE
    verdict, order = sequence_all(release, duration, due, nodes, budget)
    if verdict != FEASIBLE:
        return fixed[:0], verdict != INFEASIBLE
    by_share, amount = _preferences(problem, windows, node.forced, share)
    sequence = insert_in_order(problem, dispatch(problem, fixed[order], amount), by_share, budget)
    return sequence if has_required(problem, sequence) else fixed[:0], True


@kernel
def _preferences(
    problem: Problem, windows: Windows, forced: Flags, share: Floats
) -> tuple[Ints, Ints]:
    """The node's windows, most wanted first; and the duration of each whose job is taken whole."""
    priority, amount, count = np.zeros(len(problem.job)), np.zeros_like(problem.duration), 0
    for window, job in enumerate(problem.job):
        if fits(windows, window):
            density = problem.weight[job] / problem.duration[window]
            wanted = 1.0 + min(share[job], 1) + forced[job] + problem.required[job]
            priority[window] = wanted + _TIE_BREAK * density / (density + 1)
            amount[window] = problem.duration[window] * (share[job] > _WHOLE_SHARE)
            count += 1
    return argsort_descending(priority)[:count], amount
