"""The method `bayesian`: the best of 10,000 drawn orders, tuned on the way or by a model."""

from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.bayesian.model import load
from tardy_core.flowshop.bayesian.sampler import OBSERVATIONS, REPETITIONS, Sampler
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.model import Answer
from tardy_core.model.options import Options, Progress
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import search_until_interrupted

ORDERS = OBSERVATIONS * REPETITIONS
"""With a model, as many orders are drawn as tuning would draw."""

# A method is imported before its clock starts, so this keeps compiling out of the time limit.
Sampler(np.ones((1, 1), np.int64), np.random.default_rng(0)).draw(np.ones(1), 1)


def bayesian(times: Ints, options: Options) -> Answer:
    """Draw the orders; stop sooner at the time limit, at Ctrl-C, or if one meets the bound."""
    began, deadline, bound = perf_counter(), Deadline(options.time_limit), simple_bound(times)
    model = load(options.model) if options.model else None
    sampler = Sampler(times, np.random.default_rng(options.seed), deadline, bound)

    def search() -> None:
        if model:
            sampler.draw(np.array(model.parameters, np.float64), ORDERS)
        else:
            sampler.tune()

    def progress() -> Progress:
        return Progress(perf_counter() - began, sampler.makespan, bound)

    search_until_interrupted(search, deadline, progress, options.progress)
    timed_out = deadline.passed() and sampler.makespan > bound
    return Answer(sampler.order, lower_bound=bound, timed_out=timed_out)
