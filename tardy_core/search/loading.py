"""Gets the kernels ready before any clock starts, so that this never eats a time limit."""

from math import inf
from threading import Event

import numpy as np

from tardy_core.instance import Instance
from tardy_core.jit import cache_folder
from tardy_core.options import Options
from tardy_core.search.labels import search_labels
from tardy_core.search.lagrange import RESOLUTION, descend, reduced, relax
from tardy_core.search.meter import Deadline, out_of_time, spent
from tardy_core.search.methods import auto, edd, greedy
from tardy_core.search.nodes import root_node, split, tighten
from tardy_core.search.preemptive import preemptive_bound, preemptive_prices
from tardy_core.search.problem import prepare
from tardy_core.search.rounding import rounded
from tardy_core.search.schedules import completed
from tardy_core.search.slices import slice_of

_ready = Event()


def load(sparingly: bool = False) -> None:
    """Load the kernels, once a process, compiling them if that has never been done.

    A process that solves one instance starts sooner if it loads `sparingly`: the kernels that
    follow the opening are then left until they are needed.
    """
    if _ready.is_set():
        return
    instance = Instance([0], [1], [1])
    completed(instance.windows, instance.weight, *auto(instance, Options(inf))[:2])
    if not (compiled := cache_folder(__name__) / "compiled").exists():
        _call_the_rest()
        compiled.parent.mkdir(parents=True, exist_ok=True)
        compiled.touch()
    elif not sparingly:
        _call_the_rest()
    _ready.set()


def _call_the_rest() -> None:
    """Call each kernel that the solver calls from Python; the others come with their callers."""
    instance = Instance([0, 0], [2, 2], [3, 3], [1, 0], required=[True, False])
    for method in (auto, greedy, edd):
        method(instance, Options(inf, initial=instance.release))
    problem = prepare(instance.windows, instance.weight, instance.required)
    meter, halves = Deadline(inf).meter(), np.full(2, 0.5)
    preemptive_bound(problem, meter)
    node = root_node(problem, preemptive_prices(problem, meter), 0, meter)
    relaxation = relax(problem, node, 0, halves, RESOLUTION, meter)
    reduced(node, 0, descend(problem, node, 0, relaxation, halves, 1, meter), meter)
    search_labels(problem, node, 0, relaxation, 1, meter)
    tighten(problem, node, 0, meter)
    split(node, halves)
    slice_of(problem, rounded(problem, node, halves, meter)[0], 0, 1, halves, meter)
    spent(meter, 0)
    out_of_time(meter)
