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
from tardy_core.batch import Batch
from tardy_core.instance import Instance
from tardy_core.methods import choose
from tardy_core.options import DEFAULT_TIME_LIMIT, Options, Progress
from tardy_core.result import Answer, Result, Results
from tardy_core.search.batches import BATCHED, Columns, attempt
from tardy_core.search.loading import load
from tardy_core.search.meter import Deadline, nanoseconds
from tardy_core.search.methods import auto
from tardy_core.search.opening import Opening
from tardy_core.search.preemptive import preemptive_bound
from tardy_core.search.problem import prepare, tardy_weight
from tardy_core.search.schedules import completed

_JOBS_IN_A_TASK = 20_000
_LEAST_TIME_LIMIT = 1e-9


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
    """Schedule every job, with as little tardy weight as the method finds in `time_limit` seconds.

    `backend` names one of the method's solvers, and `model` a learned method's folder. `auto` does
    no worse than the `initial` starts, calls `progress` twice a second, and on Ctrl-C returns its
    best so far. Raises `ClashError` if the required jobs cannot all be on time, and
    `UndecidedError` if the time ends before that is known.
    """
    if isinstance(initial, Result):
        initial = initial.start
    starts = None if initial is None else integers(initial, "initial")
    folder = None if model is None else Path(model)
    return _solve(
        instance, method, Options(time_limit, seed, threads, backend, folder, starts, progress)
    )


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
    """Solve each instance as `solve` would, each on one thread and with its own `time_limit`."""
    options = Options(time_limit, seed, threads, backend, None if model is None else Path(model))
    listed = instances if isinstance(instances, Sequence) else list(instances)
    single = replace(options, threads=1)
    choose(method, Instance([], [], []), single)
    load()
    pool = ThreadPoolExecutor(options.workers)
    try:
        if method in BATCHED and Batch.can_hold(listed):
            return _solve_batch(Batch.of(listed), method, single, pool)
        return Results.of(list(pool.map(lambda each: _solve(each, method, single), listed)))
    finally:
        pool.shutdown(cancel_futures=True)


def complete(instance: Instance, answer: Answer, began: float) -> Result:
    """Place the jobs that a method left out, and value the schedule."""
    windows, bound = instance.windows, answer.lower_bound
    start, used = np.array(answer.start, np.int64), np.array(answer.window, np.int64)
    tardy, objective = completed(windows, instance.weight, start, used)
    if bound is None:
        problem = prepare(windows, instance.weight, instance.required)
        bound = tardy_weight(problem, preemptive_bound(problem, Deadline(inf).meter()))
    seconds = perf_counter() - began
    return Result(objective, bound, seconds, answer.backend, answer.timed_out, start, tardy, used)


def _solve(instance: Instance, method: str, options: Options) -> Result:
    run = choose(method, instance, options).load()
    load()
    began = perf_counter()
    return complete(instance, run(instance, options), began)


def _solve_batch(batch: Batch, method: str, options: Options, pool: ThreadPoolExecutor) -> Results:
    """Attempt runs of instances in one kernel call each, and solve singly what that leaves."""
    count, jobs = len(batch), len(batch.due)
    results = Results.empty(batch.offsets)
    given = (batch.offsets, batch.release, batch.duration, batch.due, batch.weight)
    found = (results.objective, results.lower_bound, results.start, results.tardy, results.window)
    columns = Columns(*given, *found, results.seconds, results.timed_out, np.zeros(count, np.bool_))

    def run(bounds: tuple[int, int]) -> list[tuple[int, Opening]]:
        return attempt(columns, *bounds, BATCHED.index(method), nanoseconds(options.time_limit))

    def finish(index: int) -> None:
        if opened := openings.pop(index, None):
            results.put(index, _go_on(batch[index], opened, results.seconds[index], options))
        else:
            results.put(index, _solve(batch[index], method, options))

    step = min(_JOBS_IN_A_TASK, jobs // 64 + 200)
    cuts = np.searchsorted(batch.offsets[:-1], np.arange(0, jobs + 1, step)).tolist()
    openings = dict(chain.from_iterable(pool.map(run, pairwise([*cuts, count]))))
    list(pool.map(finish, np.flatnonzero(~columns.settled).tolist()))
    return results


def _go_on(instance: Instance, opened: Opening, spent: float, options: Options) -> Result:
    """The seconds `spent` on the opening count against the time limit, and in the result."""
    began = perf_counter() - spent
    left = replace(options, time_limit=max(options.time_limit - spent, _LEAST_TIME_LIMIT))
    return complete(instance, auto(instance, left, opened), began)
