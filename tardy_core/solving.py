"""`solve` and `solve_many`: run a method, and complete its answer."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from math import inf
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import integers
from tardy_core.errors import ScheduleError
from tardy_core.methods import METHODS, choose, look_up
from tardy_core.model.batch import Batch, features_of
from tardy_core.model.checker import check
from tardy_core.model.features import SHOP_FEATURES
from tardy_core.model.instance import Instance
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Options, Progress
from tardy_core.model.result import Answer, Result, Results
from tardy_core.runtime.budget import Deadline, nanoseconds
from tardy_core.single.auto import auto
from tardy_core.single.batches import BATCHED, Columns, attempt
from tardy_core.single.bounds.preemptive import preemptive_bound
from tardy_core.single.downtime import around_downtime
from tardy_core.single.initial_solution import InitialSolution
from tardy_core.single.problem import problem_of, tardy_weight
from tardy_core.single.schedules import completed
from tardy_core.single.warmup import warm_up

_TASKS, _LEAST_JOBS_IN_A_TASK, _MOST_JOBS_IN_A_TASK = 64, 200, 20_000
"""A batch is divided among threads in about this many tasks, of about so many jobs."""
_LEAST_TIME_LIMIT = 1e-9
"""What is left when the time is up, as a time limit must be above 0."""


def solve(
    instance: Instance,
    method: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    threads: int | None = None,
    *,
    backend: str | None = None,
    model: Path | str | None = None,
    initial: Result | ArrayLike | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Schedule every job, with as little tardy weight as the method finds in the time.

    Ctrl-C during the search of `auto` returns the best schedule so far.

    Args:
        instance: The jobs and the machines.
        method: A name in `METHODS`, or your own as `module:name`; `auto` is the exact solver.
        time_limit: Seconds. Compiling and loading the kernels are not counted.
        seed: On one machine without set-ups, it fixes the proven schedule.
        threads: By default one a core.
        backend: One of the method's solvers; by default the first that takes the instance.
        model: The folder of a model, for `auto` or a learned method; by default the shipped one.
            `auto` passes over one that was tuned on other shops, with a warning.
        initial: A result, or a start for each job. `auto` does no worse than a valid one, and
            takes an invalid one as a hint.
        progress: `auto` calls it twice a second.

    Raises:
        InputError: An option is wrong, or the method does not support a feature of the instance.
        ClashError: The required jobs cannot all be on time.
        UndecidedError: The time ended before that was known.
    """
    machine = None
    if isinstance(initial, Result):
        machine, initial = integers(initial.machine, "initial"), initial.start
    starts = None if initial is None else integers(initial, "initial")
    folder = None if model is None else Path(model)
    options = Options(time_limit, seed, threads, backend, folder, starts, progress, machine)
    return _solve(instance, method, options)


def solve_many(
    instances: Iterable[Instance],
    method: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    threads: int | None = None,
    *,
    backend: str | None = None,
    model: Path | str | None = None,
) -> Results:
    """Solve each instance as `solve` would, side by side and each on one thread.

    Args:
        instances: A `Batch` is the fastest form.
        method: A name in `METHODS`, or your own as `module:name`; `auto` is the exact solver.
        time_limit: Seconds for each instance. Compiling and loading the kernels are not counted.
        seed: On one machine without set-ups, it fixes the proven schedule.
        threads: By default one a core.
        backend: One of the method's solvers; by default the first that takes the instance.
        model: The folder of a model, for `auto` or a learned method; by default the shipped one.
            `auto` passes over one that was tuned on other shops, with a warning.
    """
    options = Options(time_limit, seed, threads, backend, None if model is None else Path(model))
    listed = instances if isinstance(instances, Sequence) else list(instances)
    single = replace(options, threads=1)
    look_up(METHODS, method, single)
    warm_up()
    pool = ThreadPoolExecutor(options.workers)
    try:
        if method in BATCHED and features_of(listed) <= Batch.supports:
            choose(method, Instance([], [], []), single)
            return _solve_batch(Batch.of(listed), method, single, pool)
        return Results.of(list(pool.map(lambda each: _solve(each, method, single), listed)))
    finally:
        pool.shutdown(cancel_futures=True)


