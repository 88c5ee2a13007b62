"""Solves an integer program with HiGHS."""

import highspy
import numpy as np

from tardy_core.backends.milp.program import Program, Solution, ones
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import interruptible

_FINISHED = (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible)


def run(program: Program, deadline: Deadline, options: Options) -> Solution:
    """Solve the program."""
    if not len(program.cost):  # HiGHS gives an empty model no solution.
        return Solution(ones(program.cost), 0.0, True)
    solver = highspy.Highs()
    solver.silent()
    solver.passModel(_translate(program))
    solver.setOptionValue("mip_rel_gap", 0.0)
    solver.setOptionValue("random_seed", options.seed)
    solver.setOptionValue("threads", options.workers)
    solver.setOptionValue("time_limit", deadline.left())
    solver.HandleUserInterrupt = True
    interruptible(solver.run, solver.cancelSolve)
    finished = solver.getModelStatus() in _FINISHED
    info = solver.getInfo()
    if info.primal_solution_status != highspy.SolutionStatus.kSolutionStatusFeasible:
        return Solution(None, -np.inf, finished)
    return Solution(ones(solver.getSolution().col_value), info.mip_dual_bound, finished)


def _translate(program: Program) -> highspy.HighsLp:
    model = highspy.HighsLp()
    model.num_row_, model.num_col_ = program.matrix.shape
    model.col_cost_ = program.cost
    model.col_lower_ = np.zeros_like(program.cost)
    model.col_upper_ = np.where(program.binary, 1.0, np.inf)
    model.row_lower_, model.row_upper_ = program.lower, program.upper
    kinds = highspy.HighsVarType
    model.integrality_ = [kinds.kInteger if each else kinds.kContinuous for each in program.binary]
    model.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    model.a_matrix_.start_ = program.matrix.indptr
    model.a_matrix_.index_ = program.matrix.indices
    model.a_matrix_.value_ = program.matrix.data
    return model
