"""The work on one node, which the tree does lightly on many and the root does ever harder."""

from typing import NamedTuple

from tardy_core.arrays import Floats
from tardy_core.search.activity import Activity
from tardy_core.search.labels import search_labels
from tardy_core.search.lagrange import Relaxation, descend, reduced, relax
from tardy_core.search.meter import Meter
from tardy_core.search.nodes import Node, tighten
from tardy_core.search.rounding import rounded

O = dict(s=0, w=32, g=0.5, first=1e6, grow=1.5, tree=0.5, sl=0.5, size=30, sub=3e6, ds=0.5)


class Branch(NamedTuple):
    """A node, and how far its best multipliers lie from the preemptive costs."""

    node: Node
    correction: Floats


class Effort(NamedTuple):
    """How hard to work on a node."""

    steps: int
    width: int
    resolution: int


def explore(
    activity: Activity, branch: Branch, effort: Effort, meter: Meter
) -> tuple[Branch, Floats]:
    """Bound and narrow a branch while that pays, then look in it for better sequences.

    Returns what is left of it, and each job's share in its preemptive solution.
    """
    problem, value, (node, correction) = activity.problem, activity.value, branch
    while True:
        node, (share, cost) = tighten(problem, node, value, meter)
        if node.bound <= value:
            return Branch(node, correction), share
        relaxation, multipliers = _best_start(
            activity, Branch(node, correction), cost, effort, meter
        )
        relaxation = descend(problem, node, value, relaxation, multipliers, effort.steps, meter)
        smaller, correction = reduced(node, value, relaxation, meter), multipliers - cost
        if smaller.bound <= value:
            return Branch(smaller, correction), share
        if len(smaller.occurrences) >= 0.8 * len(node.occurrences):
            break
        node = smaller
    found, cut = search_labels(problem, node, value, relaxation, effort.width, meter)
    activity.offer(found)
    bound = min(smaller.bound, cut)
    if bound > activity.value:
        found, possible = rounded(problem, smaller, share, meter)
        activity.offer(found)
        bound = bound if possible else value
    return Branch(smaller._replace(bound=bound), correction), share


def _best_start(
    activity: Activity, branch: Branch, cost: Floats, effort: Effort, meter: Meter
) -> tuple[Relaxation, Floats]:
    """The better of the preemptive costs as they are, and as they were last corrected."""
    starts = [cost + branch.correction, cost.copy()] if branch.correction.any() else [cost.copy()]
    tried = [
        (
            relax(activity.problem, branch.node, activity.value, start, effort.resolution, meter),
            start,
        )
        for start in starts
    ]
    return min(tried, key=lambda pair: pair[0].bound)
