"""Balancing a data set (the thesis's section 5.2)."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.errors import InputError


def cap_groups(group: Ints, cap: int, seed: int = 0) -> Ints:
    """The sorted positions of at most `cap` members of each group, drawn without replacement.

    With one seed, a smaller cap draws a subset of what a larger one draws.
    """
    if cap < 1:
        raise InputError(f"the cap is {cap}; give 1 or more")
    order = np.lexsort((np.random.default_rng(seed).random(len(group)), group))
    place_in_group = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return np.sort(order[place_in_group < cap])
