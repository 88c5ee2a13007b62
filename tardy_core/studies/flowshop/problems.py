"""Generates the paper's problems, and holds the helpers that all its stages share."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
import pyarrow as pa

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.bayesian.sampler import TERMS
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.solving import solve
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.runs import Run, Work, key
from tardy_core.pipeline.shards import Shard, load, run_shards
from tardy_core.studies.flowshop.settings import Study
from tardy_core.warehouse import staging
from tardy_core.warehouse.schema import Table

X = tuple(f"x{degree}" for degree in range(TERMS))
"""The columns of the parameters."""
EVEN = np.full(TERMS, 1 / TERMS)
"""The parameters of the control, which is not tuned."""


def problem(study: Study, number: int) -> Ints:
    """The problem whose seed is `number`, with durations from 0 to 99."""
    return uniform(study.jobs, study.machines, number, least=0)


def optimum(times: Ints) -> int:
    """The least makespan. With no time limit, the solver ends only with a proof, or at Ctrl-C."""
    result = solve(times, time_limit=inf, threads=1)
    if result.status != "optimal":
        raise KeyboardInterrupt
    return result.objective


def rng_for(*purpose: object) -> np.random.Generator:
    """Random numbers that are the same in every run, and shared with no other purpose."""
    return np.random.default_rng(int(key(purpose), 16))


def trial(
    name: str, makespan: float | None, orders: int | None = None, x: Floats | None = None
) -> dict[str, Any]:
    """A row of `flowshop_trials`, but for what all of a problem's rows share.

    The method `name` found `makespan` as the best of so many `orders`, with the parameters `x`.
    """
    parameters = dict.fromkeys(X) if x is None else dict(zip(X, x, strict=True))
    return {"name": name, "orders": orders, "makespan": makespan, **parameters}


def gather(run: Run, stage: str, table: Table, works: Sequence[Work]) -> str:
    """Do the `works`, each as a shard, and publish the rows in `table`; return the part's name."""
    name = f"{stage}-{run.run_id}"
    with staging(run.workspace, name) as part:
        if part:
            for_run: dict[str, object] = {"run_id": run.run_id}
            paths = run_shards(run, part, [Shard(1, work) for work in works], len(works))
            pieces = (table.conform(with_constants(load(path), for_run)) for path in paths)
            part.write(table, pa.concat_tables(pieces))
    return name
