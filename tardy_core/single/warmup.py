"""Compiles or loads the kernels before any clock starts, so that no time limit pays for it."""

from math import inf
from threading import Event

import numpy as np

from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline, out_of_time, spent
from tardy_core.runtime.jit import cache_folder
from tardy_core.single.auto import auto
from tardy_core.single.bounds.lagrangian import RESOLUTION, descend, reduced, relax
from tardy_core.single.bounds.preemptive import preemptive_bound, preemptive_prices
from tardy_core.single.exact.dynamic_program import search_states
from tardy_core.single.exact.nodes import root_node, split, tighten
from tardy_core.single.heuristics.lns import segment_problem
from tardy_core.single.heuristics.priority_rules import edd, greedy
from tardy_core.single.heuristics.rounding import rounded
from tardy_core.single.problem import problem_of
from tardy_core.single.schedules import completed

_ready = Event()


def warm_up(lazily: bool = False) -> None:
    """Load the kernels, once a process, compiling them if that has never been done.

    A process that solves one instance starts sooner if it loads `lazily`: the kernels that
    follow the initial solution are then left until they are needed.
    """
    if _ready.is_set():
        return
    instance = Instance([0], [1], [1])
    completed(instance.windows, instance.weight.copy(), *auto(instance, Options(inf))[:2])
    if not (compiled := cache_folder(__name__) / "compiled").exists():
        _call_other_kernels()
        compiled.parent.mkdir(parents=True, exist_ok=True)
        compiled.touch()
    elif not lazily:
        _call_other_kernels()
    _ready.set()


def _call_other_kernels() -> None:
    """Call each kernel that the solver calls from Python; the others come with their callers."""
    instance = Instance([0, 0], [2, 2], [3, 3], [1, 0], required=[True, False])
    for method in (auto, greedy, edd):
        method(instance, Options(inf, initial=instance.release))
    problem = problem_of(instance)
    budget, halves = Deadline(inf).budget(), np.full(2, 0.5)
    preemptive_bound(problem, budget)
    node = root_node(problem, preemptive_prices(problem, budget), 0, budget)
    relaxation = relax(problem, node, 0, halves, RESOLUTION, 1, budget)
    reduced(node, 0, descend(problem, node, 0, relaxation, halves, 1, 0.0, budget), budget)
    search_states(problem, node, 0, relaxation, 1, budget)
    tighten(problem, node, 0, budget)
    split(node, halves)
    segment_problem(problem, rounded(problem, node, halves, budget)[0], 0, 1, halves, budget)
    spent(budget, 0)
    out_of_time(budget)
