"""Solves an integer program with IBM's CPLEX, through docplex."""

from math import inf

from cplex import Cplex
from docplex.mp.advmodel import AdvModel
from docplex.mp.dvar import Var
from docplex.mp.progress import ProgressClock, ProgressData, ProgressListener
from docplex.mp.utils import DOcplexException

from tardy_core.backends.choice import RefusedError
from tardy_core.backends.milp.program import Program, Solution, ones
from tardy_core.errors import TardyError
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline

COMMUNITY_LIMIT = 1000
"""The most variables, and the most rows, that the Community Edition takes."""


def run(
    program: Program, deadline: Deadline, options: Options, iterations: float = inf
) -> Solution:
    """Solve the program, or stop at the first chance after so many simplex `iterations`."""
    if max(program.matrix.shape) > COMMUNITY_LIMIT and AdvModel.is_cplex_ce():
        rows, variables = program.matrix.shape
        raise RefusedError(
            f"its licence does not cover {variables:,} variables and {rows:,} rows; use highs"
        )
    try:
        with AdvModel(checker="off", ignore_names=True) as model:
            x, limit = _translate(model, program), _IterationLimit(iterations)
            if iterations < inf:
                model.add_progress_listener(limit)
            model.parameters.mip.tolerances.mipgap = 0
            model.parameters.randomseed = options.seed % 2_100_000_000
            model.parameters.threads = options.workers
            model.parameters.timelimit = deadline.left()
            found = model.solve()
            finished = _finished(model.get_cplex(), limit)
            if found is None:
                return Solution(None, -inf, finished)
            return Solution(ones(found.get_values(x)), model.solve_details.best_bound, finished)
    except DOcplexException as error:
        raise TardyError(f"CPLEX failed: {error}") from error


def _finished(solver: Cplex, limit: "_IterationLimit") -> bool:
    """CPLEX takes Ctrl-C for itself and only stops, so it is raised again here."""
    status, codes = solver.solution.get_status(), solver.solution.status
    if status in (codes.MIP_abort_feasible, codes.MIP_abort_infeasible) and not limit.spent:
        raise KeyboardInterrupt
    return status in (codes.MIP_optimal, codes.optimal_tolerance, codes.MIP_infeasible)


def _translate(model: AdvModel, program: Program) -> list[Var]:
    x: list[Var] = model.binary_var_list(int(program.binary.sum()))
    x += model.continuous_var_list(program.continuous)
    equation = program.lower == program.upper
    for sense, rows in (("eq", equation), ("le", ~equation)):
        matrix, limits = program.matrix[rows], program.upper[rows]
        model.add_constraints(model.matrix_constraints(matrix, x, limits, sense))
    model.minimize(model.scal_prod(x, program.cost))
    return x


class _IterationLimit(ProgressListener):
    """CPLEX's own limit on iterations holds for each relaxation, and not for the whole tree."""

    def __init__(self, iterations: float) -> None:
        super().__init__(ProgressClock.All)
        self._iterations, self.spent = iterations, False

    def notify_progress(self, progress: ProgressData) -> None:
        """Stop the search once the iterations are spent."""
        if progress.current_nb_iterations >= self._iterations:
            self.spent = True
            self.abort()
