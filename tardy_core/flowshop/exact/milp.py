"""The method `milp`: states the positional integer program, and has CPLEX or HiGHS solve it."""

import numpy as np
from scipy.sparse import block_array, csr_array, eye_array, kron

from tardy_core.arrays import Ints
from tardy_core.backends.choice import run_first
from tardy_core.backends.milp.program import Program, Solution
from tardy_core.errors import InputError
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.model import Answer
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline

SOLVERS = {
    "cplex": "tardy_core.backends.milp.cplex:run",
    "highs": "tardy_core.backends.milp.highs:run",
}

MAX_COEFFICIENTS = 1_000_000
"""A larger program is refused."""
LONGEST = 2**16
"""The most units that a duration may have, for the solvers' tolerances to stay below one."""


def milp(times: Ints, options: Options) -> Answer:
    """The order of least makespan; if time ends before any is found, the jobs as given."""
    deadline = Deadline(options.time_limit)
    unit = _unit(times)
    backend, solution = run_first(SOLVERS, positional(times // unit), deadline, options)
    bound = max(unit * int(max(solution.whole_bound, 0)), simple_bound(times))
    return Answer(order_in(solution, len(times)), backend, bound, not solution.finished)


def positional(times: Ints) -> Program:
    """Variables x[position, job], and then end[position, machine], of which the last is the cost.

    The operation at a position starts no sooner than the one before it on its machine ends, nor
    than the one before it in its job.
    """
    jobs, machines = times.shape
    if (coefficients := 2 * jobs * jobs * (machines + 1)) > MAX_COEFFICIENTS:
        raise InputError(
            f"the MILP would have {coefficients:,} coefficients, and takes up to "
            f"{MAX_COEFFICIENTS:,}; use the method auto"
        )
    each, all_of = eye_array(jobs), np.ones((1, jobs))
    duration = kron(each, csr_array(times.T.astype(np.float64)))
    rows = [
        [kron(each, all_of), None],
        [kron(all_of, each), None],
        [duration, kron(_before_less_own(jobs), eye_array(machines))],
        [duration, kron(each, _before_less_own(machines))],
    ]
    lower = np.repeat([1.0, -np.inf], [2 * jobs, 2 * times.size])
    cost = np.append(np.zeros(jobs * jobs + times.size - 1), 1.0)
    matrix = block_array(rows, format="csr")
    matrix.eliminate_zeros()
    return Program(cost, matrix, lower, lower.clip(0), continuous=times.size)


def order_in(solution: Solution, jobs: int) -> Ints:
    """The job at each position."""
    if solution.chosen is None:
        return np.arange(jobs)
    return np.asarray(solution.chosen[: jobs * jobs].reshape(jobs, jobs).argmax(axis=1))


def _before_less_own(size: int) -> csr_array:
    return eye_array(size, k=-1) - eye_array(size)


def _unit(times: Ints) -> int:
    """The common factor, or coarser. Durations are rounded down to it, so a bound stays true."""
    return max(int(np.gcd.reduce(times, axis=None)), -(-int(times.max()) // LONGEST))
