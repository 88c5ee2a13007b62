"""Tunes many problems as the paper does, and as a control runs the optimiser on pure noise."""

from functools import partial

import numpy as np
import pyarrow as pa

from tardy_core.flowshop.bayesian.optimiser import Tuning, minimise, simplex
from tardy_core.flowshop.bayesian.sampler import TERMS, Sampler
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.runs import Run
from tardy_core.studies.flowshop.problems import X, gather, optimum, problem, rng_for
from tardy_core.studies.flowshop.settings import Study
from tardy_core.warehouse.tables.flowshop import OBSERVATIONS


def tune(run: Run, study: Study) -> str:
    """Tune each problem apart, and as often again a function that ignores its parameters."""
    numbers = range(study.problems)
    works = [partial(work, study, number) for work in (_problem, _noise) for number in numbers]
    return gather(run, "tune", OBSERVATIONS, works)


def _problem(study: Study, number: int) -> pa.Table:
    times = problem(study, number)
    tuning = Sampler(times, rng_for("problems", number)).tune(1, study.observations)
    return _rows("problems", number, tuning._replace(values=tuning.values / optimum(times)))


def _noise(study: Study, number: int) -> pa.Table:
    rng = rng_for("noise", number)
    tuning = minimise(lambda _: rng.normal(), simplex(TERMS), study.observations, rng)
    return _rows("noise", number, tuning)


def _rows(series: str, number: int, tuning: Tuning) -> pa.Table:
    columns = {
        "observation": np.arange(len(tuning.values)),
        **dict(zip(X, tuning.points.T, strict=True)),
        "value": tuning.values,
        "chosen": (tuning.points == tuning.best).all(axis=1),
        "record": np.arange(len(tuning.values)) == tuning.values.argmin(),
    }
    return with_constants(pa.table(columns), {"series": series, "tuning": number})
