"""`solve` and `solve_many`: run a method, and complete its answer."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.instance import Instance
from tardy_core.methods import choose
from tardy_core.options import DEFAULT_TIME_LIMIT, Options, Progress
from tardy_core.result import Answer, Result, Results
from tardy_core.search.gaps import fill_gaps
from tardy_core.search.methods import preemptive_bound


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
    """Schedule every job, with as little tardy weight as the method finds in `time_limit` seconds."""
    options = Options(
        time_limit, seed, threads, backend, Path(model) if model else None, None, progress
    )
    run = choose(method, instance, options).load()
    began = perf_counter()
    return complete(instance, run(instance, options), began)


def complete(instance: Instance, answer: Answer, began: float) -> Result:
    """Place the jobs that a method left out, and value the schedule."""
    windows = instance.windows
    start, used = np.array(answer.start, np.int64), np.array(answer.window, np.int64)
    fill_gaps(windows, start, used)
    tardy = start + windows.duration[used] > windows.due[used]
    bound = preemptive_bound(instance) if answer.lower_bound is None else answer.lower_bound
    objective, seconds = int(instance.weight @ tardy), perf_counter() - began
    return Result(objective, bound, start, tardy, used, seconds, answer.backend, answer.timed_out)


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
    """Solve each instance on one thread, with `time_limit` for each, using all cores."""

    def one(instance: Instance) -> Result:
        return solve(instance, method, time_limit, seed, 1, backend=backend, model=model)

    with ThreadPoolExecutor(Options(time_limit, seed, threads).workers) as pool:
        return Results.of(list(pool.map(one, instances)))
