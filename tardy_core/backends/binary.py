"""A program in binary variables, as matrices that Gurobi and HiGHS both read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from tardy_core.arrays import Flags, Floats
from tardy_core.backends.choice import Deadline, run_first
from tardy_core.options import Options

SOLVERS = {"gurobi": "tardy_core.backends.gurobi:run", "highs": "tardy_core.backends.highs:run"}


class Program(NamedTuple):
    """Minimise `cost @ x` over binary x, where `lower <= matrix @ x <= upper`.

    A row is an equation, or has no lower limit.
    """

    cost: Floats
    matrix: csr_array
    lower: Floats
    upper: Floats


class Solution(NamedTuple):
    """What a solver found."""

    chosen: Flags | None
    """The variables set to 1, or None if no solution was found."""
    bound: float
    """The solver's lower bound, true up to its tolerances."""
    finished: bool


def optimise(program: Program, deadline: Deadline, options: Options) -> tuple[str, Solution]:
    """The solver that ran, and its solution."""
    return run_first(SOLVERS, program, deadline, options)


def ones(values: ArrayLike) -> Flags:
    """Which of a solver's nearly whole values are 1."""
    return np.asarray(values, np.float64) > 0.5
