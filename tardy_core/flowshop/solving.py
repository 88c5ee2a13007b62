"""`flowshop.solve`: run a method, and time the order that it finds."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Ints, integers
from tardy_core.errors import InputError
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.model import Answer, Dues, Line, Result, checked_line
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
    release: ArrayLike | None = None,
    due: Dues | None = None,
    weight: ArrayLike | None = None,
    backend: str | None = None,
    model: Path | str | None = None,
    initial: Result | ArrayLike | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Order the jobs for as short a makespan as the method finds in the time.

    With due dates, the weight of the late jobs counts first, and the makespan second.
    Ctrl-C returns the best order so far, except from `milp`.

    Args:
        times: The durations, as whole numbers `times[job][machine]`, with machines in line order.
        method: `auto`, which is the exact solver, or `neh`, `bayesian` or `milp`.
        time_limit: Seconds. Compiling and loading the kernels are not counted.
        seed: A proven order repeats for the same seed, time limit and number of threads.
        threads: By default one a core.
        release: When each job can start; by default at 0. Only `auto` takes releases.
        due: When each job should have left the line, or None if it has no due date. Only `auto`
            takes due dates.
        weight: What each job counts if it is late; by default 1.
        backend: For `milp`, `cplex` or `highs`; by default the first that takes the shop.
        model: For `bayesian`, a file that `Model.save` wrote; by default it tunes on this shop.
        initial: A result, or an order of the jobs counted from 0. `auto` does no worse.
        progress: `auto` and `bayesian` call it twice a second, with the objective and its bound.

    Raises:
        InputError: `times` is not a table of durations, or an option is wrong.
    """
    line = checked_line(times, release, due, weight)
    folder = None if model is None else Path(model)
    first = None if initial is None else _order(initial, len(line.times))
    options = Options(time_limit, seed, threads, backend, folder, first, progress)
    run = look_up(FLOWSHOP_METHODS, method, options).load()
    if method != "auto" and not line.is_plain:
        unknown = "due dates" if line.has_due_dates else "releases"
        raise InputError(f"{method} cannot take {unknown}; use the method auto")
    if not line.times.any():
        warm_up(line.times, method)
        return _result(line, _without_work(line), perf_counter())
    if not line.is_plain:
        return _with_dates(line, options)
    warm_up(line.times, method)
    began = perf_counter()
    return _result(line, run(line.times, options), began)


def _with_dates(line: Line, options: Options) -> Result:
    """Its solver takes 80 ms to import, which a plain flow shop is spared."""
    from tardy_core.flowshop.due_dates import auto, warmup

    warmup.warm_up(line)
    began = perf_counter()
    return _result(line, auto.auto_with_dates(line, options), began)


def _without_work(line: Line) -> Answer:
    """In the order of their releases, jobs that take no time all end as soon as they can."""
    return Answer(
        np.argsort(line.release, kind="stable"),
        lower_bound=int(line.release.max(initial=0)),
        late_weight_bound=int(line.weight[line.release > line.due].sum()),
    )


def _result(line: Line, answer: Answer, began: float) -> Result:
    order = np.array(answer.order, np.int64)
    end = ends(line.times, order, line.release)
    done = end[:, -1] if end.size else line.release
    tardy, makespan = done > line.due, int(done.max(initial=0))
    bound = simple_bound(line.times) if answer.lower_bound is None else answer.lower_bound
    return Result(
        objective=int(line.weight[tardy].sum()) if line.has_due_dates else makespan,
        lower_bound=answer.late_weight_bound if line.has_due_dates else bound,
        order=order,
        start=end - line.times,
        tardy=tardy,
        makespan=makespan,
        makespan_bound=bound,
        seconds=perf_counter() - began,
        backend=answer.backend,
        timed_out=answer.timed_out,
    )


def _order(initial: Result | ArrayLike, jobs: int) -> Ints:
    order = integers(initial.order if isinstance(initial, Result) else initial, "initial")
    if order.ndim != 1 or not np.array_equal(np.sort(order), np.arange(jobs)):
        raise InputError(f"initial must name each job from 0 to {jobs - 1} once")
    return order
