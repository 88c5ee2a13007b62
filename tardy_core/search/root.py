"""Ever more effort on the root. It decides narrow windows, where few jobs are open at a time."""

from tardy_core.arrays import Ints
from tardy_core.search.activity import Activity
from tardy_core.search.branches import Branch, Effort, explore, O
from tardy_core.search.lagrange import RESOLUTION
from tardy_core.search.meter import Meter
from tardy_core.search.problem import Problem

MAX_LABEL_WORDS = 5_000_000
MAX_STEPS = 1000


class Root(Activity):
    """Spends half of its work on the multipliers, and half on one wide pass of labels."""

    def __init__(self, problem: Problem, best: Ints, branch: Branch) -> None:
        super().__init__(problem, best)
        self.branch = branch

    @property
    def bound(self) -> int:
        """The root's bound."""
        return max(self.value, self.branch.node.bound)

    def run(self, work: int, meter: Meter) -> None:
        """Explore the root again, as hard as the work allows."""
        occurrences = self.branch.node.occurrences
        count, words = len(occurrences) + 1, 6 + len(self.problem.weight) // 200
        cells = (occurrences["latest"] - occurrences["earliest"]).sum(dtype=float) / max(
            occurrences["duration"].sum(dtype=float), 1
        ) + 1
        resolution = int(RESOLUTION * max(work / 1e7, 1) ** 0.5)
        sweep = count * (30 + cells * min(resolution, occurrences["duration"].mean()) / 4)
        steps = min(int(work * O["ds"] / sweep), MAX_STEPS)
        width = min(work // (4 * words * count) + 8, MAX_LABEL_WORDS // words)
        self.branch, _ = explore(self, self.branch, Effort(steps, width, resolution), meter)
