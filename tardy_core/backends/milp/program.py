"""A program in binary and continuous variables, as matrices that all the MILP solvers read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from tardy_core.arrays import Flags, Floats
from tardy_core.backends.choice import run_first
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline

SOLVERS = {
    "gurobi": "tardy_core.backends.milp.gurobi:run",
    "highs": "tardy_core.backends.milp.highs:run",
}

TOLERANCE = 1e-6
"""How far the solvers' floating-point bounds are distrusted, as a share of the bound."""


class Program(NamedTuple):
    """Minimise `cost @ x` where `lower <= matrix @ x <= upper`.

    A row is an equation, or has no lower limit.
    """

    cost: Floats
    matrix: csr_array
    lower: Floats
    upper: Floats
    continuous: int = 0
    """This many variables, the last, take any value from 0 up. The others are binary."""

    @property
    def binary(self) -> Flags:
        """Which variables are binary."""
        return np.arange(len(self.cost)) < len(self.cost) - self.continuous


class Solution(NamedTuple):
    """What a solver found."""

    chosen: Flags | None
    """The variables set to 1, or None if no solution was found."""
    bound: float
    """The solver's lower bound, true up to its tolerances."""
    finished: bool

    @property
    def whole_bound(self) -> float:
        """A bound that can be trusted, if every solution's cost is a whole number."""
        return float(np.ceil(self.bound - TOLERANCE * (abs(self.bound) + 1)))


def optimise(program: Program, deadline: Deadline, options: Options) -> tuple[str, Solution]:
    """The solver that ran, and its solution."""
    return run_first(SOLVERS, program, deadline, options)


def ones(values: ArrayLike) -> Flags:
    """Which of a solver's nearly whole values are 1."""
    return np.asarray(values, np.float64) > 0.5
