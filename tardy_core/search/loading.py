"""Gets the kernels ready before any clock starts, so that compiling never eats a time limit."""

from functools import cache
from math import inf

import numpy as np

from tardy_core.instance import Instance
from tardy_core.jit import cache_folder
from tardy_core.options import Options
from tardy_core.search.lagrange import RESOLUTION, descend, reduced, relax
from tardy_core.search.meter import Deadline
from tardy_core.search.methods import auto, edd, greedy
from tardy_core.search.nodes import root_node, split
from tardy_core.search.preemptive import preemptive_bound, preemptive_prices
from tardy_core.search.problem import prepare
from tardy_core.search.rounding import rounded
from tardy_core.search.schedules import completed
from tardy_core.search.slices import slice_of


@cache
def load() -> None:
    """Compile every kernel if that has never been done, and load those that all solves need."""
    if not (done := cache_folder(__name__) / "compiled").exists():
        _compile_all()
        done.parent.mkdir(parents=True, exist_ok=True)
        done.touch()
    instance = Instance([0], [1], [1])
    start, used = auto(instance, Options(inf))[:2]
    completed(instance.windows, instance.weight, start, used)


def _compile_all() -> None:
    """Call each kernel that Python calls; the others are compiled as their callees."""
    instance = Instance([0, 0], [2, 2], [3, 3], [1, 0], required=[True, False])
    for method in (auto, greedy, edd):
        method(instance, Options(inf, initial=instance.release))
    problem = prepare(instance.windows, instance.weight, instance.required)
    meter, halves = Deadline(inf).meter(), np.full(2, 0.5)
    preemptive_bound(problem, meter)
    node = root_node(problem, preemptive_prices(problem, meter), 0, meter)
    relaxation = relax(problem, node, 0, halves, RESOLUTION, meter)
    reduced(node, 0, descend(problem, node, 0, relaxation, halves, 1, meter), meter)
    split(node, halves)
    slice_of(problem, rounded(problem, node, halves, meter)[0], 0, 1, halves, meter)
