"""The work on one node, which the tree does lightly on many and the root does ever harder."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats
from tardy_core.search.activity import Activity
from tardy_core.search.labels import search_labels
from tardy_core.search.lagrange import Relaxation, descend, reduced, relax
from tardy_core.search.meter import Meter
from tardy_core.search.nodes import Node, Preemptive, tighten
from tardy_core.search.rounding import rounded


class Branch(NamedTuple):
    """A node, and how far its best multipliers lie from the preemptive costs."""

    node: Node
    correction: Floats

    @classmethod
    def of(cls, root: Node) -> "Branch":
        """The branch of a node whose multipliers have not been corrected yet."""
        return cls(root, np.zeros(len(root.forced)))


class Effort(NamedTuple):
    """How hard to work on a node."""

    steps: int
    width: int
    resolution: int


def lavishness(work: int) -> float:
    """How much finer a grid, or wider a pass, a round of this much work can afford on one node."""
    return sqrt(max(work / 10_000_000, 1))


def explore(
    activity: Activity, branch: Branch, solution: Preemptive, effort: Effort, meter: Meter
) -> tuple[Branch, Preemptive]:
    """Narrow a tightened branch by its Lagrangian bound while that pays, then search its labels."""
    problem, value = activity.problem, activity.value
    while (node := branch.node).bound > value:
        relaxation, multipliers = _best_start(activity, branch, solution.cost, effort, meter)
        relaxation = descend(problem, node, value, relaxation, multipliers, effort.steps, meter)
        smaller, correction = reduced(node, value, relaxation, meter), multipliers - solution.cost
        if smaller.bound > value and len(smaller.occurrences) >= 0.8 * len(node.occurrences):
            found, cut = search_labels(problem, node, value, relaxation, effort.width, meter)
            activity.offer(found)
            return Branch(smaller._replace(bound=min(smaller.bound, cut)), correction), solution
        if smaller.bound > value:
            smaller, solution = tighten(problem, smaller, value, meter)
        branch = Branch(smaller, correction)
    return branch, solution


def rounded_off(activity: Activity, branch: Branch, share: Floats, meter: Meter) -> Branch:
    """Offer the sequence nearest to `share`, and close the branch if its forced jobs clash."""
    found, possible = rounded(activity.problem, branch.node, share, meter)
    activity.offer(found)
    return branch if possible else Branch(branch.node._replace(bound=0), branch.correction)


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
