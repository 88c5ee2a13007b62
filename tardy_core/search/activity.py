"""What the ways of searching have in common."""

from abc import ABC, abstractmethod

from tardy_core.arrays import Ints
from tardy_core.search.meter import Meter
from tardy_core.search.problem import Problem, value_of


class Activity(ABC):
    """A search that can be carried on. It shares nothing, so several can run at once."""

    def __init__(self, problem: Problem, best: Ints) -> None:
        self.problem, self.best, self.value = problem, best, value_of(problem, best)

    def offer(self, sequence: Ints) -> None:
        """Keep the sequence if it beats the best."""
        if len(sequence) and (value := value_of(self.problem, sequence)) > self.value:
            self.best, self.value = sequence, value

    @property
    @abstractmethod
    def bound(self) -> int:
        """What it has proven: no sequence is worth more."""

    @abstractmethod
    def run(self, work: int, meter: Meter) -> None:
        """Go on for about this much work."""
