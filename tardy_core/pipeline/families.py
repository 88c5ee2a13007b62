"""The families that the pipeline draws from: the library's, and an assortment of them."""

import numpy as np
from numpy.random import Generator

from tardy_core import generators
from tardy_core.arrays import Floats
from tardy_core.errors import InputError
from tardy_core.generators import Columns, Family, Shape
from tardy_core.model.features import COLUMNS
from tardy_core.system.own_code import imported

MEMBERS = (
    *("thesis", "thesis", "thesis-wide"),
    *("dps-weighted",) * 9,
    *("seconds", "seconds", "correlated", "mixed", "repeated"),
)
"""The families of `assorted`, taken in rotation. The first suit a cross-check by the ILP, and
their number is coprime to that of the cells, so that each meets every cell."""

_LEVELS = (0.125, 0.375, 0.625, 0.875)
"""The values of alpha and of beta in `assorted`: the middles of four equal ranges."""


def _assorted(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    """Here `alpha` and `beta` are places, from 0 to 1, in each member's own lists of values."""
    columns = np.empty((len(COLUMNS), *shape), np.int64)
    for first, name in enumerate(MEMBERS):
        member, rows = generators.PLAIN_FAMILIES[name], slice(first, None, len(MEMBERS))
        own = _at(member.alphas, alpha[rows]), _at(member.betas, beta[rows])
        columns[:, rows] = member.draw(rng, (len(own[0]), shape[1]), *own)
    release, duration, due, weight = columns
    return release, duration, due, weight


def _at(values: tuple[float, ...], places: Floats) -> Floats:
    return np.array(values, np.float64)[(places * len(values)).astype(np.int64)]


FAMILIES = generators.FAMILIES | {
    "assorted": Family("seven families in turn, most with weights", _assorted, _LEVELS, _LEVELS)
}


def family_named(name: str) -> Family:
    """One of `FAMILIES`; or for a name such as `module:name`, which it imports, a user's."""
    if not isinstance(family := FAMILIES.get(name) or imported(name), Family):
        raise InputError(f"{name} must be a tardy_core.generators.Family")
    return family
