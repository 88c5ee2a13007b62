"""The method `cp`: the whole problem as one constraint model with optional intervals."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.backends.answers import answer_from, possible, required_only
from tardy_core.backends.choice import run_first
from tardy_core.backends.cp.model import SOLVERS, place
from tardy_core.backends.cp.shop import answer_of, formulate
from tardy_core.errors import ClashError, UndecidedError
from tardy_core.model.instance import Instance, Windows
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.single.required import minimal_clash


def cp(instance: Instance, options: Options) -> Answer:
    """Give each window an optional interval, and lose the least weight."""
    deadline = Deadline(options.time_limit)
    fallback = required_only(instance, deadline.left())
    rows = np.flatnonzero(possible(instance.windows))
    windows = Windows(*(column[rows] for column in instance.windows))
    backend, placement = place(windows, instance.weight, instance.required, deadline, options)
    if placement.start is None:
        return fallback._replace(backend=backend, timed_out=True)
    taken, start = np.array(list(placement.start.items()), np.int64).reshape(-1, 2).T
    # A job with no possible window is not in the model, and is tardy in any case.
    bound = placement.lower_bound + int(np.delete(instance.weight, windows.job).sum())
    answer = answer_from(instance, rows[taken], start)
    return answer._replace(backend=backend, lower_bound=bound, timed_out=not placement.finished)


def cp_shop(instance: Instance, options: Options, fall_back: bool = True) -> Answer:
    """The same for a shop. The model also decides if required jobs clash.

    If it finds nothing in time, Tardy's solver places the required jobs, unless not to `fall_back`.
    """
    deadline = Deadline(options.time_limit)

    def all_on_time(jobs: Ints) -> None:
        required = np.isin(np.arange(len(instance)), jobs)
        weightless = instance.replace(weight=np.zeros_like(instance.weight), required=required)
        if _solved(weightless, deadline, options)[1] is None:
            raise UndecidedError

    try:
        backend, answer = _solved(instance, deadline, options)
    except ClashError as clash:
        raise ClashError(minimal_clash(np.array(clash.jobs), all_on_time, deadline)) from None
    if answer is None:
        if not fall_back:
            raise UndecidedError
        answer = required_only(instance, deadline.left())._replace(lower_bound=0, timed_out=True)
    return answer._replace(backend=backend)


def better_than(
    instance: Instance, objective: int, with_cuts: bool, deadline: Deadline, options: Options
) -> tuple[Answer | None, int]:
    """An answer of less tardy weight than `objective`, if one is found; and a proven bound."""
    try:
        answer = _solved(instance, deadline, options, objective - 1, with_cuts)[1]
    except ClashError:
        return None, objective
    return answer, min(answer.lower_bound or 0, objective) if answer else 0


def _solved(
    instance: Instance,
    deadline: Deadline,
    options: Options,
    most: int | None = None,
    with_cuts: bool = False,
) -> tuple[str, Answer | None]:
    """The solver that ran, and its answer if it found one in time; or a `ClashError`."""
    shop, required = formulate(instance), np.flatnonzero(instance.required)
    modelled = instance.windows.job[shop.rows]
    if len(impossible := np.setdiff1d(required, modelled)):
        raise ClashError(impossible[:1])
    lost = int(np.delete(instance.weight, modelled).sum())
    model = shop.model._replace(most=None if most is None else most - lost, with_cuts=with_cuts)
    backend, placement = run_first(SOLVERS, model, deadline, options)
    if placement.start is None:
        if placement.finished:
            raise ClashError(required)
        return backend, None
    bound = placement.lower_bound + lost
    answer = answer_of(instance, shop, placement.start)
    return backend, answer._replace(lower_bound=bound, timed_out=not placement.finished)
