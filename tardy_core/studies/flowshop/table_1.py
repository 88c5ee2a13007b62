"""Reproduces the paper's Table 1: one problem, tuned again and again, beside a MILP."""

from functools import partial
from math import inf

import pyarrow as pa

from tardy_core.arrays import Ints
from tardy_core.flowshop.bayesian.sampler import Sampler
from tardy_core.flowshop.exact.milp import order_in, positional
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.solving import solve
from tardy_core.model.options import Options
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.runs import Run
from tardy_core.runtime.budget import Deadline
from tardy_core.studies.flowshop.problems import EVEN, gather, optimum, problem, rng_for, trial
from tardy_core.studies.flowshop.settings import Study
from tardy_core.warehouse.tables.flowshop import TRIALS


def repeat(run: Run, study: Study) -> str:
    """Tune the first problem with many seeds, and give it to the baselines."""
    shared: dict[str, object] = {"series": "table", "problem": 0}
    shared["optimum"] = optimum(problem(study, 0))
    works = [partial(_tuned, study, shared, number) for number in range(study.repeats)]
    return gather(run, "repeat", TRIALS, [*works, partial(_baselines, study, shared)])


def _tuned(study: Study, shared: dict[str, object], number: int) -> pa.Table:
    """The control draws as many orders, and tunes nothing."""
    sampler, orders = Sampler(problem(study, 0), rng_for("repeat", number)), study.observations
    tuning = sampler.tune(1, orders)
    rows = [
        trial("Taylor 3", tuning.values.min(), orders, tuning.best),
        trial("Taylor 3, not tuned", sampler.best_of(EVEN, orders), orders, EVEN),
    ]
    return with_constants(pa.Table.from_pylist(rows), shared)


def _baselines(study: Study, shared: dict[str, object]) -> pa.Table:
    """Where HiGHS has to stand in, the row of CPLEX's budget is left out."""
    times = problem(study, 0)
    exact = solve(times, "milp", inf, threads=1)
    rows = [trial("NEH", solve(times, "neh", inf).objective)]
    if exact.backend == "cplex":
        rows.append(trial("CPLEX, to optimality", exact.objective))
        budgeted = _cplex_within(times, study.iterations)
        rows.append(trial(f"CPLEX, {study.iterations:,} iterations", budgeted))
    else:
        rows.append(trial("HiGHS, to optimality", exact.objective))
    return with_constants(pa.Table.from_pylist(rows), shared)


def _cplex_within(times: Ints, iterations: int) -> int | None:
    from tardy_core.backends.milp import cplex  # Not every platform has it.

    solution = cplex.run(positional(times), Deadline(inf), Options(threads=1), iterations)
    return None if solution.chosen is None else makespan(times, order_in(solution, len(times)))
