"""The method `auto`: an initial solution, then search until it is proven or time is up."""

from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.model.instance import Instance
from tardy_core.model.options import Options, Progress
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import search_until_interrupted
from tardy_core.single.heuristics.insertion import insert_in_order
from tardy_core.single.heuristics.priority_rules import deadline_of
from tardy_core.single.initial_solution import InitialSolution, initial_solution, warm_start
from tardy_core.single.portfolio import Solver
from tardy_core.single.problem import Problem, problem_of, tardy_weight, value_of
from tardy_core.single.required import required_sequence
from tardy_core.single.schedules import placed


def auto(instance: Instance, options: Options, start: InitialSolution | None = None) -> Answer:
    """The exact solver. It continues from `start`, if `solve_many` has already found that."""
    began, deadline, windows = perf_counter(), deadline_of(instance, options), instance.windows
    problem = problem_of(instance, windows)
    solver = Solver(problem, start or _start(instance, problem, options, deadline), deadline)

    def progress() -> Progress:
        found = (tardy_weight(problem, value) for value in (solver.value, solver.bound))
        return Progress(perf_counter() - began, *found)

    if solver.value < solver.bound:
        search = partial(solver.finish, options.seed, options.workers)
        search_until_interrupted(search, deadline, progress, options.progress)
    best = solver.best
    if not instance.weight.all():
        weightless = np.flatnonzero(problem.weight[problem.job] == 0)
        best = insert_in_order(problem, best, weightless, deadline.budget())
    return Answer(
        *placed(windows, problem, best),
        lower_bound=tardy_weight(problem, solver.bound),
        timed_out=solver.value < solver.bound,
    )


def _start(
    instance: Instance, problem: Problem, options: Options, deadline: Deadline
) -> InitialSolution:
    """The initial solution, with the caller's own schedule in its place if that is no worse."""
    kept = required_sequence(problem, deadline)
    start = initial_solution(problem, kept, deadline.budget())
    if options.initial is None:
        return start
    given = warm_start(instance.windows, problem, kept, options.initial, deadline.budget())
    return start._replace(best=max(given, start.best, key=partial(value_of, problem)))
