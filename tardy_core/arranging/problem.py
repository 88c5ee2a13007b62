"""What is arranged, and the criteria that it is judged by, in the form that kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Flags, Ints
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.sorting import bisect_left
from tardy_core.shop.machines import Machines, earliest_end, earliest_start

CRITERIA = VIOLATION, LATE_WEIGHT, MOVES, LATENESS, CHANGEOVER, URGENCY = range(6)
"""What a schedule costs: missed deadlines, the late jobs' weight, the jobs that are out of their
previous order, weight times lateness on the clock, set-up time, and priority times end."""

NONE = -1

_TIMES = ("job", "machine", "family", "release", "duration", "due", "deadline", "due_moment")
WINDOW = np.dtype(
    [(name, np.int64) for name in (*_TIMES, "uninterrupted")]
    + [(name, np.float64) for name in ("weight", "rate", "priority")]
)
"""A way to run a job. It is late after `due`, which is `due_moment` on the clock, and then costs
its `weight`, and `rate` for each tick. It must end by its `deadline`."""


class Clocks(NamedTuple):
    """Each machine's working periods, from `first[machine]` on, and a last that is never reached.

    A period begins at the moment `opening`, when the machine has worked for `elapsed`.
    """

    first: Ints
    opening: Ints
    elapsed: Ints
    differ: bool


class Arcs(NamedTuple):
    """Job j's neighbours in the precedence graph are `job[first[j] : first[j + 1]]`."""

    first: Ints
    job: Ints


class Problem(NamedTuple):
    """Job j has the `windows` from `first[j]` up to `first[j + 1]`. Predecessors come first."""

    windows: NDArray[Any]
    first: Ints
    machines: Machines
    clocks: Clocks
    predecessors: Arcs
    successors: Arcs
    previous_machine: Ints
    previous_rank: Ints
    """Each job's place in the previous plan, whose ranks rise along each machine; or `NONE`."""
    droppable: Flags
    """Which jobs need not run if they are late. If any need not, `LATENESS` only counts the late
    jobs, and twice those that still run."""
    drops: bool
    mean_duration: int
    """A missed deadline costs so much, and its lateness."""


class Placement(NamedTuple):
    """Each job's `window`, `machine` and `end`, and whether it is `dropped`."""

    window: Ints
    machine: Ints
    end: Ints
    dropped: Flags

    def copy(self) -> "Placement":
        """One that can be changed apart from this."""
        return Placement(
            self.window.copy(), self.machine.copy(), self.end.copy(), self.dropped.copy()
        )


@inlined
def arcs_of(arcs: Arcs, job: int) -> range:
    """The positions of a job's neighbours in `arcs.job`."""
    return range(arcs.first[job], arcs.first[job + 1])


@inlined
def end_of(problem: Problem, window: Any, machine: int, free: int, pause: int, ready: int) -> int:
    """The earliest end of a job that is `ready`, after a set-up of `pause` from `free` on."""
    end = earliest_end(problem.machines, machine, free, pause, ready, window["duration"])
    if window["uninterrupted"]:
        return _in_one_period(problem.machines, problem.clocks, machine, end, window["duration"])
    return end


@leaf
def _in_one_period(machines: Machines, clocks: Clocks, machine: int, end: int, length: int) -> int:
    while True:
        opens = clocks.elapsed[period_of(clocks, machine, end)]
        if opens <= end - length:
            return end
        end = earliest_start(machines, machine, opens, length) + length


@leaf
def period_of(clocks: Clocks, machine: int, end: int) -> int:
    """The period in which work ends at this working time."""
    first = clocks.first[machine]
    return int(first + bisect_left(clocks.elapsed[first + 1 : clocks.first[machine + 1]], end))


@inlined
def moment_of(clocks: Clocks, period: int, end: int) -> int:
    """When work ends on the clock."""
    return int(clocks.opening[np.uint64(period)] + end - clocks.elapsed[np.uint64(period)])


@inlined
def end_moment(clocks: Clocks, machine: int, end: int) -> int:
    """When work that ends at this working time does so on the clock."""
    return moment_of(clocks, period_of(clocks, machine, end), end)


@inlined
def start_moment(clocks: Clocks, machine: int, start: int) -> int:
    """The same for a start, which comes after any pause at that time."""
    return moment_of(clocks, period_of(clocks, machine, start + 1), start)


@leaf
def work_at(clocks: Clocks, machine: int, moment: int) -> int:
    """The machine's working time at a moment."""
    first = clocks.first[machine]
    period = first + bisect_left(clocks.opening[first + 1 : clocks.first[machine + 1]], moment)
    work = clocks.elapsed[period] + max(moment - clocks.opening[period], 0)
    return int(min(work, clocks.elapsed[period + 1]))
