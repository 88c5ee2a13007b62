"""Random flow shops."""

import numpy as np

from tardy_core.arrays import Ints


def uniform(jobs: int, machines: int, seed: int, least: int = 1) -> Ints:
    """Durations drawn evenly from `least` to 99."""
    return np.random.default_rng(seed).integers(least, 100, (jobs, machines))