def complete(instance: Instance, answer: Answer, began: float) -> Result:
    """Place the jobs that a method left out, and value the schedule.

    `began` is the `perf_counter()` from which the result's seconds count.
    """
    windows, bound = instance.windows, answer.lower_bound
    start, used = np.array(answer.start, np.int64), np.array(answer.window, np.int64)
    tardy, objective = completed(windows, instance.weight.copy(), start, used)
    if bound is None:
        problem = problem_of(instance, windows)
        bound = tardy_weight(problem, preemptive_bound(problem, Deadline(inf).budget()))
    seconds = perf_counter() - began
    return Result(
        objective,
        bound,
        seconds,
        answer.backend,
        answer.timed_out,
        start,
        tardy,
        used,
        np.zeros(len(used), np.int64),
        start + windows.duration[used],
    )


def _solve(instance: Instance, method: str, options: Options) -> Result:
    result = _solve_any(instance, method, options)
    if method not in METHODS:
        try:
            check(instance, result)
        except ScheduleError as error:
            raise ScheduleError(f"{method}'s schedule: {error}") from None
    return result


def _solve_any(instance: Instance, method: str, options: Options) -> Result:
    if len(instance.after):
        return _solve_job_shop(instance, method, options)
    if any(feature in SHOP_FEATURES for feature in instance.features):
        return _solve_shop(instance, method, options)
    run = choose(method, instance, options).load()
    warm_up()
    began = perf_counter()

    def solved(instance: Instance, options: Options) -> Result:
        return complete(instance, run(instance, options), began)

    return around_downtime(solved, instance, options)


def _solve_shop(instance: Instance, method: str, options: Options) -> Result:
    from tardy_core.shop import schedules, warmup  # One machine need not wait for this import.

    run = choose(method, instance, options).load(shop=True)
    warmup.warm_up()
    began = perf_counter()
    return schedules.complete(instance, run(instance, options), began)


def _solve_job_shop(instance: Instance, method: str, options: Options) -> Result:
    from tardy_core.arranging import instances, warmup

    run = choose(method, instance, options).load(shop=True, job_shop=True)
    warmup.warm_up()
    began, answer = perf_counter(), run(instance, options)
    return instances.complete(instance, answer, began + answer.loading)


def _solve_batch(batch: Batch, method: str, options: Options, pool: ThreadPoolExecutor) -> Results:
    """Attempt runs of instances in one kernel call each, and solve singly what that leaves."""
    count, jobs = len(batch), len(batch.due)
    results = Results.empty(batch.offsets)
    given = (batch.offsets, batch.release, batch.duration, batch.due, batch.weight)
    found = (results.objective, results.lower_bound, results.start, results.tardy, results.window)
    columns = Columns(*given, *found, results.seconds, results.timed_out, np.zeros(count, np.bool_))

    def run(bounds: tuple[int, int]) -> list[tuple[int, InitialSolution]]:
        return attempt(columns, *bounds, BATCHED.index(method), nanoseconds(options.time_limit))

    def finish(index: int) -> None:
        if start := unproven.pop(index, None):
            results.put(index, _resume(batch[index], start, results.seconds[index], options))
        else:
            results.put(index, _solve(batch[index], method, options))

    step = min(jobs // _TASKS + _LEAST_JOBS_IN_A_TASK, _MOST_JOBS_IN_A_TASK)
    cuts = np.searchsorted(batch.offsets[:-1], np.arange(0, jobs + 1, step)).tolist()
    unproven = dict(chain.from_iterable(pool.map(run, pairwise([*cuts, count]))))
    list(pool.map(finish, np.flatnonzero(~columns.settled).tolist()))
    np.add(results.start, batch.duration, results.end)
    return results


def _resume(instance: Instance, start: InitialSolution, spent: float, options: Options) -> Result:
    """The seconds `spent` on `start` count against the time limit, and in the result."""
    began = perf_counter() - spent
    left = replace(options, time_limit=max(options.time_limit - spent, _LEAST_TIME_LIMIT))
    return complete(instance, auto(instance, left, start), began)
