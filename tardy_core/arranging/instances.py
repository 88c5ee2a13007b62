"""States an instance as the problem that is arranged, and completes an answer with precedences."""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from tardy_core.arranging.problem import LATENESS, NONE, WINDOW, Arcs, Clocks, Placement, Problem
from tardy_core.arranging.search import Search
from tardy_core.arrays import Ints, offsets_of
from tardy_core.model.instance import Instance
from tardy_core.model.precedence import topological_order
from tardy_core.model.result import Answer, Result
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import all_windows


class Stated(NamedTuple):
    """The `problem`, whose job j is the instance's `order[j]` and window w its `source[w]`."""

    problem: Problem
    order: Ints
    source: Ints
    origin: int

    def placement(self, answer: Answer) -> Placement:
        """The answer's jobs; those that it leaves out are dropped."""
        window, left_out = np.argsort(self.source)[answer.window[self.order]], answer.window < 0
        window = np.where(left_out[self.order], self.problem.first[:-1], window)
        own = self.problem.windows[window]
        machine = np.maximum(own["machine"], 0)
        if answer.machine is not None:
            machine = np.where(left_out[self.order], machine, answer.machine[self.order])
        end = answer.start[self.order] - self.origin + own["duration"]
        return Placement(window, machine, end, left_out[self.order])

    def answer(self, placement: Placement) -> Answer:
        """The reverse."""
        rank, duration = np.argsort(self.order), self.problem.windows["duration"][placement.window]
        window = np.where(placement.dropped, NONE, self.source[placement.window])
        start = placement.end - duration + self.origin
        return Answer(start[rank], window[rank], machine=placement.machine[rank])


def stated(instance: Instance) -> Stated:
    """The instance with no previous plan, and nothing urgent."""
    given, machines, origin = all_windows(instance)
    count, order = len(instance), topological_order(len(instance), instance.after)
    rank = np.argsort(order)
    source = np.argsort(rank[given["job"]], kind="stable")
    given, windows = given[source], np.zeros(len(source), WINDOW)
    for name in ("machine", "family", "release", "duration", "due", "weight"):
        windows[name] = given[name]
    windows["job"], windows["rate"], windows["due_moment"] = (
        rank[given["job"]],
        given["weight"],
        given["due"],
    )
    windows["deadline"] = np.where(instance.required[given["job"]], given["due"], FOREVER)
    first, none = offsets_of(np.bincount(windows["job"], minlength=count)), np.full(count, NONE)
    job, predecessor = rank[instance.after].T
    arcs = arcs_from(count, job, predecessor), arcs_from(count, predecessor, job)
    mean = max(int(given["duration"].sum()) // max(len(given), 1), 1)
    clocks = _clocks(instance, origin)
    problem = Problem(windows, first, machines, clocks, *arcs, none, none, none > 0, False, mean)
    return Stated(problem, order, source, origin)


def arcs_from(count: int, job: Ints, neighbour: Ints) -> Arcs:
    """The arcs of so many jobs, from pairs."""
    first = offsets_of(np.bincount(job, minlength=count))
    return Arcs(first, neighbour[np.lexsort((neighbour, job))])


def _clocks(instance: Instance, origin: int) -> Clocks:
    opening, elapsed = [], []
    for machine in range(instance.machines):
        own = instance.pauses[instance.pauses[:, 0] == machine]
        time, length = own[np.argsort(own[:, 1]), 1:].T
        time, passed = time - origin, offsets_of(length)
        ahead = np.searchsorted(time, 0)
        elapsed.append(np.r_[0, time[ahead:], FOREVER])
        opening.append(np.r_[elapsed[-1][:-1] + passed[ahead:], FOREVER])
    first = offsets_of([len(own) for own in opening])
    return Clocks(first, np.concatenate(opening), np.concatenate(elapsed), len(instance.pauses) > 0)


def complete(instance: Instance, answer: Answer, began: float) -> Result:
    """The result of an answer that has each job's predecessors; the other jobs go into its gaps."""
    whole = stated(instance)
    search = Search(whole.problem, whole.placement(answer), (LATENESS,))
    filled = whole.answer(search.filled(search.best, search.best.dropped))
    windows = instance.windows
    end = filled.start + windows.duration[filled.window]
    tardy = end > windows.due[filled.window]
    bound, seconds = answer.lower_bound or 0, perf_counter() - began
    outcome = int(instance.weight[tardy].sum()), bound, seconds, answer.backend, answer.timed_out
    return Result(*outcome, filled.start, tardy, filled.window, np.asarray(filled.machine), end)
