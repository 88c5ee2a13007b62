"""The method `auto`: an initial solution, then search until it is proven or time is up."""

from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options, Progress
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import search_until_interrupted
from tardy_core.single.heuristics.insertion import insert_in_order
from tardy_core.single.heuristics.priority_rules import deadline_of
from tardy_core.single.initial_solution import InitialSolution, initial_solution
from tardy_core.single.portfolio import Solver
from tardy_core.single.problem import (
    Problem,
    has_required,
    keep_on_time,
    problem_of,
    tardy_weight,
    value_of,
)
from tardy_core.single.required import required_sequence
from tardy_core.single.schedules import placed


def auto(instance: Instance, options: Options, opened: InitialSolution | None = None) -> Answer:
    """The exact solver. It goes on from `opened`, if a batch's attempt has got so far."""
    began, deadline, windows = perf_counter(), deadline_of(instance, options), instance.windows
    problem = problem_of(instance)
    solver = Solver(problem, opened or _opened(instance, problem, options, deadline), deadline)
    if solver.value < solver.bound:
        _finish(solver, options, began)
    best = solver.best
    if not instance.weight.all():
        weightless = np.flatnonzero(problem.weight[problem.job] == 0)
        best = insert_in_order(problem, best, weightless, deadline.budget())
    return Answer(
        *placed(windows, problem, best),
        lower_bound=tardy_weight(problem, solver.bound),
        timed_out=solver.value < solver.bound,
    )


def _opened(
    instance: Instance, problem: Problem, options: Options, deadline: Deadline
) -> InitialSolution:
    """The opening, with the caller's own schedule in its place if that is no worse."""
    kept = required_sequence(problem, deadline)
    start = initial_solution(problem, kept, deadline.budget())
    if options.initial is None:
        return start
    resumed = _resumed(instance, problem, kept, options.initial, deadline)
    return start._replace(best=max(resumed, start.best, key=partial(value_of, problem)))


def _finish(solver: Solver, options: Options, began: float) -> None:
    def standing() -> Progress:
        found = (tardy_weight(solver.problem, value) for value in (solver.value, solver.bound))
        return Progress(perf_counter() - began, *found)

    search = partial(solver.finish, options.seed, options.workers)
    search_until_interrupted(search, solver.deadline, standing, options.progress)


def _resumed(
    instance: Instance, problem: Problem, kept: Ints, start: Ints, deadline: Deadline
) -> Ints:
    """The jobs that these starts put on time, in their order, as far as they really fit."""
    windows, source = instance.windows, problem.source
    start = start[problem.job]
    inside = (windows.release[source] <= start) & (start <= windows.due[source] - problem.duration)
    order = np.flatnonzero(inside)
    order = order[np.lexsort((problem.duration[order], start[order]))]
    order = order[np.sort(np.unique(problem.job[order], return_index=True)[1])]
    sequence = keep_on_time(problem, order)[0]
    base = sequence if has_required(problem, sequence) else kept
    return insert_in_order(problem, base, order, deadline.budget())
