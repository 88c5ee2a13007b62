"""One machine's jobs, as integers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Flags, Ints, integers
from tardy_core.errors import InputError

MAX_TIME = 2**63 - 1
MAX_SPAN = 2**60
MAX_TOTAL_WEIGHT = 2**53


class Windows(NamedTuple):
    """Every way to run a job on time. Window j is job j's own; the alternatives follow."""

    job: Ints
    release: Ints
    duration: Ints
    due: Ints


class Instance:
    """Jobs for one machine, which runs one at a time and never interrupts it.

    A job is on time if it starts at or after its `release` and ends by its `due`; otherwise its
    `weight` (default 1) is lost. `required` jobs must be on time. A job of no duration needs no
    machine. `alternatives` are rows `(job, release, duration, due)`: further windows in which a
    job would also be on time.
    """

    __slots__ = ("alternatives", "due", "duration", "release", "required", "weight")

    def __init__(
        self,
        release: ArrayLike,
        duration: ArrayLike,
        due: ArrayLike,
        weight: ArrayLike | None = None,
        required: ArrayLike | None = None,
        alternatives: ArrayLike = (),
    ) -> None:
        self.duration = integers(duration, "duration")
        size = self.duration.size
        if self.duration.ndim != 1:
            raise InputError("duration must be a flat list, with one value a job")
        self.release = _column(release, "release", size)
        self.due = _column(due, "due", size)
        self.weight = np.ones(size, np.int64) if weight is None else _column(weight, "weight", size)
        self.required = np.zeros(size, np.bool_) if required is None else _flags(required, size)
        self.alternatives = _alternatives(alternatives, size)
        check_ranges(self.windows, self.weight)

    @property
    def windows(self) -> Windows:
        """All the windows of all the jobs."""
        own = Windows(np.arange(len(self)), self.release, self.duration, self.due)
        if not len(self.alternatives):
            return own
        return Windows(*map(np.concatenate, zip(own, self.alternatives.T, strict=True)))

    def __len__(self) -> int:
        return len(self.duration)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in self.__slots__
        )

    def __repr__(self) -> str:
        names = ("release", "duration", "due", "weight", "required", "alternatives")
        shown = (f"{name}={np.array2string(getattr(self, name), separator=', ')}" for name in names)
        return f"Instance({', '.join(shown)})"


def check_ranges(windows: Windows, weight: Ints) -> None:
    """Refuse negative amounts, and values so large that a sum in the solver could overflow."""
    if not len(weight):
        return
    for name, values in (("duration", windows.duration), ("weight", weight)):
        if values.min() < 0:
            position = int(values.argmin())
            raise InputError(f"{name}[{position}] is {values[position]}; it cannot be negative")
    if weight.sum(dtype=np.float64) >= MAX_TOTAL_WEIGHT:
        raise InputError("the weights must add up to less than 2^53; use a coarser unit")
    first = int(min(windows.release.min(), windows.due.min()))
    last = int(max(windows.release.max(), windows.due.max()))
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


def _alternatives(values: ArrayLike, size: int) -> Ints:
    rows = integers(values, "alternatives")
    if not rows.size:
        return rows.reshape(0, 4)
    if rows.shape[1:] != (4,) or rows[:, 0].min() < 0 or rows[:, 0].max() >= size:
        raise InputError(
            f"alternatives must be rows (job, release, duration, due), with jobs 0 to {size - 1}"
        )
    return rows
