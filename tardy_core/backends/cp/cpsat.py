"""Solves the constraint model with OR-Tools' CP-SAT."""

from math import ceil

from ortools.sat.python import cp_model

from tardy_core.backends.cp.model import IntervalModel, Placement
from tardy_core.errors import TardyError
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import interruptible

PORTFOLIO = 8
"""With fewer workers CP-SAT drops the searches that prove bounds, so it wants 8 on any machine."""


def run(model: IntervalModel, deadline: Deadline, options: Options) -> Placement:
    """Solve the model."""
    sat, starts, taken = _translate(model)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = deadline.left()
    solver.parameters.num_workers = options.threads or max(options.workers, PORTFOLIO)
    solver.parameters.random_seed = options.seed
    solver.parameters.catch_sigint_signal = False
    status = interruptible(lambda: solver.solve(sat), solver.stop_search)
    if status == cp_model.MODEL_INVALID:
        raise TardyError(f"CP-SAT rejected the model: {sat.validate()}")
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Placement(None, 0, status == cp_model.INFEASIBLE)
    start = {row: solver.value(starts[row]) for row, flag in enumerate(taken) if solver.value(flag)}
    return Placement(start, ceil(solver.best_objective_bound), status == cp_model.OPTIMAL)


def _translate(
    model: IntervalModel,
) -> tuple[cp_model.CpModel, list[cp_model.IntVar], list[cp_model.IntVar]]:
    sat = cp_model.CpModel()
    starts, taken, machine = [], [], []
    for release, duration, due in model.intervals:
        start, flag = sat.new_int_var(release, due - duration, ""), sat.new_bool_var("")
        starts.append(start)
        taken.append(flag)
        if duration:
            machine.append(sat.new_optional_fixed_size_interval_var(start, duration, flag, ""))
    sat.add_no_overlap(machine)
    losses = []
    for job in model.jobs:
        choices = [taken[row] for row in job.intervals]
        if not job.required:
            choices.append(sat.new_bool_var(""))
            losses.append(job.weight * choices[-1])
        sat.add_exactly_one(choices)
    if losses:
        sat.minimize(cp_model.LinearExpr.sum(losses))
    return sat, starts, taken
