"""Solves the constraint model with OR-Tools' CP-SAT."""

from collections import Counter
from typing import NamedTuple

from ortools.sat.python import cp_model

from tardy_core.backends.cp.model import Interval, IntervalModel, Job, Placement, Resource
from tardy_core.errors import TardyError
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import interruptible

PORTFOLIO = 8
"""With fewer workers CP-SAT drops the searches that prove bounds, so it wants 8 on any machine."""


class Task(NamedTuple):
    """An interval's variables."""

    times: Interval
    start: cp_model.IntVar
    taken: cp_model.IntVar
    on_time: cp_model.IntVar


class Step(NamedTuple):
    """A job's `tasks`; and under precedences whether one is `taken`, and its moments."""

    tasks: list[Task]
    taken: cp_model.IntVar
    start: cp_model.LinearExprT
    end: cp_model.LinearExprT


def run(model: IntervalModel, deadline: Deadline, options: Options) -> Placement:
    """Solve the model."""
    sat, tasks = _translate(model)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = min(deadline.left(), options.time_limit)
    solver.parameters.num_workers = options.threads or max(options.workers, PORTFOLIO)
    solver.parameters.random_seed = options.seed
    solver.parameters.catch_sigint_signal = False
    solver.parameters.linearization_level += model.with_cuts
    status = interruptible(lambda: solver.solve(sat), solver.stop_search, deadline)
    if status == cp_model.MODEL_INVALID:
        raise TardyError(f"CP-SAT rejected the model: {sat.validate()}")
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Placement(None, 0, status == cp_model.INFEASIBLE)
    taken = (row for row, task in enumerate(tasks) if solver.value(task.taken))
    start = {row: solver.value(tasks[row].start) for row in taken}
    # An integer, whereas `best_objective_bound` can be a hair above the optimum.
    bound = max(solver.response_proto.inner_objective_lower_bound, 0)
    return Placement(start, bound, status == cp_model.OPTIMAL)


def _translate(model: IntervalModel) -> tuple[cp_model.CpModel, list[Task]]:
    sat, linked = cp_model.CpModel(), {each for job in model.jobs for each in job.predecessors}
    steps = [
        _step(sat, job, [model.intervals[row] for row in job.intervals], index in linked)
        for index, job in enumerate(model.jobs)
    ]
    found = {
        row: task
        for job, step in zip(model.jobs, steps, strict=True)
        for row, task in zip(job.intervals, step.tasks, strict=True)
    }
    tasks = [found[row] for row in range(len(found))]
    for resource in model.resources:
        _add_resource(sat, resource, [tasks[row] for row in resource.intervals])
    losses, followers = [], Counter(each for job in model.jobs for each in job.predecessors)
    for job, step in zip(model.jobs, steps, strict=True):
        choices = [task.on_time for task in step.tasks]
        if not job.required:
            choices.append(sat.new_bool_var(""))
            losses.append(job.weight * choices[-1])
        sat.add_exactly_one(choices)
        for index in job.predecessors:
            if index < 0:
                sat.add_bool_or([~step.taken])
                continue
            before = model.jobs[index]
            sat.add_implication(step.taken, steps[index].taken)
            sat.add(step.start >= steps[index].end).only_enforce_if(step.taken)
            plain = not any(resource.setups for resource in model.resources)
            if plain and followers[index] == 1 and not (before.weight or before.required):
                sat.add_implication(steps[index].taken, step.taken)  # It serves nothing else.
    if losses:
        sat.minimize(cp_model.LinearExpr.sum(losses))
    if model.most is not None:
        sat.add(cp_model.LinearExpr.sum(losses) <= model.most)
    return sat, tasks


