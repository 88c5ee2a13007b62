"""Gets the flow shop's kernels ready before any clock starts."""

from functools import cache
from math import inf

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.schedule import ends, makespan
from tardy_core.flowshop.search.improver import Improver
from tardy_core.flowshop.search.line import mirrored
from tardy_core.flowshop.search.methods import neh
from tardy_core.flowshop.search.probe import Probe
from tardy_core.flowshop.search.shop import shop_of
from tardy_core.flowshop.search.tuning import Tuning
from tardy_core.options import Options
from tardy_core.search.meter import ENDLESS, Deadline

_TINY = np.ones((1, 1), np.int64)


def load(times: Ints, method: str) -> None:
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
    improver, meter = Improver(shop, Tuning(), [0]), Deadline(inf).meter()
    improver.open(ENDLESS, 0, meter)
    improver.run(1, 0, meter)
    Probe(shop.line, 1, 1).run(0, 0, meter)
