"""Ever more effort on the root. It decides narrow windows, where few jobs are open at a time."""

from tardy_core.arrays import Ints
from tardy_core.runtime.budget import Budget
from tardy_core.single.bounds.lagrangian import RESOLUTION
from tardy_core.single.exact.nodes import Node, tighten
from tardy_core.single.problem import Problem
from tardy_core.single.search import Activity, Branch, Effort, explore, lavishness, rounded_off

MAX_LABEL_WORDS = 5_000_000
MAX_STEPS = 1000


class Root(Activity):
    """Spends half of its work on the multipliers, and half on one wide pass of labels."""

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
            branch = rounded_off(self, branch, solution.share, budget)
        self.branch = branch
        self.limit(branch.node.bound)


def _effort(node: Node, work: int) -> Effort:
    """As fine a grid, as many steps and as wide a pass as this much work should pay for."""
    occurrences, words = node.occurrences, 6 + len(node.forced) // 200
    duration = occurrences["duration"].mean()
    resolution = int(RESOLUTION * lavishness(work))
    extent = (occurrences["latest"] - occurrences["earliest"]).mean() / duration + 1
    sweep = len(occurrences) * (30 + extent * min(resolution, duration) / 4)
    width = work // (4 * words * len(occurrences)) + 8
    return Effort(
        min(int(work / 2 / sweep), MAX_STEPS), min(width, MAX_LABEL_WORDS // words), resolution
    )
