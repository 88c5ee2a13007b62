"""Loads or compiles the flow shop's kernels before any clock starts."""

from functools import cache
from math import inf

import numpy as np

from tardy_core.flowshop.auto import neh
from tardy_core.flowshop.due_dates.annealing import Annealing
from tardy_core.flowshop.due_dates.arranging import arranged
from tardy_core.flowshop.due_dates.branch_and_bound import BranchAndBound
from tardy_core.flowshop.due_dates.plain import mostly_makespan
from tardy_core.flowshop.due_dates.problem import Cost, problem_of
from tardy_core.flowshop.exact.branch_and_bound import DecisionSearch
from tardy_core.flowshop.iterated_greedy.restarts import RestartSearch
from tardy_core.flowshop.model import Line
from tardy_core.flowshop.parameters import Parameters
from tardy_core.flowshop.schedule import ends, makespan
from tardy_core.flowshop.shop import mirrored, shop_of
from tardy_core.model.options import Options
from tardy_core.runtime.budget import ENDLESS, Deadline
from tardy_core.runtime.random import seeded
from tardy_core.single.warmup import warm_up as warm_up_one_machine

_TINY = np.ones((1, 1), np.int64)


def warm_up(line: Line, method: str) -> None:
    """Load what the method needs for this shop, compiling it if that has never been done."""
    times = line.times
    ends(_TINY, np.arange(1), np.arange(1))
    makespan(_TINY, np.arange(1))
    if method == "neh":
        neh(_TINY, Options())
    elif method == "auto" and times.any():
        kind = shop_of(times).line.dtype.name
        if not line.is_plain:
            _load_for_dates(kind)
        if line.is_plain or mostly_makespan(problem_of(line)):
            _load_solver(kind)


@cache
def _load_solver(kind: str) -> None:
    shop = shop_of(_TINY)._replace(line=mirrored(_TINY, np.dtype(kind).type))
    search, budget = RestartSearch(shop, Parameters(), [0]), Deadline(inf).budget()
    search.construct(ENDLESS, 0, budget)
    search.run(1, 0, budget)
    DecisionSearch(shop.line, 1, 1).run(0, 0, budget)


@cache
def _load_for_dates(kind: str) -> None:
    warm_up_one_machine()
    line = Line(_TINY, *np.ones((3, 1), np.int64))
    problem, budget = problem_of(line), Deadline(inf).budget()
    annealing = Annealing(problem, 0, 0)
    annealing.construct(budget)
    annealing.run(1, budget)
    BranchAndBound(problem, Cost(0, 0), complete=True).run(0, budget)
    arranged(line, np.arange(1), 0, seeded(0), budget)
    DecisionSearch(mirrored(_TINY, np.dtype(kind).type), 1, 1).run(0, 0, budget)
