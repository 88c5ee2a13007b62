"""Gets the kernels ready before any clock starts, and gives the tiny problem that does it."""

from functools import cache

import numpy as np

from tardy_core.arranging.problem import LATENESS, WINDOW, Arcs, Clocks, Placement, Problem
from tardy_core.arranging.search import Search
from tardy_core.model.instance import Instance
from tardy_core.shop.machines import FOREVER, machines_of


@cache
def warm_up() -> Search:
    """Call each kernel that is called from Python; the others come with their callers."""
    windows, none, edges = np.zeros(1, WINDOW), np.full(1, -1), np.array([0, FOREVER])
    windows["duration"], windows["rate"], windows["deadline"] = 1, 1, FOREVER
    machines, arcs = machines_of(Instance([], [], []), 0), Arcs(np.zeros(2, np.int64), none[:0])
    clocks, flags = Clocks(np.array([0, 2]), edges, edges, False), np.zeros(1, np.bool_)
    problem = Problem(
        windows, np.arange(2), machines, clocks, arcs, arcs, none, none, flags, False, 1
    )
    search = Search(problem, Placement(none + 1, none + 1, none + 2, flags), (LATENESS,))
    search.filled(search.best, ~flags)
    search.apply_rules(LATENESS)
    search.anneal(LATENESS, 1, 1.0)
    return search
