"""Solves the constraint model with IBM's CP Optimizer, through docplex."""

import os
import shutil
import sysconfig
from math import floor

from docplex.cp import modeler
from docplex.cp.expression import CpoIntervalVar, interval_var
from docplex.cp.model import CpoModel
from docplex.cp.solver.solver import CpoSolverException

from tardy_core.backends.choice import RefusedError
from tardy_core.backends.cp.model import IntervalModel, Placement
from tardy_core.errors import TardyError
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline

MAX_TOTAL_WEIGHT = 2**30
"""With weights past 32 bits, version 22.2 calls wrong answers optimal."""


def run(model: IntervalModel, deadline: Deadline, options: Options) -> Placement:
    """Solve the model."""
    if sum(job.weight for job in model.jobs if not job.required) > MAX_TOTAL_WEIGHT:
        raise RefusedError("it is not exact where the weights add up to more than 2^30; use cpsat")
    program = _program()
    cpo, intervals = _translate(model)
    try:
        found = cpo.solve(
            execfile=program,
            log_output=None,
            LogVerbosity="Quiet",
            WarningLevel=0,
            TimeLimit=deadline.left(),
            Workers=options.workers,
            RandomSeed=options.seed,
            OptimalityTolerance=0,
            RelativeOptimalityTolerance=0,
        )
    except CpoSolverException as error:
        if "size limit" in str(error).lower():
            raise RefusedError(
                f"its licence does not cover {len(intervals)} intervals; use cpsat"
            ) from error
        raise TardyError(f"CP Optimizer failed: {error}") from error
    finished = found.get_search_status() == "SearchCompleted"
    if not found.is_solution():
        return Placement(None, 0, finished)
    placed = enumerate(map(found.get_var_solution, intervals))
    start = {row: each.get_start() for row, each in placed if each.is_present()}
    return Placement(start, floor(found.get_objective_bound() or 0), finished)


def _program() -> str:
    """A full edition on the PATH comes before the wheel's, which docplex alone would not find."""
    folders = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    if program := shutil.which("cpoptimizer", path=folders):
        return program
    raise RefusedError("the program cpoptimizer is not installed")


def _translate(model: IntervalModel) -> tuple[CpoModel, list[CpoIntervalVar]]:
    cpo = CpoModel(name="tardy")
    intervals = [
        interval_var(start=(release, due - duration), size=duration, optional=True)
        for release, duration, due in model.intervals
    ]
    cpo.add(intervals)
    if machine := [each for each, row in zip(intervals, model.intervals, strict=True) if row[1]]:
        cpo.add(modeler.no_overlap(machine))
    losses = []
    for job in model.jobs:
        taken = modeler.sum([modeler.presence_of(intervals[row]) for row in job.intervals])
        cpo.add(taken == 1 if job.required else taken <= 1)
        if not job.required:
            losses.append(job.weight * (1 - taken))
    if losses:
        cpo.minimize(modeler.sum(losses))
    return cpo, intervals
