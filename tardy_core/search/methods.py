"""The methods that run on Tardy's own kernels."""

from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.instance import Instance
from tardy_core.options import Options, Progress
from tardy_core.result import Answer
from tardy_core.search.attending import attend, deadline_for
from tardy_core.search.feasibility import edd_starts
from tardy_core.search.insertion import greedy_order, insert_in_order
from tardy_core.search.meter import Deadline
from tardy_core.search.opening import Opening, opening
from tardy_core.search.problem import (
    Problem,
    has_required,
    keep_on_time,
    prepare,
    tardy_weight,
    value_of,
)
from tardy_core.search.required import required_sequence
from tardy_core.search.schedules import placed
from tardy_core.search.solver import Solver

_SECONDS_TO_FINISH_A_JOB = 5e-7


def auto(instance: Instance, options: Options, opened: Opening | None = None) -> Answer:
    """The exact solver. It goes on from `opened`, if a batch's attempt has got so far."""
    began, deadline, windows = perf_counter(), _deadline(instance, options), instance.windows
    problem = prepare(windows, instance.weight, instance.required)
    solver = Solver(problem, opened or _opened(instance, problem, options, deadline), deadline)
    if solver.value < solver.bound:
        _finish(solver, options, began)
    best = solver.best
    if not instance.weight.all():
        weightless = np.flatnonzero(problem.weight[problem.job] == 0)
        best = insert_in_order(problem, best, weightless, deadline.meter())
    return Answer(
        *placed(windows, problem, best),
        lower_bound=tardy_weight(problem, solver.bound),
        timed_out=solver.value < solver.bound,
    )


def greedy(instance: Instance, options: Options) -> Answer:
    """Insert jobs by weight per unit of duration."""
    deadline, windows = _deadline(instance, options), instance.windows
    problem = prepare(windows, instance.weight, instance.required)
    kept = required_sequence(problem, deadline)
    sequence = insert_in_order(problem, kept, greedy_order(problem), deadline.meter())
    return Answer(*placed(windows, problem, sequence), timed_out=deadline.passed())


def edd(instance: Instance, options: Options) -> Answer:
    """At each free moment, start the released job due first, even if it is already late."""
    start = edd_starts(instance.release, instance.duration, instance.due)
    return Answer(start, np.arange(len(instance)))


def _deadline(instance: Instance, options: Options) -> Deadline:
    return deadline_for(options.time_limit, _SECONDS_TO_FINISH_A_JOB * len(instance))


def _opened(instance: Instance, problem: Problem, options: Options, deadline: Deadline) -> Opening:
    """The opening, with the caller's own schedule in its place if that is no worse."""
    kept = required_sequence(problem, deadline)
    start = opening(problem, kept, deadline.meter())
    if options.initial is None:
        return start
    resumed = _resumed(instance, problem, kept, options.initial, deadline)
    return start._replace(best=max(resumed, start.best, key=partial(value_of, problem)))


def _finish(solver: Solver, options: Options, began: float) -> None:
    def standing() -> Progress:
        found = (tardy_weight(solver.problem, value) for value in (solver.value, solver.bound))
        return Progress(perf_counter() - began, *found)

    search = partial(solver.finish, options.seed, options.workers)
    attend(search, solver.deadline, standing, options.progress)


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
    return insert_in_order(problem, base, order, deadline.meter())
