"""Random numbers for kernels that draw millions: SplitMix64, inlined into its callers."""

import numpy as np
from numpy.typing import NDArray

from tardy_core.runtime.jit import inlined

Random = NDArray[np.uint64]
"""A generator's state."""


def seeded(*seed: int) -> Random:
    """A generator for this purpose, independent of those for others."""
    return np.array(np.random.SeedSequence(seed).generate_state(1, np.uint64), np.uint64)


@inlined
def uniform(random: Random) -> float:
    """A number from 0 up to, but not including, 1."""
    bits = random[0] = random[0] + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inlined
def below(random: Random, count: int) -> int:
    """An integer from 0 up to, but not including, `count`."""
    return int(uniform(random) * count)
