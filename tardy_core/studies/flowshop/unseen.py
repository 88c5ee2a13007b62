"""Compares learned parameters with uniform ones, on problems that were not learned from."""

from functools import partial
from math import inf

import numpy as np
import pyarrow as pa

from tardy_core.arrays import Floats
from tardy_core.flowshop.bayesian.model import learn
from tardy_core.flowshop.bayesian.sampler import TERMS, Sampler
from tardy_core.flowshop.solving import solve
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.runs import Run
from tardy_core.studies.flowshop.problems import EVEN, gather, optimum, problem, rng_for, trial
from tardy_core.studies.flowshop.settings import Study
from tardy_core.studies.flowshop.uniformity import optima
from tardy_core.warehouse.tables.flowshop import OBSERVATIONS, TRIALS

DRAWS = 10_000
"""The orders behind each mean of f_K."""

Entrants = dict[tuple[str, int], Floats]
"""Parameters by their name and K."""


def transfer(run: Run, study: Study, tunings: str) -> str:
    """Learn on the problems that were tuned, for one order and for R, and try the next problems.

    `tunings` is the part that `tune` published.
    """
    known = [problem(study, number) for number in range(study.problems)]
    tuned = optima(run.workspace.read(OBSERVATIONS, [tunings]), "problems", "chosen")
    entrants: Entrants = {}
    for orders in (1, study.observations):
        model = learn(known, observations=study.observations, repetitions=orders)
        entrants["uniform", orders] = EVEN
        entrants["learned", orders] = np.array(model.parameters)
        entrants["mean of the tunings", orders] = tuned.mean(axis=0)
        entrants["no greed", orders] = np.eye(TERMS)[0]
        entrants["most greed", orders] = np.eye(TERMS)[-1]
    unseen = range(study.problems, 2 * study.problems)
    return gather(run, "transfer", TRIALS, [partial(_trials, study, entrants, n) for n in unseen])


def _trials(study: Study, entrants: Entrants, number: int) -> pa.Table:
    times = problem(study, number)
    sampler, rows = Sampler(times, rng_for("unseen", number)), []
    for (name, orders), x in entrants.items():
        least = sampler.draw(x, DRAWS // orders * orders).reshape(-1, orders).min(axis=1)
        rows.append(trial(name, least.mean(), orders, x))
    tuning = sampler.tune(1, study.observations)
    rows.append(trial("no learning", tuning.values.min(), study.observations, tuning.best))
    rows.append(trial("NEH", solve(times, "neh", inf).objective))
    shared: dict[str, object] = {"series": "unseen", "problem": number, "optimum": optimum(times)}
    return with_constants(pa.Table.from_pylist(rows), shared)
