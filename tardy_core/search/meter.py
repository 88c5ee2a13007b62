"""Counts a search's work and watches its deadline.

Searches decide by work done, never by the clock, so that they repeat exactly; the clock only
stops them. A unit of work is very roughly a nanosecond.
"""

import ctypes
import sys
from collections import deque
from time import perf_counter_ns
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types

from tardy_core.arrays import Ints
from tardy_core.jit import intrinsic, leaf

Meter = Ints
WORK, NEXT_LOOK, DEADLINE = range(3)
ENDLESS = 2**62
WORK_BETWEEN_LOOKS = 20_000
_MOST_METERS_IN_USE = 1024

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
    """When a solve must stop. It hands out the meters, and can stop them early."""

    def __init__(self, seconds: float) -> None:
        self._ticks = perf_counter_ns() + nanoseconds(seconds)
        self._meters: deque[Meter] = deque(maxlen=_MOST_METERS_IN_USE)

    def meter(self) -> Meter:
        """A meter with no work on it. `meter[DEADLINE] = 0` stops the search that holds it."""
        meter = np.array([0, WORK_BETWEEN_LOOKS, 0], np.int64)
        self._meters.append(meter)
        meter[DEADLINE] = self._ticks
        return meter

    def passed(self) -> bool:
        """Whether it is time to stop."""
        return perf_counter_ns() >= self._ticks

    def left(self) -> float:
        """Seconds to go: never negative, and finite, as outside solvers want."""
        return min(max(self._ticks - perf_counter_ns(), 0) * 1e-9, 1e9)

    def expire(self) -> None:
        """Stop now; meant for another thread than the search's."""
        self._ticks = 0
        for meter in list(self._meters):
            meter[DEADLINE] = 0


@leaf
def out_of_time(meter: Meter) -> bool:
    """Whether the deadline has passed. The clock is read only now and then."""
    if meter[WORK] < meter[NEXT_LOOK]:
        return False
    if now() >= meter[DEADLINE]:
        return True
    meter[NEXT_LOOK] = meter[WORK] + WORK_BETWEEN_LOOKS
    return False


@leaf
def spent(meter: Meter, until: int) -> bool:
    """Whether the work has reached `until`, or the deadline has passed."""
    return meter[WORK] >= until or out_of_time(meter)
