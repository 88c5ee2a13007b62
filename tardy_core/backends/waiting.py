"""The thesis's second ILP: among the optimal schedules, the one whose jobs wait least."""

from dataclasses import replace
from time import perf_counter

import numpy as np
from scipy.sparse import csr_array, vstack

from tardy_core.backends.milp.program import Program, optimise
from tardy_core.backends.milp.time_indexed import Starts, one_machine, starts_until
from tardy_core.model.features import Feature, refuse_unsupported
from tardy_core.model.instance import Instance
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Options
from tardy_core.model.result import Result
from tardy_core.runtime.budget import Deadline
from tardy_core.solving import solve


def least_waiting(
    instance: Instance,
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    threads: int | None = None,
    *,
    backend: str | None = None,
) -> Result:
    """Solve the first ILP, then minimise the sum of start minus release at that tardy weight.

    If time runs out, the result is the best schedule so far, with `timed_out` set.

    Args:
        instance: Its only feature may be required jobs.
        time_limit: Seconds for both programs together.
        seed: For the outside solver's random choices.
        threads: By default one a core.
        backend: `gurobi` or `highs`; by default the first that takes the program.

    Raises:
        InputError: The instance has another feature, or the program would be too large.
        ClashError: The required jobs cannot all be on time.
    """
    refuse_unsupported(instance.features, [Feature.REQUIRED], "least_waiting")
    began, deadline = perf_counter(), Deadline(time_limit)
    first = solve(instance, "ilp", time_limit, seed, threads, backend=backend)
    if first.timed_out or not len(instance):
        return first
    starts, program = _formulate(instance, first.objective)
    ran, solution = optimise(program, deadline, Options(time_limit, seed, threads, backend))
    second = replace(first, timed_out=True)
    if solution.chosen is not None:
        start = starts.time[solution.chosen]
        tardy = start + instance.duration > instance.due
        if instance.weight[tardy].sum() == first.objective:  # Huge weights strain the tolerances.
            timed_out = not solution.finished
            second = replace(
                first,
                start=start,
                end=start + instance.duration,
                tardy=tardy,
                backend=ran,
                timed_out=timed_out,
            )
    return replace(second, seconds=perf_counter() - began)


def _formulate(instance: Instance, optimum: int) -> tuple[Starts, Program]:
    horizon = instance.release.max() + instance.duration.sum()
    end = np.where(instance.required, np.minimum(instance.due, horizon), horizon)
    starts = starts_until(instance, end - instance.duration)
    wait = (starts.time - instance.release[starts.job]).astype(np.float64)
    program = one_machine(instance, starts, wait, np.ones(len(instance), np.bool_))
    late = starts.time > (instance.due - instance.duration)[starts.job]
    tardy_weight = csr_array((instance.weight[starts.job] * late)[None].astype(np.float64))
    matrix = vstack([program.matrix, tardy_weight], format="csr")
    lower, upper = np.append(program.lower, optimum), np.append(program.upper, optimum)
    return starts, Program(program.cost, matrix, lower, upper)
