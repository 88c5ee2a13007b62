"""The methods that run on Tardy's own kernels."""

from time import perf_counter_ns

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.instance import Instance, Windows
from tardy_core.jit import kernel
from tardy_core.options import Options
from tardy_core.result import Answer
from tardy_core.search.feasibility import earliest_starts, schrage
from tardy_core.search.insertion import greedy_order, insert_in_order
from tardy_core.search.meter import ENDLESS, deadline_after, new_meter
from tardy_core.search.ordering import ranked
from tardy_core.search.preemptive import preemptive_prices
from tardy_core.search.problem import Problem, prepare, tardy_weight, value_of
from tardy_core.search.required import required_sequence
from tardy_core.search.solver import search


def auto(instance: Instance, options: Options) -> Answer:
    """The exact solver."""
    deadline, windows = deadline_after(perf_counter_ns(), options.time_limit), instance.windows
    problem = prepare(windows, instance.weight, instance.required)
    best, bound = search(problem, required_sequence(problem, deadline), deadline)
    return Answer(
        *placed(windows, problem, best),
        lower_bound=tardy_weight(problem, bound),
        timed_out=value_of(problem, best) < bound,
    )


def greedy(instance: Instance, options: Options) -> Answer:
    """Insert jobs by weight per unit of duration."""
    deadline, windows = deadline_after(perf_counter_ns(), options.time_limit), instance.windows
    problem = prepare(windows, instance.weight, instance.required)
    kept = required_sequence(problem, deadline)
    sequence = insert_in_order(problem, kept, greedy_order(problem), new_meter(deadline))
    return Answer(*placed(windows, problem, sequence), timed_out=perf_counter_ns() > deadline)


def edd(instance: Instance, options: Options) -> Answer:
    """At each free moment, start the released job due first, even if it is already late."""
    start, busy = instance.release.copy(), np.flatnonzero(instance.duration)
    by_release = busy[ranked(instance.release[busy])]
    schrage(instance.release, instance.duration, instance.due, by_release, busy, start)
    return Answer(start, np.arange(len(instance)))


def preemptive_bound(instance: Instance) -> int:
    """The least tardy weight if jobs could be interrupted and earn part credit, rounded up."""
    problem = prepare(instance.windows, instance.weight, instance.required)
    bound = preemptive_prices(problem, new_meter(ENDLESS)).bound
    return tardy_weight(problem, int(min(bound, problem.weight.sum())))


@kernel
def placed(windows: Windows, problem: Problem, sequence: Ints) -> tuple[Ints, Ints]:
    """Each job's start and window when the sequence runs as early as it can; -1 if left out."""
    start, used = np.zeros(len(problem.weight), np.int64), np.full(len(problem.weight), -1)
    order = problem.source[sequence]
    starts = earliest_starts(windows.release, windows.duration, order)
    for window in order:
        start[windows.job[window]], used[windows.job[window]] = starts[window], window
    return start, used
