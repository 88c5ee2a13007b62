"""`flowshop.solve`: run a method, and time the order that it finds."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Ints, integers
from tardy_core.errors import InputError
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.model import Answer, Result, checked
from tardy_core.flowshop.schedule import ends
from tardy_core.flowshop.warmup import warm_up
from tardy_core.methods import FLOWSHOP_METHODS, look_up
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Options, Progress


def solve(
    times: ArrayLike,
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
    """Order the jobs for as short a makespan as the method finds in the time.

    Ctrl-C returns the best order so far, except from `milp`.

    Args:
        times: The durations, as whole numbers `times[job][machine]`, with machines in line order.
        method: `auto`, which is the exact solver, or `neh`, `bayesian` or `milp`.
        time_limit: Seconds. Compiling and loading the kernels are not counted.
        seed: A proven order repeats for the same seed, time limit and number of threads.
        threads: By default one a core.
        backend: For `milp`, `cplex` or `highs`; by default the first that takes the shop.
        model: For `bayesian`, a file that `Model.save` wrote; by default it tunes on this shop.
        initial: A result, or an order of the jobs counted from 0. `auto` does no worse.
        progress: `auto` and `bayesian` call it twice a second.

    Raises:
        InputError: `times` is not a table of durations, or an option is wrong.
    """
    table = checked(times)
    folder = None if model is None else Path(model)
    first = None if initial is None else _order(initial, len(table))
    options = Options(time_limit, seed, threads, backend, folder, first, progress)
    run = look_up(FLOWSHOP_METHODS, method, options).load()
    warm_up(table, method)
    began = perf_counter()
    answer = run(table, options) if table.any() else Answer(np.arange(len(table)))
    order = np.array(answer.order, np.int64)
    end = ends(table, order)
    return Result(
        objective=int(end.max(initial=0)),
        lower_bound=simple_bound(table) if answer.lower_bound is None else answer.lower_bound,
        order=order,
        start=end - table,
        seconds=perf_counter() - began,
        backend=answer.backend,
        timed_out=answer.timed_out,
    )


def _order(initial: Result | ArrayLike, jobs: int) -> Ints:
    order = integers(initial.order if isinstance(initial, Result) else initial, "initial")
    if order.ndim != 1 or not np.array_equal(np.sort(order), np.arange(jobs)):
        raise InputError(f"initial must name each job from 0 to {jobs - 1} once")
    return order
