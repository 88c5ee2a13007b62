"""Gets the flow shop's kernels ready before any clock starts."""

from functools import cache
from math import inf

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.auto import neh
from tardy_core.flowshop.exact.prover import Probe
from tardy_core.flowshop.iterated_greedy.restarts import Improver
from tardy_core.flowshop.parameters import Tuning
from tardy_core.flowshop.schedule import ends, makespan
from tardy_core.flowshop.shop import mirrored, shop_of
from tardy_core.model.options import Options
from tardy_core.runtime.budget import ENDLESS, Deadline

_TINY = np.ones((1, 1), np.int64)


def warm_up(times: Ints, method: str) -> None:
    """Load what the method needs for this shop, compiling it if that has never been done."""
    ends(_TINY, np.arange(1))
    makespan(_TINY, np.arange(1))
    if method == "neh":
        neh(_TINY, Options())
    elif method == "auto" and times.any():
        _load_solver(shop_of(times).line.dtype.name)


@cache
def _load_solver(kind: str) -> None:
    shop = shop_of(_TINY)._replace(line=mirrored(_TINY, np.dtype(kind).type))
    improver, budget = Improver(shop, Tuning(), [0]), Deadline(inf).budget()
    improver.open(ENDLESS, 0, budget)
    improver.run(1, 0, budget)
    Probe(shop.line, 1, 1).run(0, 0, budget)
