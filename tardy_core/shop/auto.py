"""The methods `auto` and `greedy`, for several machines or set-ups."""

from functools import partial
from time import perf_counter

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.errors import ClashError, UndecidedError
from tardy_core.model.instance import ANY, Instance
from tardy_core.model.options import Options, Progress
from tardy_core.model.result import Answer
from tardy_core.model.tuned import parameters_for
from tardy_core.runtime.budget import Deadline, ThreadDeadline, deadline_for
from tardy_core.runtime.interrupts import search_until_interrupted
from tardy_core.shop.bounds.pooled import pooled_bound
from tardy_core.shop.heuristics.construction import dispatched, followed, greedy_schedule
from tardy_core.shop.heuristics.parameters import Parameters
from tardy_core.shop.portfolio import Portfolio
from tardy_core.shop.problem import Problem, Schedule, empty_schedule, problem_of
from tardy_core.single.required import minimal_clash

_SECONDS_TO_FINISH_A_JOB = 2e-6

_MOST_INSERTED = 5000
"""Up to this many jobs, `auto` starts from greedy's schedule if that beats dispatching."""


def auto(instance: Instance, options: Options) -> Answer:
    """The exact solver."""
    began, deadline = perf_counter(), _deadline(instance, options)
    parameters = parameters_for(Parameters(), instance, options.model)
    portfolio = _started(instance, options, deadline)
    problem = portfolio.problem

    def standing() -> Progress:
        found = map(problem.tardy_weight, (portfolio.value, portfolio.bound))
        return Progress(perf_counter() - began, *found)

    if not portfolio.done:
        search = partial(portfolio.finish, parameters, options.seed, options.workers)
        search_until_interrupted(search, deadline, standing, options.progress)
    answer = _answer(problem, portfolio.best)
    return answer._replace(
        lower_bound=problem.tardy_weight(portfolio.bound), timed_out=not portfolio.done
    )


def greedy(instance: Instance, options: Options) -> Answer:
    """Insert jobs by weight per unit of duration, each where it adds the least time."""
    deadline, problem = _deadline(instance, options), problem_of(instance)
    schedule = greedy_schedule(problem, _required(instance, problem, deadline), deadline.budget())
    return _answer(problem, schedule)._replace(timed_out=deadline.passed())


def annealed(instance: Instance, options: Options, parameters: Parameters) -> int:
    """The late weight that `auto` reaches in so much processor time, with no work on a proof."""
    portfolio = _started(instance, options, ThreadDeadline(options.time_limit))
    portfolio.without_proofs()
    portfolio.finish(parameters, options.seed)
    return portfolio.problem.tardy_weight(portfolio.value)


def _started(instance: Instance, options: Options, deadline: Deadline) -> Portfolio:
    """A caller's schedule that has all the required jobs spares the search for one."""
    problem, given = problem_of(instance), empty_schedule(len(instance))
    if options.initial is not None:
        machine = options.initial_machine
        machine = np.full(len(instance), ANY) if machine is None else machine
        given = followed(problem, options.initial - problem.origin, machine)
    placed = problem.required.any() and given.has_required(problem)
    kept = given if placed else _required(instance, problem, deadline)
    portfolio = _portfolio(problem, kept, deadline)
    portfolio.offer(given, ties=options.initial is not None)
    return portfolio


def _deadline(instance: Instance, options: Options) -> Deadline:
    return deadline_for(options.time_limit, _SECONDS_TO_FINISH_A_JOB * len(instance))


def _portfolio(problem: Problem, kept: Schedule, deadline: Deadline) -> Portfolio:
    """The search from the best first schedule; `kept` runs all the required jobs."""
    pooled = pooled_bound(problem, deadline.budget())
    portfolio = Portfolio(problem, kept, pooled, deadline)
    portfolio.offer(dispatched(problem, (pooled.share > 0.5) | problem.required))
    if len(problem.weight) <= _MOST_INSERTED or portfolio.best is kept:
        portfolio.offer(greedy_schedule(problem, kept, deadline.budget()))
    return portfolio


def _answer(problem: Problem, schedule: Schedule) -> Answer:
    window = np.append(problem.windows["source"], -1)[schedule.window]
    return Answer(schedule.start + problem.origin, window, machine=schedule.machine)


def _required(instance: Instance, problem: Problem, deadline: Deadline) -> Schedule:
    """A schedule of the required jobs, or a `ClashError` that names a minimal set of them."""
    if not problem.required.any():
        return empty_schedule(len(instance))
    if len(impossible := np.flatnonzero(problem.required & (np.diff(problem.first) == 0))):
        raise ClashError(impossible[:1])
    jobs = np.flatnonzero(instance.required)
    try:
        found = _all_on_time(instance, jobs, deadline)
    except ClashError:
        test = partial(_all_on_time, instance, deadline=deadline)
        raise ClashError(minimal_clash(jobs, test, deadline)) from None
    return followed(problem, np.where(found.window < 0, -1, found.start), found.machine)


def _all_on_time(instance: Instance, jobs: Ints, deadline: Deadline) -> Schedule:
    """Solve with a weight of 1 for these jobs, and none for the others."""
    weight = np.isin(np.arange(len(instance)), jobs)
    problem = problem_of(instance.replace(weight=weight, required=None))
    portfolio = _portfolio(problem, empty_schedule(len(instance)), deadline)
    portfolio.finish(Parameters(), least=(total := int(problem.weight.sum())))
    if portfolio.value == total:
        return portfolio.best
    raise ClashError(jobs) if portfolio.bound < total else UndecidedError()
