"""The base class of all searches, and the steps on a node that the exact searches share.

Branch and bound takes these steps cheaply on many nodes; the root search takes them on one node,
with more effort in each round.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import Budget
from tardy_core.runtime.threads import BoundedSearch
from tardy_core.single.bounds.lagrangian import Relaxation, descend, reduced, relax
from tardy_core.single.exact.dynamic_program import search_states
from tardy_core.single.exact.nodes import Node, Preemptive, tighten
from tardy_core.single.heuristics.rounding import rounded
from tardy_core.single.problem import Problem, value_of

_BASE_WORK = 10_000_000
"""Rounds of up to this much work use the coarsest grid and the fewest states."""
_REPEAT_BELOW = 0.8
"""A node is relaxed again if its reduction leaves less than this share of its occurrences."""


class Search(BoundedSearch[Ints]):
    """A search of a `problem`, whose solutions are sequences."""

    def __init__(self, problem: Problem, best: Ints, bound: int | None = None) -> None:
        self.problem, self.best, self.value = problem, best, value_of(problem, best)
        self.bound = int(problem.weight.sum()) if bound is None else max(bound, self.value)

    def offer(self, sequence: Ints) -> None:
        """Keep the sequence if it beats the best."""
        if len(sequence) and (value := value_of(self.problem, sequence)) > self.value:
            self.best, self.value = sequence, value


class Branch(NamedTuple):
    """A node, and how far its best Lagrangian multipliers lie from the preemptive costs."""

    node: Node
    correction: Floats

    @classmethod
    def of(cls, root: Node) -> "Branch":
        """The branch of a node whose multipliers have not been corrected yet."""
        return cls(root, np.zeros(len(root.forced)))


class Effort(NamedTuple):
    """How hard to work on a node."""

    steps: int
    """Subgradient steps."""
    width: int
    """The most states that the dynamic program keeps."""
    resolution: int
    """Cells of the time grid to a job."""


def effort_scale(work: int) -> float:
    """The factor on resolution or width that a round of this much work can afford."""
    return sqrt(max(work / _BASE_WORK, 1))


def explore(
    search: Search, branch: Branch, solution: Preemptive, effort: Effort, budget: Budget
) -> tuple[Branch, Preemptive]:
    """Reduce a branch by its Lagrangian bound while that pays, then run the dynamic program.

    `solution` is what `tighten` gave for the branch; both are returned as they end up. Any better
    sequence is offered to `search`.
    """
    problem, value = search.problem, search.value
    while (node := branch.node).bound > value:
        relaxation, multipliers = _first_relaxation(search, branch, solution.cost, effort, budget)
        relaxation = descend(
            problem, node, value, relaxation, multipliers, effort.steps, 0.0, budget
        )
        smaller, correction = reduced(node, value, relaxation, budget), multipliers - solution.cost
        stalled = len(smaller.occurrences) >= _REPEAT_BELOW * len(node.occurrences)
        if smaller.bound > value and stalled:
            found, cut = search_states(problem, node, value, relaxation, effort.width, budget)
            search.offer(found)
            return Branch(smaller._replace(bound=min(smaller.bound, cut)), correction), solution
        if smaller.bound > value:
            smaller, solution = tighten(problem, smaller, value, budget)
        branch = Branch(smaller, correction)
    return branch, solution


def round_branch(search: Search, branch: Branch, share: Floats, budget: Budget) -> Branch:
    """Offer the sequence nearest to `share`, and close the branch if its forced jobs clash."""
    found, possible = rounded(search.problem, branch.node, share, budget)
    search.offer(found)
    return branch if possible else Branch(branch.node._replace(bound=0), branch.correction)


def _first_relaxation(
    search: Search, branch: Branch, cost: Floats, effort: Effort, budget: Budget
) -> tuple[Relaxation, Floats]:
    """The better relaxation, with its multipliers: the preemptive costs, corrected or not."""
    starts = [cost + branch.correction, cost.copy()] if branch.correction.any() else [cost.copy()]
    problem, node, value = search.problem, branch.node, search.value
    relaxed = [relax(problem, node, value, start, effort.resolution, 1, budget) for start in starts]
    return min(zip(relaxed, starts, strict=True), key=lambda pair: pair[0].bound)