def _step(sat: cp_model.CpModel, job: Job, intervals: list[Interval], is_predecessor: bool) -> Step:
    """A job's variables. Under precedences its intervals share a start, if their clocks agree."""
    linked = is_predecessor or bool(job.predecessors)
    first = min(times.release for times in intervals)
    last = max(times.latest_end + sum(length for _, length in times.pauses) for times in intervals)
    shortest, rests = (
        min(times.duration for times in intervals),
        any(each.pauses for each in intervals),
    )
    start = sat.new_int_var(first, last - shortest, "") if linked else None
    tasks = [_task(sat, times, None if rests else start) for times in intervals]
    if start is None:
        if any(task.taken is not task.on_time for task in tasks):
            sat.add_at_most_one(task.taken for task in tasks)
        return Step(tasks, tasks[0].taken, 0, 0)
    taken, end = sat.new_bool_var(""), sat.new_int_var(first + shortest, last, "")
    sat.add_exactly_one([~taken, *(task.taken for task in tasks)])
    sat.add(end >= start + shortest)
    for task in tasks:
        done = task.start + task.times.duration
        if rests:
            sat.add(start <= _moment(sat, task, task.start, 0)).only_enforce_if(task.taken)
        sat.add(end >= _moment(sat, task, done, 1)).only_enforce_if(task.taken)
    return Step(tasks, taken, start, end)


def _moment(
    sat: cp_model.CpModel, task: Task, time: cp_model.LinearExprT, gap: int
) -> cp_model.LinearExprT:
    """A time with the pauses added that lie at least `gap` before it."""
    moment = cp_model.LinearExpr.sum([time])
    for pause, length in task.times.pauses:
        if pause + gap <= task.times.release:
            moment += length
        elif pause + gap <= task.times.latest_end:
            passed = sat.new_bool_var("")
            sat.add(time >= pause + gap).only_enforce_if(passed)
            sat.add(time < pause + gap).only_enforce_if(~passed)
            moment += length * passed
    return moment


def _task(sat: cp_model.CpModel, times: Interval, start: cp_model.IntVar | None) -> Task:
    taken = on_time = sat.new_bool_var("")
    last = times.latest_end - times.duration
    if start is None:
        start = sat.new_int_var(times.release, last, "")
    else:
        sat.add_linear_constraint(start, times.release, last).only_enforce_if(taken)
    if times.latest_end > times.due:
        on_time = sat.new_bool_var("")
        sat.add_implication(on_time, taken)
        sat.add(start + times.duration <= times.due).only_enforce_if(on_time)
    return Task(times, start, taken, on_time)


def _add_resource(sat: cp_model.CpModel, resource: Resource, tasks: list[Task]) -> None:
    work = [
        sat.new_optional_fixed_size_interval_var(task.start, task.times.duration, task.taken, "")
        for task in tasks
    ]
    stops = [sat.new_fixed_size_interval_var(a, b - a, "") for a, b in resource.downtime]
    if resource.capacity > 1:
        demands = [1] * len(work) + [resource.capacity] * len(stops)
        sat.add_cumulative(work + stops, demands, resource.capacity)
        return
    if resource.setups is not None:
        work += _add_sequence(sat, resource, resource.setups, tasks)
    sat.add_no_overlap(work + stops)


def _add_sequence(
    sat: cp_model.CpModel, resource: Resource, setups: list[list[int]], tasks: list[Task]
) -> list[cp_model.IntervalVar]:
    """A circuit through the tasks taken, from the initial state and back.

    Where there is downtime to keep clear of, the set-ups are intervals too, which are returned.
    """
    home, pauses = len(tasks), []
    ends: list[cp_model.LinearExprT] = [task.start + task.times.duration for task in tasks]
    ends.append(resource.free)
    soonest = [*(task.times.release + task.times.duration for task in tasks), resource.free]
    arcs: list[cp_model.ArcT] = [(home, home, sat.new_bool_var(""))]
    for after, task in enumerate(tasks):
        arcs += [(after, after, ~task.taken), (after, home, sat.new_bool_var(""))]
        sat.add_implication(task.taken, ~arcs[0][2])
        latest = task.times.latest_end - task.times.duration
        if resource.downtime:
            start, size, end = (sat.new_int_var(0, latest, "") for _ in range(3))
            pauses.append(sat.new_optional_interval_var(start, size, end, task.taken, ""))
            sat.add(end <= task.start)
        for before, row in enumerate(setups):
            if before != after and soonest[before] + row[after] <= latest:
                follows = sat.new_bool_var("")
                arcs.append((before, after, follows))
                sat.add(task.start >= ends[before] + row[after]).only_enforce_if(follows)
                if resource.downtime:
                    sat.add(start >= ends[before]).only_enforce_if(follows)
                    sat.add(size == row[after]).only_enforce_if(follows)
    sat.add_circuit(arcs)
    return pauses
