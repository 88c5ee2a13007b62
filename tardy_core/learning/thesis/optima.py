"""Finds further optimal labels for an instance, where the thesis could afford only one."""

from dataclasses import replace

import numpy as np

from tardy_core.arrays import sums
from tardy_core.learning.examples import Examples
from tardy_core.solving import solve_many

TIE_BREAKS = 4
"""How many different amounts may be added to a job's weight."""
TIME_LIMIT = 1.0
"""Seconds for each further label. A worse schedule is replaced by the first label."""


def with_other_optima(examples: Examples, labels: int, seed: int = 0) -> Examples:
    """Add labels of the same tardy weight as the first, until each instance has `labels`.

    Each is the optimum once the weights are given random additions, which together are less than
    one unit of weight. Labels repeat where an instance has few optima.
    """
    if examples.labels.shape[1] >= labels:
        return examples
    batch, first = examples.batch, examples.labels[:, 0]
    optimum = sums(batch.weight * first, batch.offsets)
    unit = TIE_BREAKS * np.repeat(batch.sizes, batch.sizes)
    rng, found = np.random.default_rng(seed), list(examples.labels.T)
    while len(found) < labels:
        weight = batch.weight * unit + rng.integers(0, TIE_BREAKS, len(unit))
        tardy = solve_many(replace(batch, weight=weight), time_limit=TIME_LIMIT, seed=seed).tardy
        as_good = sums(batch.weight * tardy, batch.offsets) == optimum
        found.append(np.where(np.repeat(as_good, batch.sizes), tardy, first))
    return Examples(batch, np.stack(found, axis=1))
