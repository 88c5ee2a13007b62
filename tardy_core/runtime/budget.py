"""A search's budget: the work that it has done, and the deadline at which it must stop.

Searches decide by work done, never by the clock, so that they repeat exactly; the clock only
stops them. A unit of work is very roughly a nanosecond.
"""

import ctypes
import sys
from collections import deque
from math import inf
from time import perf_counter, perf_counter_ns, thread_time
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types

from tardy_core.arrays import Ints
from tardy_core.runtime.jit import intrinsic, kernel, leaf

Budget = Ints
"""One search's counters. Kernels add to `budget[WORK]`, and ask `out_of_time` or `spent`."""
WORK, _NEXT_CHECK, _DEADLINE = range(3)
ENDLESS = 2**62
_WORK_BETWEEN_CHECKS = 20_000
_MOST_BUDGETS_IN_USE = 1024

# The C function behind `time.perf_counter_ns`; it needs no GIL.
_WRITES_RESULT = sys.version_info >= (3, 13)
_CLOCK = "PyTime_PerfCounterRaw" if _WRITES_RESULT else "_PyTime_GetPerfCounter"
binding.add_symbol(_CLOCK, ctypes.cast(getattr(ctypes.pythonapi, _CLOCK), ctypes.c_void_p).value)


@intrinsic
def now(typing_context: Any) -> Any:
    """`time.perf_counter_ns()`, for kernels."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ticks = cgutils.alloca_once(builder, ir.IntType(64))
        passed = [ticks] if _WRITES_RESULT else []
        kind = ir.FunctionType(ir.IntType(64), [each.type for each in passed])
        result = builder.call(cgutils.get_or_insert_function(builder.module, kind, _CLOCK), passed)
        return builder.load(ticks) if _WRITES_RESULT else result

    return types.int64(), generate


def nanoseconds(seconds: float) -> int:
    """A time limit in the clock's unit; infinity is allowed."""
    return int(min(seconds * 1e9, ENDLESS))


class Deadline:
    """When a solve must stop. It hands out the budgets, and can stop them early."""

    clock = staticmethod(perf_counter)
    """The seconds that it counts."""

    def __init__(self, seconds: float) -> None:
        self._ticks = perf_counter_ns() + nanoseconds(seconds)
        self._budgets: deque[Budget] = deque(maxlen=_MOST_BUDGETS_IN_USE)

    def budget(self) -> Budget:
        """A budget with no work on it."""
        budget = np.array([0, _WORK_BETWEEN_CHECKS, 0], np.int64)
        self._budgets.append(budget)
        budget[_DEADLINE] = self._ticks
        return budget

    def passed(self) -> bool:
        """Whether it is time to stop."""
        return perf_counter_ns() >= self._ticks

    def left(self) -> float:
        """Seconds to go: never negative, and finite, as outside solvers want."""
        return min(max(self._ticks - perf_counter_ns(), 0) * 1e-9, 1e9)

    def expire(self) -> None:
        """Stop now; meant for another thread than the search's."""
        self._ticks = 0
        for budget in list(self._budgets):
            cancel(budget)


class ThreadDeadline(Deadline):
    """Counts only the processor time of its own thread, which other work cannot take away."""

    clock = staticmethod(thread_time)

    def __init__(self, seconds: float) -> None:
        super().__init__(inf)
        self._end = self.clock() + seconds

    def budget(self) -> Budget:
        """A budget that ends no later than the deadline."""
        return Deadline(self.left()).budget()

    def passed(self) -> bool:
        """Whether it is time to stop."""
        return not self.left()

    def left(self) -> float:
        """Seconds of work to go."""
        return min(max(self._end - self.clock(), 0), super().left())


def deadline_for(time_limit: float, finishing: float) -> Deadline:
    """The time limit, less the seconds of `finishing` the schedule; at least half of it."""
    return Deadline(max(time_limit - finishing, time_limit / 2))


@kernel
def new_budget(deadline: int) -> Budget:
    """For kernels: a budget with no work on it, that ends when `now()` reaches `deadline`."""
    return np.array([0, _WORK_BETWEEN_CHECKS, deadline])


def cancel(budget: Budget) -> None:
    """Stop the search that holds the budget, from any thread."""
    budget[_DEADLINE] = 0


@leaf
def out_of_time(budget: Budget) -> bool:
    """Whether the deadline has passed. The clock is read only now and then."""
    if budget[WORK] < budget[_NEXT_CHECK]:
        return False
    if now() >= budget[_DEADLINE]:
        return True
    budget[_NEXT_CHECK] = budget[WORK] + _WORK_BETWEEN_CHECKS
    return False


@leaf
def spent(budget: Budget, until: int) -> bool:
    """Whether the work has reached `until`, or the deadline has passed."""
    return budget[WORK] >= until or out_of_time(budget)
