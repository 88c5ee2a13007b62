"""Turns a node's relaxed solution into a sequence."""

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.jit import kernel
from tardy_core.search.dispatch import dispatch
from tardy_core.search.feasibility import FEASIBLE, INFEASIBLE, sequence_all
from tardy_core.search.insertion import insert_in_order
from tardy_core.search.meter import Meter
from tardy_core.search.nodes import Node, spans
from tardy_core.search.ordering import ranked
from tardy_core.search.problem import Problem, fits, has_required


@kernel
def rounded(problem: Problem, node: Node, share: Floats, meter: Meter) -> tuple[Ints, bool]:
    """Sequence the forced jobs, then add others by falling `share`.

    Also returns False if the forced jobs are proven to clash. The sequence is empty if none with
    all the required jobs was found.
    """
    windows, choices = spans(problem, node.occurrences), np.zeros(len(share), np.int64)
    for window, job in enumerate(problem.job):
        choices[job] += fits(windows, window)
    count = len(problem.job)
    fixed, amount, reluctance, size, usable = (
        np.empty(count, np.int64),
        np.zeros(count, np.int64),
        np.zeros(count),
        0,
        0,
    )
    for window, job in enumerate(problem.job):
        if fits(windows, window):
            density = problem.weight[job] / problem.duration[window]
            reluctance[window] = (
                -1
                - min(share[job], 1)
                - node.forced[job]
                - problem.required[job]
                - 0.01 * density / (density + 1)
            )
            amount[window] = problem.duration[window] * (share[job] > 0.99)
            fixed[size] = window
            size, usable = size + (node.forced[job] and choices[job] == 1), usable + 1
    fixed = fixed[:size]
    release, duration, due = windows.release[fixed], windows.duration[fixed], windows.due[fixed]
    verdict, order = sequence_all(release, duration, due, 50 + size // 4, meter)
    if verdict != FEASIBLE:
        return fixed[:0], verdict != INFEASIBLE
    sequence = dispatch(problem, fixed[order], amount)
    sequence = insert_in_order(problem, sequence, ranked(reluctance)[:usable], meter)
    return sequence if has_required(problem, sequence) else fixed[:0], True
