"""What the ways of searching have in common."""

from abc import ABC, abstractmethod

from tardy_core.arrays import Ints
from tardy_core.search.meter import Meter
from tardy_core.search.problem import Problem, value_of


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
    def run(self, work: int, meter: Meter) -> None:
        """Go on for about this much work."""
