"""The flow-shop methods that run on Tardy's own kernels."""

from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.result import Answer
from tardy_core.flowshop.search.line import mirrored
from tardy_core.flowshop.search.opening import neh_order
from tardy_core.flowshop.search.shop import shop_of
from tardy_core.flowshop.search.solver import Solver
from tardy_core.flowshop.search.tuning import tuning_for
from tardy_core.options import Options, Progress
from tardy_core.search.attending import attend, deadline_for
from tardy_core.search.meter import ENDLESS, Deadline

_SECONDS_TO_FINISH_AN_OPERATION = 5e-8


def auto(times: Ints, options: Options) -> Answer:
    """The solver."""
    began, deadline = perf_counter(), _deadline(times, options)
    shop = shop_of(times)
    solver = Solver(shop, tuning_for(*times.shape), options, deadline)
    if options.initial is not None:
        solver.offer(options.initial)

    def standing() -> Progress:
        found = solver.leader.makespan * shop.unit, solver.bound * shop.unit
        return Progress(perf_counter() - began, *found)

    attend(solver.finish, deadline, standing, options.progress)
    unproven = solver.leader.makespan > solver.bound
    return Answer(solver.leader.best, lower_bound=solver.bound * shop.unit, timed_out=unproven)


def neh(times: Ints, options: Options) -> Answer:
    """Insert jobs, the longest first, where they add least; at the time limit, append the rest."""
    deadline = _deadline(times, options)
    search = partial(neh_order, mirrored(times, np.int64), ENDLESS, deadline.meter())
    order, finished = attend(search, deadline)
    return Answer(order, timed_out=not finished)


def _deadline(times: Ints, options: Options) -> Deadline:
    return deadline_for(options.time_limit, _SECONDS_TO_FINISH_AN_OPERATION * times.size)
