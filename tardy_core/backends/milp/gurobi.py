"""Solves an integer program with Gurobi."""

import gurobipy
import numpy as np
from gurobipy import GRB

from tardy_core.backends.choice import RefusedError
from tardy_core.backends.milp.program import Program, Solution, ones
from tardy_core.errors import TardyError
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import interruptible

_REFUSALS = (
    GRB.Error.NO_LICENSE,
    GRB.Error.SIZE_LIMIT_EXCEEDED,
    GRB.Error.NETWORK,
    GRB.Error.JOB_REJECTED,
    GRB.Error.CLOUD,
    GRB.Error.CSWORKER,
)
"""The licence does not cover the model, or the server that the licence names does not serve."""


def run(program: Program, deadline: Deadline, options: Options) -> Solution:
    """Solve the program."""
    try:
        with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.Model(env=env) as model:
            return _solve(model, program, deadline, options)
    except gurobipy.GurobiError as error:
        if error.errno in _REFUSALS:
            raise RefusedError(error.message) from error
        raise TardyError(f"Gurobi failed: {error.message}") from error


def _solve(
    model: gurobipy.Model, program: Program, deadline: Deadline, options: Options
) -> Solution:
    kinds = np.where(program.binary, GRB.BINARY, GRB.CONTINUOUS)
    x = model.addMVar(len(program.cost), vtype=kinds, obj=program.cost)
    sense = np.where(program.lower == program.upper, GRB.EQUAL, GRB.LESS_EQUAL)
    model.addMConstr(program.matrix, x, sense, program.upper)
    model.Params.MIPGap = 0
    model.Params.Seed = options.seed % GRB.MAXINT
    model.Params.Threads = options.workers
    model.Params.TimeLimit = deadline.left()
    model.optimizeAsync()  # Off the main thread, `optimize` raises errors with no message.
    interruptible(model.sync, model.terminate)
    if not model.SolCount:
        return Solution(None, -np.inf, model.Status == GRB.INFEASIBLE)
    return Solution(ones(x.X), model.ObjBound, model.Status == GRB.OPTIMAL)
