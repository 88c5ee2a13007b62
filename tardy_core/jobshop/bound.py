"""Bounds the late weight: a target pays for its jobs' machine time, or forfeits its weight."""

from math import ceil, inf

import numpy as np

from tardy_core.arranging.lagrangian import Relaxation
from tardy_core.arranging.problem import Problem
from tardy_core.jobshop.targets import Targets, owners
from tardy_core.runtime.budget import Budget
from tardy_core.shop.machines import FOREVER

_BUCKETS_A_WINDOW, _LEAST_BUCKETS, _MOST_BUCKETS = 3, 64, 20_000
"""A window of the usual width is priced in about so many parts."""
_PATIENCE = 15
"""The prices begin near their best, so the step may shrink soon."""
_FIRST_QUANTILE, _FIRST_STEP = 0.1, 0.07
"""Time is first priced at this quantile of weight over work; prices move by this share of that."""


class Bound:
    """No schedule has less late weight than `least`."""

    def __init__(self, problem: Problem, targets: Targets) -> None:
        own, windows = problem.windows[problem.first[:-1]], problem.windows.copy()
        owner, windows["deadline"] = owners(problem, targets.worth)
        windows["rate"], last = 0, int(targets.latest.max(initial=0))
        widths = (targets.latest - targets.earliest)[targets.latest >= 0] + problem.mean_duration
        buckets = min(_BUCKETS_A_WINDOW * last // int(np.median(np.r_[widths, 1])), _MOST_BUCKETS)
        forfeit = np.where(own["deadline"] < FOREVER, inf, own["weight"])
        merit = (own["weight"] / targets.work)[targets.worth > 0]
        price = float(np.quantile(merit, _FIRST_QUANTILE)) if len(merit) else 0.0
        course = price * _FIRST_STEP, price, (owner, forfeit), max(buckets, _LEAST_BUCKETS)
        self.relaxation = Relaxation(problem._replace(windows=windows), last, *course, _PATIENCE)
        self.least = self._lost = int(own["weight"][targets.worth == 0].sum())
        self._unit = int(np.gcd.reduce(own["weight"].astype(np.int64), initial=0)) or 1

    def improve(self, late: int, work: int, budget: Budget) -> None:
        """Go on for about so much work; `late` is the late weight of some schedule."""
        if late > self.least and not self.relaxation.converged:
            self.relaxation.improve(float(late - self._lost), work, budget)
            found = ceil(max(self.relaxation.bound, 0) / self._unit) * self._unit
            self.least = max(self.least, self._lost + found)
