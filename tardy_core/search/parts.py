"""Splits a problem where no job reaches across, and searches each part in rounds."""

from concurrent.futures import Executor

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.search.activity import Activity
from tardy_core.search.branches import Branch, O
from tardy_core.search.meter import DEADLINE, ENDLESS, Deadline, Meter
from tardy_core.search.nodes import root_node
from tardy_core.search.preemptive import Prices
from tardy_core.search.problem import Problem, value_of
from tardy_core.search.root import Root
from tardy_core.search.slices import Slices
from tardy_core.search.tree import Tree

SMALLEST_PART = 24
MOST_PARTS = 2000
_WORTH_A_THREAD = 4_000_000


def boundaries(problem: Problem) -> list[int]:
    """Windows at which the problem falls apart, from 0 to their number; tiny parts stay joined."""
    last_due = np.zeros(len(problem.weight), np.int64)
    np.maximum.at(last_due, problem.job, problem.due)
    reach, count = np.maximum.accumulate(last_due[problem.job]), len(problem.job)
    cuts = np.flatnonzero(problem.release[1:] >= reach[:-1]) + 1
    least = max(SMALLEST_PART, count // MOST_PARTS)
    cuts = cuts[(cuts >= least) & (cuts <= count - least)]
    return [0, *cuts[np.unique(cuts // least, return_index=True)[1]].tolist(), count]


class Part:
    """The search of one part.

    In a round each activity works alone from the same best sequence, and their findings are
    taken in a fixed order up to the first proof. So threads change the speed, not the result.
    """

    def __init__(self, problem: Problem, best: Ints, bound: int, prices: Prices, seed: int) -> None:
        self.problem, self.best, self.value = problem, best, value_of(problem, best)
        self.bound, self._prices, self._seed = bound, prices, seed
        self._root: Root | None = None
        self._others: list[Activity] = []

    def run_round(self, work: int, deadline: Deadline, pool: Executor | None) -> None:
        """Give the activities about twice `work` between them."""
        tasks = self._tasks(work, deadline)
        meters = [deadline.meter() for _ in tasks]
        ahead = {}
        if pool and work >= _WORTH_A_THREAD:
            ahead = {
                index: pool.submit(task.run, share, meters[index])
                for index, (task, share) in enumerate(tasks)
            }
        for index, (activity, share) in enumerate(tasks):
            if self.value >= self.bound:
                meters[index][DEADLINE] = 0
                continue
            ahead[index].result() if ahead else activity.run(share, meters[index])
            if activity.value > self.value:
                self.best, self.value = activity.best, activity.value
            self.bound = min(self.bound, activity.bound)

    def _tasks(self, work: int, deadline: Deadline) -> list[tuple[Activity, int]]:
        """The activities for a round, each with its work. The tree waits for the root's first."""
        if self._root is None:
            node = root_node(self.problem, self._prices, self.value, deadline.meter())
            self.bound = max(min(self.bound, node.bound), self.value)
            if len(node.occurrences):
                self._root = Root(
                    self.problem,
                    self.best,
                    Branch(node._replace(bound=self.bound), np.zeros(len(node.forced))),
                )
                return [(self._root, work)]
            if not self._others:
                self._others = [Slices(self.problem, self.best, self._seed)]
            return [(self._others[0], 2 * work)]
        if not any(isinstance(a, Tree) for a in self._others):
            self._others.insert(0, Tree(self.problem, self.best, self._root.branch))
        if len(self._others) < 2 and work > 2e7:
            self._others.append(Slices(self.problem, self.best, self._seed))
        tasks = [
            (self._root, work),
            *((other, work // len(self._others)) for other in self._others),
        ]
        for activity, _ in tasks:
            activity.offer(self.best)
        return tasks
