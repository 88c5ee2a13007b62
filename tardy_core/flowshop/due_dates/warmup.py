"""Loads or compiles the kernels for releases and due dates before any clock starts."""

from functools import cache
from math import inf

import numpy as np

from tardy_core.flowshop import warmup as plain
from tardy_core.flowshop.due_dates.annealing import Annealing
from tardy_core.flowshop.due_dates.arranging import arranged
from tardy_core.flowshop.due_dates.branch_and_bound import BranchAndBound
from tardy_core.flowshop.due_dates.plain import mostly_makespan
from tardy_core.flowshop.due_dates.problem import Cost, problem_of
from tardy_core.flowshop.exact.branch_and_bound import DecisionSearch
from tardy_core.flowshop.model import Line
from tardy_core.flowshop.shop import mirrored, shop_of
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.random import seeded
from tardy_core.single import warmup as single


def warm_up(line: Line) -> None:
    """Load what `auto` needs for this line, of which some duration must be above 0."""
    _load_solver(shop_of(line.times).line.dtype.name)
    if mostly_makespan(problem_of(line)):
        plain.warm_up(line.times, "auto")


@cache
def _load_solver(kind: str) -> None:
    single.warm_up()
    line = Line(np.ones((1, 1), np.int64), *np.ones((3, 1), np.int64))
    problem, budget = problem_of(line), Deadline(inf).budget()
    annealing = Annealing(problem, 0, 0)
    annealing.construct(budget)
    annealing.run(1, budget)
    BranchAndBound(problem, Cost(0, 0), complete=True).run(0, budget)
    arranged(line, np.arange(1), 0, seeded(0), budget)
    DecisionSearch(mirrored(line.times, np.dtype(kind).type), 1, 1).run(0, 0, budget)
