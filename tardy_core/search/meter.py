"""Counts a search's work and watches its deadline.

Searches decide by work done, never by the clock, so that they repeat exactly; the clock only
stops them. A unit of work is very roughly a nanosecond.
"""

import ctypes
import sys
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from tardy_core.arrays import Ints
from tardy_core.jit import kernel

Meter = Ints
WORK, NEXT_LOOK, DEADLINE = range(3)
ENDLESS = 2**62
_WORK_BETWEEN_LOOKS = 20_000

# The C function behind `time.perf_counter_ns`; it needs no GIL.
_WRITES_RESULT = sys.version_info >= (3, 13)
_CLOCK = "PyTime_PerfCounterRaw" if _WRITES_RESULT else "_PyTime_GetPerfCounter"
binding.add_symbol(_CLOCK, ctypes.cast(getattr(ctypes.pythonapi, _CLOCK), ctypes.c_void_p).value)


@intrinsic  # type: ignore[untyped-decorator]
def now(typing_context: Any) -> Any:
    """`time.perf_counter_ns()`, for kernels."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ticks = cgutils.alloca_once(builder, ir.IntType(64))
        passed = [ticks] if _WRITES_RESULT else []
        kind = ir.FunctionType(ir.IntType(64), [each.type for each in passed])
        result = builder.call(cgutils.get_or_insert_function(builder.module, kind, _CLOCK), passed)
        return builder.load(ticks) if _WRITES_RESULT else result

    return types.int64(), generate


def deadline_after(began: int, seconds: float) -> int:
    """The clock's reading `seconds` after `began`; infinity is allowed."""
    return began + int(min(seconds * 1e9, ENDLESS))


def new_meter(deadline: int) -> Meter:
    """A meter with no work on it. Setting `meter[DEADLINE] = 0` stops the search that holds it."""
    return np.array([0, _WORK_BETWEEN_LOOKS, deadline], np.int64)


@kernel
def out_of_time(meter: Meter) -> bool:
    """Whether the deadline has passed. The clock is read only now and then."""
    if meter[WORK] < meter[NEXT_LOOK]:
        return False
    if now() >= meter[DEADLINE]:
        return True
    meter[NEXT_LOOK] = meter[WORK] + _WORK_BETWEEN_LOOKS
    return False


@kernel
def spent(meter: Meter, until: int) -> bool:
    """Whether the work has reached `until`, or the deadline has passed."""
    return meter[WORK] >= until or out_of_time(meter)
