"""The flow-shop methods that run on Tardy's own kernels."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.flowshop.result import Answer
from tardy_core.flowshop.schedule import makespan
from tardy_core.options import Options


def load(times: Ints, method: str) -> None:
    """Get the kernels ready before the clock starts."""
    makespan(times, np.arange(0))


def neh(times: Ints, options: Options) -> Answer:
    """Insert jobs, the longest first, where they add least."""
    order = np.arange(0)
    for job in np.argsort(-times.sum(axis=1), kind="stable"):
        trials = (np.insert(order, place, job) for place in range(len(order) + 1))
        order = min(trials, key=lambda trial: makespan(times, trial))
    return Answer(order)


auto = neh
