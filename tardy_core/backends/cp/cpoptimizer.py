"""Solves the constraint model with IBM's CP Optimizer, through docplex."""

import os
import shutil
import sysconfig
from itertools import product
from math import floor

from docplex.cp import modeler
from docplex.cp.expression import CpoExpr, CpoIntervalVar, interval_var, sequence_var
from docplex.cp.model import CpoModel
from docplex.cp.solver.solver import CpoSolverException

from tardy_core.backends.choice import RefusedError
from tardy_core.backends.cp.model import Interval, IntervalModel, Placement, Resource
from tardy_core.errors import TardyError
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline

MAX_TOTAL_WEIGHT = 2**30
"""With weights past 32 bits, version 22.2 calls wrong answers optimal."""
MAX_SETUP = 2**30
"""Its transition matrices hold 32 bits."""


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
        interval_var(start=(release, latest_end - duration), size=duration, optional=True)
        for release, duration, _, latest_end, _ in model.intervals
    ]
    cpo.add(intervals)
    for resource in model.resources:
        if resource.intervals:
            _add_resource(cpo, resource, [intervals[row] for row in resource.intervals])
    losses = []
    for job in model.jobs:
        own = [(intervals[row], model.intervals[row]) for row in job.intervals]
        taken = on_time = modeler.sum([modeler.presence_of(each) for each, _ in own])
        cpo.add(taken == 1 if job.required else taken <= 1)
        if any(times.latest_end > times.due for _, times in own):
            on_time = modeler.sum([modeler.end_of(each, t.due + 1) <= t.due for each, t in own])
        for index in job.predecessors:
            rows = model.jobs[index].intervals if index >= 0 else []
            cpo.add(taken <= modeler.sum([modeler.presence_of(intervals[row]) for row in rows]))
            for row, (each, times) in product(rows, own):
                cpo.add(_precedence(intervals[row], model.intervals[row], each, times))
        if not job.required:
            losses.append(job.weight * (1 - on_time))
    if losses:
        cpo.minimize(modeler.sum(losses))
    if model.most is not None:
        cpo.add(modeler.sum(losses) <= model.most)
    return cpo, intervals


def _precedence(
    first: CpoIntervalVar, own: Interval, then: CpoIntervalVar, other: Interval
) -> CpoExpr:
    if not (own.pauses or other.pauses):
        return modeler.end_before_start(first, then)
    end, start = modeler.end_of(first), modeler.start_of(then)
    ended = end + modeler.sum([length * (end > time) for time, length in own.pauses])
    begun = start + modeler.sum([length * (start >= time) for time, length in other.pauses])
    return modeler.if_then(modeler.presence_of(first) & modeler.presence_of(then), ended <= begun)


def _add_resource(cpo: CpoModel, resource: Resource, work: list[CpoIntervalVar]) -> None:
    stops = [interval_var(start=start, size=end - start) for start, end in resource.downtime]
    if resource.capacity > 1:
        held = [modeler.pulse(each, 1) for each in work]
        held += [modeler.pulse(each, resource.capacity) for each in stops]
        cpo.add(modeler.sum(held) <= resource.capacity)
        return
    pauses = [] if resource.setups is None else _add_sequence(cpo, resource, resource.setups, work)
    cpo.add(modeler.no_overlap(work + pauses + stops))


def _add_sequence(
    cpo: CpoModel, resource: Resource, setups: list[list[int]], work: list[CpoIntervalVar]
) -> list[CpoIntervalVar]:
    """A sequence that begins with the initial state, with set-ups between direct neighbours only.

    Where there is downtime to keep clear of, the set-ups are intervals too, which are returned.
    """
    if max(max(row) for row in setups) > MAX_SETUP:
        raise RefusedError("it cannot state set-up times above 2^30; use cpsat")
    home = interval_var(start=resource.free, size=0)
    sequence = sequence_var([*work, home], types=list(range(len(setups))))
    cpo.add(modeler.first(sequence, home))
    cpo.add(modeler.no_overlap(sequence, [[*row, 0] for row in setups], True))
    if not resource.downtime:
        return []
    pauses = [interval_var(optional=True) for _ in work]
    for each, pause, column in zip(work, pauses, zip(*setups, strict=True), strict=True):
        before = modeler.type_of_prev(sequence, each, len(column), len(column))
        cpo.add(modeler.presence_of(pause) == modeler.presence_of(each))
        cpo.add(modeler.length_of(pause, 0) == modeler.element([*column, 0], before))
        cpo.add(modeler.start_of(pause, 0) >= modeler.end_of_prev(sequence, each, 0, 0))
        cpo.add(modeler.end_before_start(pause, each))
    return pauses
