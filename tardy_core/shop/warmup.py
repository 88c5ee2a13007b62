"""Gets the kernels ready before any clock starts, so that this never eats a time limit."""

from functools import cache
from math import inf

import numpy as np

from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.runtime.budget import ENDLESS, Deadline, spent
from tardy_core.shop.auto import greedy
from tardy_core.shop.bounds.end_to_end import roots_of
from tardy_core.shop.bounds.options import options_of
from tardy_core.shop.bounds.pooled import pooled_bound
from tardy_core.shop.exact.branch_and_price import BranchAndPrice
from tardy_core.shop.exact.dynamic_program import search_states
from tardy_core.shop.exact.root import RootSearch
from tardy_core.shop.heuristics.annealing import Annealing
from tardy_core.shop.heuristics.construction import dispatched, followed
from tardy_core.shop.heuristics.parameters import Parameters
from tardy_core.shop.heuristics.slices import slices_of
from tardy_core.shop.problem import empty_schedule, problem_of
from tardy_core.shop.schedules import complete
from tardy_core.single.bounds.lagrangian import RESOLUTION, relax


@cache
def warm_up() -> None:
    """Call each kernel that the solver calls from Python; the others come with their callers."""
    instance, deadline = Instance([0] * 3, [2] * 3, [3] * 3, machines=2), Deadline(inf)
    complete(instance, greedy(instance, Options(inf)), 0)
    problem, budget, none = problem_of(instance), deadline.budget(), empty_schedule(3)
    cost, options = pooled_bound(problem, budget).cost, options_of(problem)
    slices_of(
        problem,
        followed(problem, *dispatched(problem, problem.weight > 0)[1:]),
        2,
        np.random.default_rng(0),
    )
    Annealing(problem, none, Parameters(), (0, 0), deadline).run(1, budget)
    (line, node), _ = roots = roots_of(problem, options, 3)
    search_states(
        line, node, 0, relax(line.problem, node, 0, cost, RESOLUTION, 2, budget), 1, budget
    )
    RootSearch(problem, none, roots, cost).step(1, budget)
    BranchAndPrice(problem, none, options, cost).step(1, budget)
    spent(budget, ENDLESS)
