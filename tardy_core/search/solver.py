"""The exact solver's course: the opening, then rounds of search until the bound is met."""

from concurrent.futures import ThreadPoolExecutor, wait
from time import perf_counter_ns
from collections.abc import Callable

from tardy_core.arrays import Ints
from tardy_core.search.meter import DEADLINE, ENDLESS, new_meter
from tardy_core.search.nodes import root_node
from tardy_core.search.opening import opening
from tardy_core.search.problem import Problem, value_of
from tardy_core.search.tree import Tree


def search(problem: Problem, kept: Ints, deadline: int) -> tuple[Ints, int]:
    meter = new_meter(deadline)
    best, bound, prices = opening(problem, kept, meter)
    value = value_of(problem, best)
    if value < bound:
        root = root_node(problem, prices, value, meter)
        if root.bound > value and len(root.occurrences):
            tree = Tree(problem, root)
            best = tree.grow(best, meter, ENDLESS)
            bound = min(bound, max(tree.bound, value_of(problem, best)))
        else:
            bound = min(bound, root.bound)
    return best, bound
