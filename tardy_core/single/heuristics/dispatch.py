"""Builds a sequence quickly, by dispatching the jobs that the preemptive solution runs."""

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import pop, push
from tardy_core.single.problem import Problem, latest_starts


@kernel
def dispatch(problem: Problem, kept: Ints, amount: Ints) -> Ints:
    """Start the chosen window due first at each free moment, working around the `kept` sequence.

    A window is chosen if its `amount`, how long the preemptive solution runs in it, is its whole
    duration, and passed over if it would be late. The next kept job goes first when it is more
    urgent, or could not wait.
    """
    count, latest = len(problem.job), latest_starts(problem, kept)
    on_time = np.zeros(len(problem.weight), np.bool_)
    for window in kept:
        on_time[problem.job[window]] = True
    heap, sequence = np.empty(count, np.int64), np.empty(len(on_time), np.int64)
    time = waiting = arrived = served = size = 0
    while waiting or arrived < count or served < len(kept):
        while arrived < count and problem.release[arrived] <= time:
            if amount[arrived] == problem.duration[arrived]:
                waiting = push(heap, waiting, problem.due, arrived)
            arrived += 1
        ready = served < len(kept) and problem.release[kept[served]] <= time
        if not waiting and not ready:
            time = problem.release[arrived] if arrived < count else time
            continue
        window = heap[0]
        if waiting:
            end = time + problem.duration[window]
            if on_time[problem.job[window]] or end > problem.due[window]:
                waiting = pop(heap, waiting, problem.due)
                continue
            ready = end > latest[served] or (
                ready and problem.due[kept[served]] <= problem.due[window]
            )
        if ready:
            window, served = kept[served], served + 1
        else:
            waiting = pop(heap, waiting, problem.due)
        time = max(time, problem.release[window]) + problem.duration[window]
        on_time[problem.job[window]], sequence[size] = True, window
        size += 1
    return sequence[:size]
