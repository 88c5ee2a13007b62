"""Tardy and the general solvers that it is measured against, each from an instance to a result."""

from collections.abc import Callable
from functools import partial
from math import ceil
from time import perf_counter

import numpy as np
from scipy import optimize, sparse

from tardy_core import Instance, Result, solve
from tardy_core.backends.answers import answer_from, possible
from tardy_core.model.result import Answer
from tardy_core.solving import complete

WORKERS = 8


def occurrence_milp(instance: Instance, time_limit: float) -> Result:
    """Detienne's model (EJOR 235, 2014) on HiGHS: take occurrences, each with a start, in order."""
    began, origin = perf_counter(), instance.release.min()
    release, duration, due = instance.release - origin, instance.duration, instance.due - origin
    ahead = (release[:, None] < release) & (due[:, None] > due)
    ahead &= (release + duration)[:, None] + duration <= due
    job, under = np.nonzero(ahead | np.diag(possible(instance.windows)))
    order = np.lexsort((release[job], due[under]))
    job, deadline, count = job[order], due[under][order], len(order)
    one, length = sparse.eye_array(count), sparse.diags_array(duration[job].astype(float))
    later = sparse.eye_array(count - 1, count, k=1) - sparse.eye_array(count - 1, count)
    once = sparse.coo_array((np.ones(count), (job, np.arange(count))), (len(instance), count))
    rows = sparse.block_array(
        [
            [sparse.diags_array(release[job].astype(float)), -one],
            [length, one],
            [length.tocsr()[:-1], -later],
            [once, None],
        ]
    )
    upper = np.concatenate([np.zeros(count), deadline, np.zeros(count - 1), np.ones(len(instance))])
    found = optimize.milp(
        np.concatenate([-instance.weight[job], np.zeros(count)]),
        constraints=optimize.LinearConstraint(rows, ub=upper),
        integrality=np.repeat([1, 0], count),
        bounds=optimize.Bounds(0, np.concatenate([np.ones(count), deadline])),
        options={"time_limit": time_limit, "mip_rel_gap": 0},
    )
    if found.x is None:
        return complete(
            instance, answer_from(instance, job[:0], job[:0])._replace(lower_bound=0), began
        )
    taken = np.flatnonzero(found.x[:count] > 0.5)
    bound = ceil(instance.weight.sum() + found.mip_dual_bound - 1e-6)
    return complete(
        instance, answer_from(instance, job[taken], taken)._replace(lower_bound=bound), began
    )


def pyjobshop(instance: Instance, time_limit: float) -> Result:
    """PyJobShop's weighted tardy jobs, on CP-SAT."""
    from pyjobshop import Model

    began, model = perf_counter(), Model()
    machine = model.add_machine()
    columns = instance.release, instance.duration, instance.due, instance.weight
    for release, duration, due, weight in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        job = model.add_job(weight=weight, release_date=release, due_date=due)
        model.add_mode(model.add_task(job), machine, duration)
    model.set_objective(weight_tardy_jobs=1)
    found = model.solve(time_limit=time_limit, display=False, num_workers=WORKERS)
    start = np.array([task.start for task in found.best.tasks] or instance.release)
    window = np.arange(len(instance)) if found.best.tasks else np.full(len(instance), -1)
    return complete(
        instance, Answer(start, window, "cpsat", max(round(found.lower_bound), 0)), began
    )


SOLVERS: dict[str, Callable[..., Result]] = {
    "Tardy": solve,
    "CP-SAT": partial(solve, method="cp", backend="cpsat", threads=WORKERS),
    "occurrence MILP": occurrence_milp,
    "time-indexed ILP": partial(solve, method="ilp", backend="highs"),
    "PyJobShop": pyjobshop,
}
