"""Tests whether the problems' optimal parameters cluster more than those found on noise do."""

from functools import partial
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial.distance import cdist
from scipy.stats import permutation_test

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.bayesian.optimiser import simplex
from tardy_core.flowshop.bayesian.sampler import TERMS
from tardy_core.pipeline.runs import Run
from tardy_core.studies.flowshop.problems import X, gather, rng_for
from tardy_core.warehouse.tables.flowshop import OBSERVATIONS, TESTS

PERMUTATIONS = 9999
"""The resamples behind each p-value."""


def compare(run: Run, tunings: str) -> str:
    """Test the problems, the noise and uniform points in pairs, for both senses of optimal.

    `tunings` is the part that `tune` published.
    """
    observations = run.workspace.read(OBSERVATIONS, [tunings])
    works = [partial(_pairs, observations, optimal) for optimal in ("chosen", "record")]
    return gather(run, "compare", TESTS, works)


def optima(observations: pa.Table, series: str, optimal: str) -> Floats:
    """A point for each tuning of the series: the one that the column `optimal` flags."""
    rows = observations.filter(pc.field(optimal) & (pc.field("series") == series))
    return np.column_stack([rows[name] for name in X])


def energy_test(first: Floats, second: Floats, rng: np.random.Generator) -> tuple[float, float]:
    """The energy distance of two sets of points, and its p-value if they have one distribution.

    The distance is twice the mean distance between the sets, less the mean distance within each.
    """
    points = np.vstack([first, second])
    distances = cdist(points, points)

    def energy(ours: Ints, theirs: Ints) -> float:
        weights = np.empty(len(points))
        weights[ours], weights[theirs] = 1 / len(ours), -1 / len(theirs)
        return float(-weights @ distances @ weights)

    sets = np.split(np.arange(len(points)), [len(first)])
    test = permutation_test(sets, energy, n_resamples=PERMUTATIONS, alternative="greater", rng=rng)
    return float(test.statistic), float(test.pvalue)


def _pairs(observations: pa.Table, optimal: str) -> pa.Table:
    rng = rng_for("compare", optimal)
    points = {series: optima(observations, series, optimal) for series in ("problems", "noise")}
    points["uniform"] = simplex(TERMS)(rng, len(points["problems"]))
    rows = []
    for series, against in combinations(points, 2):
        distance, p_value = energy_test(points[series], points[against], rng)
        pair = {"optimal": optimal, "series": series, "against": against}
        rows.append(pair | {"distance": distance, "p_value": p_value})
    return pa.Table.from_pylist(rows)
