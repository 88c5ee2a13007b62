"""The thesis's repair (section 4.5): drop doubtful deadlines until the rest can all be met."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.backends.answers import answer_from, possible, required_only
from tardy_core.backends.cp.model import place
from tardy_core.errors import UndecidedError
from tardy_core.model.instance import Instance, Windows
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.single.exact.feasibility import on_time_starts


class Attempt(NamedTuple):
    """One test of whether some jobs can all be on time."""

    backend: str
    answer: Answer | None
    decided: bool


def repair(
    instance: Instance, tardiness: Floats, count: int, deadline: Deadline, options: Options
) -> Answer:
    """Let the `count` jobs of most `tardiness` be tardy, and as many of the next as need be.

    Each test may use half of the time left; one that ends undecided counts as a failure.
    """
    fallback = required_only(instance, deadline.left())
    fits = possible(instance.windows)
    ranked = np.lexsort((tardiness, ~fits, ~instance.required))
    fewest = int(instance.required.sum())
    most = int(np.clip(len(instance) - count, fewest, fits.sum()))
    test = _own_test if options.backend == "tardy" else _cp_test
    attempts: list[Attempt] = []

    def feasible(kept: int) -> bool:
        if attempts and not deadline.left():
            attempts.append(attempts[-1]._replace(answer=None, decided=False))
        else:
            attempts.append(test(instance, ranked[:kept], Deadline(deadline.left() / 2), options))
        return attempts[-1].answer is not None

    _descend(most, fewest, feasible)
    answers = [fallback, *(attempt.answer for attempt in attempts if attempt.answer is not None)]
    timed_out = not all(attempt.decided for attempt in attempts)
    return answers[-1]._replace(backend=attempts[-1].backend, timed_out=timed_out)


def _descend(most: int, fewest: int, feasible: Callable[[int], bool]) -> None:
    """Test numbers of deadlines so that the last to pass is the largest that can.

    Dropping a deadline never hurts, so doubling steps and then bisection end where the thesis's
    one-by-one descent does, in fewer tests.
    """
    failed, kept, step = most + 1, most, 1
    while not feasible(kept):
        if kept == fewest:
            return
        failed, kept, step = kept, max(kept - step, fewest), 2 * step
    while failed - kept > 1:
        middle = (kept + failed) // 2
        kept, failed = (middle, failed) if feasible(middle) else (kept, middle)


def _cp_test(instance: Instance, early: Ints, deadline: Deadline, options: Options) -> Attempt:
    """The thesis's Algorithm 1: every job is an interval, and only early ones have deadlines."""
    due = np.full(len(instance), max(instance.release, default=0) + instance.duration.sum())
    due[early] = instance.due[early]
    windows = Windows(np.arange(len(instance)), instance.release, instance.duration, due)
    every_job = np.ones(len(instance), np.bool_)
    backend, placement = place(windows, instance.weight, every_job, deadline, options)
    if placement.start is None:
        return Attempt(backend, None, placement.finished)
    start = np.array([placement.start[job] for job in early.tolist()], np.int64)
    return Attempt(backend, answer_from(instance, early, start), True)


def _own_test(instance: Instance, early: Ints, deadline: Deadline, options: Options) -> Attempt:
    jobs = (instance.release[early], instance.duration[early], instance.due[early])
    try:
        start = on_time_starts(*jobs, deadline.left())
    except UndecidedError:
        return Attempt("tardy", None, False)
    return Attempt("tardy", None if start is None else answer_from(instance, early, start), True)
