"""Generates random flow shops."""

import numpy as np

from tardy_core.arrays import Ints


def uniform(jobs: int, machines: int, seed: int, least: int = 1) -> Ints:
    """Draw `times[job][machine]` independently and uniformly, up to 99 as Taillard does.

    Args:
        jobs: The number of rows.
        machines: The number of columns.
        seed: The same seed gives the same shop.
        least: The shortest duration that may be drawn.
    """
    return np.random.default_rng(seed).integers(least, 100, (jobs, machines))
