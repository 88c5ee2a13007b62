"""Solves the root node without branching, by the Lagrangian bound and the dynamic program.

This wins on narrow windows, where few jobs are open at a time.
"""

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import Budget
from tardy_core.single.bounds.lagrangian import RESOLUTION
from tardy_core.single.exact.nodes import Node, tighten
from tardy_core.single.problem import Problem
from tardy_core.single.search import Branch, Effort, Search, effort_scale, explore, round_branch

MAX_STEPS = 1000
"""The most subgradient steps in a round."""
BASE_WIDTH, MAX_STATE_WORDS = 8, 5_000_000
"""The states kept beyond those that the work pays for, and the most integers in a list of them."""


class RootSearch(Search):
    """Spends half of its work on the multipliers, and half on one run of the dynamic program."""

    def __init__(self, problem: Problem, best: Ints, branch: Branch) -> None:
        super().__init__(problem, best, branch.node.bound)
        self.branch = branch

    def run(self, work: int, budget: Budget) -> None:
        """Explore the root again, as hard as the work allows."""
        node, solution = tighten(self.problem, self.branch.node, self.value, budget)
        branch = Branch(node, self.branch.correction)
        if node.bound > self.value:
            branch, solution = explore(self, branch, solution, _effort(node, work), budget)
        if branch.node.bound > self.value:
            branch = round_branch(self, branch, solution.share, budget)
        self.branch = branch
        self.offer_bound(branch.node.bound)


def _effort(node: Node, work: int) -> Effort:
    """As fine a grid, as many steps and as many states as this much work should pay for."""
    occurrences, words = node.occurrences, 6 + len(node.forced) // 200
    duration = occurrences["duration"].mean()
    resolution = int(RESOLUTION * effort_scale(work))
    extent = (occurrences["latest"] - occurrences["earliest"]).mean() / duration + 1
    sweep = len(occurrences) * (30 + extent * min(resolution, duration) / 4)
    width = min(work // (4 * words * len(occurrences)) + BASE_WIDTH, MAX_STATE_WORDS // words)
    return Effort(min(int(work / 2 / sweep), MAX_STEPS), width, resolution)
