"""The base class of the searches that share a round."""

from abc import abstractmethod

from tardy_core.runtime.budget import WORK, Budget, out_of_time
from tardy_core.runtime.threads import BoundedSearch
from tardy_core.shop.problem import Problem, Schedule


class Search(BoundedSearch[Schedule]):
    """A search of a `problem`, whose solutions are schedules."""

    def __init__(self, problem: Problem, best: Schedule) -> None:
        self.problem, self.best, self.value = problem, best, best.value(problem)
        self.bound = int(problem.weight.sum())

    def offer(self, schedule: Schedule, ties: bool = False) -> None:
        """Keep a schedule that runs every required job, if it beats the best or `ties` with it."""
        value = schedule.value(self.problem)
        if value + ties > self.value and schedule.has_required(self.problem):
            self.best, self.value = schedule, value


class Prover(Search):
    """A search for the bound, in steps of any length, until it is `exhausted`."""

    granted = _spent = 0
    next_work = 0
    """A step waits until this much work has been saved up."""
    exhausted = False
    gaining = True
    """Whether its latest steps closed much of the gap."""

    def run(self, work: int, budget: Budget) -> None:
        """Take the steps that the work so far pays for; the next rounds make up for an overrun."""
        self.granted += work
        while self._spent + self.next_work < self.granted and not out_of_time(budget):
            began = budget[WORK]
            self.step(work, budget)
            self._spent, self.next_work = self._spent + int(budget[WORK] - began), 0
            if self.done or self.exhausted:
                break

    @abstractmethod
    def step(self, work: int, budget: Budget) -> None:
        """Take the next step, of no more than several times `work` if it can be cut short."""
