"""The work on one node, which the tree does lightly on many and the root does ever harder."""

from abc import ABC, abstractmethod
from math import sqrt
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import Budget
from tardy_core.single.bounds.lagrangian import Relaxation, descend, reduced, relax
from tardy_core.single.exact.dynamic_program import search_labels
from tardy_core.single.exact.nodes import Node, Preemptive, tighten
from tardy_core.single.heuristics.rounding import rounded
from tardy_core.single.problem import Problem, value_of


class Activity(ABC):
    """A search that can be carried on, with its `best` sequence and a `bound` on all values."""

    def __init__(self, problem: Problem, best: Ints, bound: int | None = None) -> None:
        self.problem, self.best, self.value = problem, best, value_of(problem, best)
        self.bound = int(problem.weight.sum()) if bound is None else max(bound, self.value)

    @property
    def done(self) -> bool:
        """Whether the best sequence is proven best."""
        return self.value >= self.bound

    def offer(self, sequence: Ints) -> None:
        """Keep the sequence if it beats the best."""
        if len(sequence) and (value := value_of(self.problem, sequence)) > self.value:
            self.best, self.value = sequence, value

    def limit(self, bound: int) -> None:
        """Note that no sequence is worth more than both `bound` and the best."""
        self.bound = min(self.bound, max(bound, self.value))

    @abstractmethod
    def run(self, work: int, budget: Budget) -> None:
        """Go on for about this much work."""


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
    activity: Activity, branch: Branch, solution: Preemptive, effort: Effort, budget: Budget
) -> tuple[Branch, Preemptive]:
    """Narrow a tightened branch by its Lagrangian bound while that pays, then search its labels."""
    problem, value = activity.problem, activity.value
    while (node := branch.node).bound > value:
        relaxation, multipliers = _best_start(activity, branch, solution.cost, effort, budget)
        relaxation = descend(problem, node, value, relaxation, multipliers, effort.steps, budget)
        smaller, correction = reduced(node, value, relaxation, budget), multipliers - solution.cost
        if smaller.bound > value and len(smaller.occurrences) >= 0.8 * len(node.occurrences):
            found, cut = search_labels(problem, node, value, relaxation, effort.width, budget)
            activity.offer(found)
            return Branch(smaller._replace(bound=min(smaller.bound, cut)), correction), solution
        if smaller.bound > value:
            smaller, solution = tighten(problem, smaller, value, budget)
        branch = Branch(smaller, correction)
    return branch, solution


def rounded_off(activity: Activity, branch: Branch, share: Floats, budget: Budget) -> Branch:
    """Offer the sequence nearest to `share`, and close the branch if its forced jobs clash."""
    found, possible = rounded(activity.problem, branch.node, share, budget)
    activity.offer(found)
    return branch if possible else Branch(branch.node._replace(bound=0), branch.correction)


def _best_start(
    activity: Activity, branch: Branch, cost: Floats, effort: Effort, budget: Budget
) -> tuple[Relaxation, Floats]:
    """The better of the preemptive costs as they are, and as they were last corrected."""
    starts = [cost + branch.correction, cost.copy()] if branch.correction.any() else [cost.copy()]
    tried = [
        (
            relax(activity.problem, branch.node, activity.value, start, effort.resolution, budget),
            start,
        )
        for start in starts
    ]
    return min(tried, key=lambda pair: pair[0].bound)
