"""Prepares a line for the searches, and says what an order of its jobs costs."""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.model import NEVER, Line
from tardy_core.flowshop.schedule import advance_from
from tardy_core.runtime.jit import inlined, kernel

_PRICE_EXPONENT = 4
"""A machine's time is priced by this power of its load, so that bottlenecks count most."""
_LEAST_SIZE = 1e-9
"""Stands in for the cost of a job that takes no time."""


class Problem(NamedTuple):
    """A line on which a job has a weight and a due date only if the order decides its lateness."""

    times: Ints
    release: Ints
    due: Ints
    weight: Ints
    lost: int
    """The weight of the jobs that are late in any order."""
    by_due: Ints
    """The jobs that have a weight, the earliest due first."""
    price: Floats
    """Of a tick on each machine, such that the mean job costs 1."""
    density: Floats
    """Each job's weight over what its operations cost at those prices."""
    mean_weight: float
    mean_duration: float


class Cost(NamedTuple):
    """What an order is judged by, in this order. The late weight leaves out what is `lost`."""

    late_weight: int
    makespan: int


def problem_of(line: Line) -> Problem:
    """Prepare a line, of which some duration must be above 0."""
    times, release, due, weight = line
    hopeless = release + times.sum(axis=1) > due
    at_stake = ~hopeless & (weight > 0) & (due < release.max() + times.sum())
    due = np.where(at_stake, due, NEVER)
    by_due = np.argsort(due, kind="stable")[: at_stake.sum()]
    load = times.mean(axis=0)
    price = (load / load.max()) ** _PRICE_EXPONENT
    price /= (price * load).sum()
    return Problem(
        times=times,
        release=release,
        due=due,
        weight=weight * at_stake,
        lost=int(weight[hopeless].sum()),
        by_due=by_due,
        price=price,
        density=weight / np.maximum((times * price).sum(axis=1), _LEAST_SIZE),
        mean_weight=float(weight[by_due].mean()) if len(by_due) else 1.0,
        mean_duration=float(times.mean()),
    )


def cost_of(problem: Problem, order: Ints) -> Cost:
    """The cost of an order of all the jobs."""
    return Cost(*_cost(problem, order))


@kernel
def _cost(problem: Problem, order: Ints) -> tuple[int, int]:
    front, end, late_weight = np.zeros(problem.times.shape[1], np.int64), 0, 0
    for job in order:
        end = advance_from(problem.release[job], front, problem.times[job], front)
        late_weight += weight_if_late(problem, job, end)
    return late_weight, end


@inlined
def weight_if_late(problem: Problem, job: int, end: int) -> int:
    """What the job adds to the late weight if it leaves the line at `end`."""
    return int(problem.weight[job] * (end > problem.due[job]))
