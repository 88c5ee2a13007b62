"""`Instance`: the jobs to schedule and the machine's downtime, as integers."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Flags, Ints, integers
from tardy_core.errors import InputError
from tardy_core.model.features import Feature

MAX_TIME = 2**63 - 1
MAX_SPAN = 2**60
MAX_TOTAL_WEIGHT = 2**53


class Windows(NamedTuple):
    """Every way to run a job on time. Window j is job j's own; the alternatives follow."""

    job: Ints
    release: Ints
    duration: Ints
    due: Ints


@dataclass(frozen=True, init=False, eq=False, repr=False, slots=True)
class Instance:
    """Jobs for one machine, which runs one at a time and never interrupts it.

    An instance keeps read-only copies of its arguments; `replace` makes a changed one.

    Args:
        release: For each job, the earliest start.
        duration: How long it holds the machine. A job of no duration needs no machine.
        due: The latest end at which it is on time.
        weight: What is lost if it is tardy; by default 1.
        required: Whether it must be on time; by default no job must.
        alternatives: Rows `(job, release, duration, due)`: further windows in which a job would
            also be on time.
        downtime: Rows `(machine, start, end)`: periods that no job may overlap. The machine is 0.

    Raises:
        InputError: A value is not an integer or is out of range, or the lengths differ.
    """

    release: Ints
    duration: Ints
    due: Ints
    weight: Ints
    required: Flags
    alternatives: Ints
    downtime: Ints

    def __init__(
        self,
        release: ArrayLike,
        duration: ArrayLike,
        due: ArrayLike,
        weight: ArrayLike | None = None,
        required: ArrayLike | None = None,
        alternatives: ArrayLike | None = None,
        *,
        downtime: ArrayLike | None = None,
    ) -> None:
        duration = integers(duration, "duration")
        if duration.ndim != 1:
            raise InputError("duration must be a flat list, with one value a job")
        size = len(duration)
        values: dict[str, Any] = {
            "release": _column(release, "release", size),
            "duration": duration,
            "due": _column(due, "due", size),
            "weight": np.ones(size, np.int64)
            if weight is None
            else _column(weight, "weight", size),
            "required": np.zeros(size, np.bool_) if required is None else _flags(required, size),
            "alternatives": _rows(alternatives, "alternatives", Windows._fields, size),
            "downtime": _rows(downtime, "downtime", ("machine", "start", "end"), 1),
        }
        for name, array in values.items():
            array.setflags(write=False)
            object.__setattr__(self, name, array)
        if len(self.downtime) and (self.downtime[:, 2] < self.downtime[:, 1]).any():
            raise InputError("a period of downtime cannot end before it starts")
        check_ranges(self.windows, self.weight, self.downtime[:, 1:])

    def replace(self, **changes: ArrayLike | None) -> Self:
        """A new instance, checked afresh.

        Args:
            **changes: Arguments of `Instance`. Those that are not given stay as they are.
        """
        return replace(self, **changes)  # type: ignore[arg-type]

    @property
    def features(self) -> list[Feature]:
        """What the instance uses beyond releases, durations, due dates and weights."""
        uses = (
            (Feature.REQUIRED, np.count_nonzero(self.required)),
            (Feature.ALTERNATIVES, len(self.alternatives)),
            (Feature.DOWNTIME, len(self.downtime)),
        )
        return [feature for feature, count in uses if count]

    @property
    def windows(self) -> Windows:
        """All the windows of all the jobs, as new arrays that kernels can take."""
        own = np.arange(len(self.due)), self.release.copy(), self.duration.copy(), self.due.copy()
        if not len(self.alternatives):
            return Windows(*own)
        return Windows(*map(np.concatenate, zip(own, self.alternatives.T, strict=True)))

    def _arguments(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.duration)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and all(
            map(np.array_equal, self._arguments().values(), other._arguments().values())
        )

    def __reduce__(self) -> tuple[Any, tuple[()]]:
        return partial(Instance, **self._arguments()), ()  # So that a copy is read-only too.

    def __repr__(self) -> str:
        shown = (f"{k}={np.array2string(v, separator=', ')}" for k, v in self._arguments().items())
        return f"Instance({', '.join(shown)})"


def check_ranges(windows: Windows, weight: Ints, *moments: Ints) -> None:
    """Refuse negative amounts, and values so large that a sum in the solver could overflow.

    `moments` are further times that a schedule has to span.
    """
    if not len(weight):
        return
    for name, values in (("duration", windows.duration), ("weight", weight)):
        if values.min() < 0:
            position = int(values.argmin())
            raise InputError(f"{name}[{position}] is {values[position]}; it cannot be negative")
    if weight.sum(dtype=np.float64) >= MAX_TOTAL_WEIGHT:
        raise InputError("the weights must add up to less than 2^53; use a coarser unit")
    times = np.concatenate([windows.release, windows.due, *moments], axis=None)
    first, last = int(times.min()), int(times.max())
    last += int(windows.duration.sum(dtype=np.float64))
    if last - first > MAX_SPAN or last > MAX_TIME - MAX_SPAN // 2**20:
        raise InputError(
            f"the schedule could run from {first} to {last}, but it may span at most 2^60 "
            "and must end well before 2^63; use a coarser unit of time or a later origin"
        )


def _column(values: ArrayLike, name: str, size: int) -> Ints:
    column = integers(values, name)
    if column.shape != (size,):
        raise InputError(f"{name} has shape {column.shape}; it needs {size} values, one a job")
    return column


def _flags(values: ArrayLike, size: int) -> Flags:
    column = _column(values, "required", size)
    if ((column != 0) & (column != 1)).any():
        raise InputError("required must hold True or False for each job")
    return column.astype(np.bool_)


def _rows(values: ArrayLike | None, name: str, columns: tuple[str, ...], count: int) -> Ints:
    """A table whose first column picks one of `count` jobs or machines."""
    if values is None or not (rows := integers(values, name)).size:
        return np.empty((0, len(columns)), np.int64)
    if rows.shape[1:] != (len(columns),) or rows[:, 0].min() < 0 or rows[:, 0].max() >= count:
        raise InputError(
            f"{name} must be rows ({', '.join(columns)}), with {columns[0]}s 0 to {count - 1}"
        )
    return rows
