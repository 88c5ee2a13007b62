"""Loads or compiles the flow shop's kernels before any clock starts."""

from functools import cache
from math import inf

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.auto import neh
from tardy_core.flowshop.exact.branch_and_bound import DecisionSearch
from tardy_core.flowshop.iterated_greedy.restarts import RestartSearch
from tardy_core.flowshop.parameters import Parameters
from tardy_core.flowshop.schedule import ends, makespan
from tardy_core.flowshop.shop import mirrored, shop_of
from tardy_core.model.options import Options
from tardy_core.runtime.budget import ENDLESS, Deadline

_TINY = np.ones((1, 1), np.int64)


def warm_up(times: Ints, method: str) -> None:
    """Load what the method needs for this shop, compiling it if that has never been done."""
    ends(_TINY, np.arange(1), np.arange(1))
    makespan(_TINY, np.arange(1))
    if method == "neh":
        neh(_TINY, Options())
    elif method == "auto" and times.any():
        _load_solver(shop_of(times).line.dtype.name)


@cache
def _load_solver(kind: str) -> None:
    shop = shop_of(_TINY)._replace(line=mirrored(_TINY, np.dtype(kind).type))
    search, budget = RestartSearch(shop, Parameters(), [0]), Deadline(inf).budget()
    search.construct(ENDLESS, 0, budget)
    search.run(1, 0, budget)
    DecisionSearch(shop.line, 1, 1).run(0, 0, budget)
