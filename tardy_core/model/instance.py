"""`Instance`: the jobs to schedule and the machines that run them, as integers."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Flags, Ints, integers
from tardy_core.errors import InputError
from tardy_core.model.features import Feature
from tardy_core.model.precedence import topological_order

MAX_TIME = 2**63 - 1
MAX_SPAN = 2**60
MAX_TOTAL_WEIGHT = 2**53
MAX_MACHINES = 1000
ANY = -1
"""In place of a machine: any machine. In place of a family: none, so no set-up."""


class Windows(NamedTuple):
    """Every way to run a job on time. Window j is job j's own; the alternatives follow."""

    job: Ints
    release: Ints
    duration: Ints
    due: Ints


@dataclass(frozen=True, init=False, eq=False, repr=False, slots=True)
class Instance:
    """Jobs for machines that each run one at a time, and never interrupt it.

    An instance keeps read-only copies of its arguments; `replace` makes a changed one. `None` and
    empty arrays mean "none".

    Args:
        release: For each job, the earliest start.
        duration: How long it holds a machine. A job of no duration needs no machine or set-up.
        due: The latest end at which it is on time.
        weight: What is lost if it is tardy; by default 1.
        required: Whether it must be on time; by default no job must.
        alternatives: Rows `(job, release, duration, due)`, with the machine as an optional fifth
            value: further windows in which a job would also be on time.
        machines: How many there are.
        machine: For each job, the machine of its own window; -1, the default, is any.
        family: For each job, its row and column in `setups`.
        setups: `setups[a][b]`, or `setups[machine][a][b]`: how long a machine needs between a job
            of family a and its next, of family b. A set-up runs in one piece, outside downtime,
            at any time between the two jobs: so also before the second's release.
        downtime: Rows `(machine, start, end)`: periods that no job or set-up may overlap.
        initial_state: Rows `(machine, family, time)`: the machine is free from that time, and set
            up for that family, or for any if it is -1. Without a row, its first job needs no
            set-up.
        after: Rows `(job, predecessor)`: the job starts only once that one has ended, tardy or not.
        pauses: Rows `(machine, time, length)`, for machines whose working hours differ. Each
            machine's times then count its own work, and at this time it rests for so long. Only
            `after` compares one machine's times with another's, so only it is affected.

    Raises:
        InputError: A value is not an integer or is out of range, the lengths differ, or `after`
            has a cycle.
    """

    release: Ints
    duration: Ints
    due: Ints
    weight: Ints
    required: Flags
    alternatives: Ints
    machines: int
    machine: Ints
    family: Ints
    setups: Ints
    downtime: Ints
    initial_state: Ints
    after: Ints
    pauses: Ints

    def __init__(
        self,
        release: ArrayLike,
        duration: ArrayLike,
        due: ArrayLike,
        weight: ArrayLike | None = None,
        required: ArrayLike | None = None,
        alternatives: ArrayLike | None = None,
        *,
        machines: int = 1,
        machine: ArrayLike | None = None,
        family: ArrayLike | None = None,
        setups: ArrayLike | None = None,
        downtime: ArrayLike | None = None,
        initial_state: ArrayLike | None = None,
        after: ArrayLike | None = None,
        pauses: ArrayLike | None = None,
    ) -> None:
        duration = integers(duration, "duration")
        if duration.ndim != 1:
            raise InputError("duration must be a flat list, with one value a job")
        if not (isinstance(machines, int | np.integer) and 1 <= machines <= MAX_MACHINES):
            raise InputError(f"machines is {machines!r}; give a number from 1 to {MAX_MACHINES:,}")
        size = len(duration)
        values: dict[str, Any] = {
            "release": _column(release, "release", size),
            "duration": duration,
            "due": _column(due, "due", size),
            "weight": _optional(weight, "weight", size, 1),
            "required": _flags(required, size),
            "alternatives": _rows(alternatives, "alternatives", (*Windows._fields, "machine")),
            "machine": _optional(machine, "machine", size, ANY),
            "family": _optional(family, "family", size, 0),
            "setups": _setups(setups, machines),
            "downtime": _rows(downtime, "downtime", ("machine", "start", "end")),
            "initial_state": _rows(initial_state, "initial_state", ("machine", "family", "time")),
            "after": _rows(after, "after", ("job", "predecessor")),
            "pauses": _rows(pauses, "pauses", ("machine", "time", "length")),
        }
        for name, array in values.items():
            array.setflags(write=False)
            object.__setattr__(self, name, array)
        object.__setattr__(self, "machines", int(machines))
        if self.setups.size and size and not _given(family):
            raise InputError("setups needs family, which gives each job its row and column")
        extras = alternatives, machine, family, setups, downtime, initial_state, after, pauses
        if any(each is not None for each in extras):
            self._check()
        else:
            check_ranges(Windows(duration, self.release, duration, self.due), self.weight)

    def _check(self) -> None:
        last, families = self.machines - 1, self.setups.shape[-1] or MAX_TIME
        _within(self.alternatives[:, 0], "alternatives' job", 0, len(self) - 1)
        _within(self.window_machine, "machine", ANY, last)
        _within(self.family, "family", 0, families - 1)
        _within(self.downtime[:, 0], "downtime's machine", 0, last)
        _within(self.initial_state[:, 0], "initial_state's machine", 0, last)
        _within(self.initial_state[:, 1], "initial_state's family", ANY, families - 1)
        if len(self.downtime) and (self.downtime[:, 2] < self.downtime[:, 1]).any():
            raise InputError("a period of downtime cannot end before it starts")
        if len(set(self.initial_state[:, 0].tolist())) < len(self.initial_state):
            raise InputError("initial_state has two rows for one machine")
        _within(self.after.ravel(), "after", 0, len(self) - 1)
        _within(self.pauses[:, 0], "pauses' machine", 0, last)
        _within(self.pauses[:, 2], "pauses' length", 0, MAX_SPAN)
        topological_order(len(self), self.after)
        pauses = len(self) * int(self.setups.max()) if self.setups.size else 0
        pauses += int(self.pauses[:, 2].sum(dtype=np.float64))
        moments = self.downtime[:, 1:], self.initial_state[:, 2], self.pauses[:, 1]
        check_ranges(self.windows, self.weight, moments, pauses)

    def replace(self, **changes: Any) -> Self:
        """A new instance, checked afresh.

        Args:
            **changes: Arguments of `Instance`. Those that are not given stay as they are.
        """
        return replace(self, **changes)

    @property
    def features(self) -> list[Feature]:
        """What the instance uses beyond releases, durations, due dates and weights."""
        several, setups = self.machines > 1, self.setups.size and self.setups.any()
        required = np.count_nonzero(self.required)
        rows = (
            len(self.alternatives) + len(self.downtime) + len(self.initial_state) + len(self.after)
        )
        if not (several or setups or required or rows):
            return []  # The table below would take a tenth of a small solve.
        uses = (
            (Feature.REQUIRED, required),
            (Feature.ALTERNATIVES, len(self.alternatives)),
            (Feature.DOWNTIME, len(self.downtime)),
            (Feature.MACHINES, several),
            (Feature.MACHINE, several and (self.window_machine != ANY).any()),
            (Feature.FAMILY, setups and self.family.any()),
            (Feature.SETUPS, setups),
            (Feature.INITIAL_STATE, len(self.initial_state)),
            (Feature.AFTER, len(self.after)),
            (Feature.PAUSES, len(self.after) and len(self.pauses)),
        )
        return [feature for feature, count in uses if count]

    @property
    def windows(self) -> Windows:
        """All the windows of all the jobs, as new arrays that kernels can take."""
        own = np.arange(len(self.due)), self.release.copy(), self.duration.copy(), self.due.copy()
        if not len(self.alternatives):
            return Windows(*own)
        return Windows(*map(np.concatenate, zip(own, self.alternatives.T[:4], strict=True)))

    @property
    def window_machine(self) -> Ints:
        """The machine of each of `windows`; -1 is any."""
        return np.concatenate([self.machine, self.alternatives[:, 4]])

    def setup_times(self, machine: ArrayLike, before: ArrayLike, after: ArrayLike) -> Ints:
        """The set-ups between families, element by element.

        Args:
            machine: Where they run.
            before: The family that the machine is set up for; after -1 there is no set-up.
            after: The family of the next job.
        """
        machine, before, after = np.broadcast_arrays(machine, before, after)
        if not self.setups.size:
            return np.zeros(before.shape, np.int64)
        tables = np.broadcast_to(self.setups, (self.machines, *self.setups.shape[-2:]))
        return np.where(before == ANY, 0, tables[machine, before, after])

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
        shown = (
            f"{k}={np.array2string(np.array(v), separator=', ')}"
            for k, v in self._arguments().items()
        )
        return f"Instance({', '.join(shown)})"


def check_ranges(
    windows: Windows, weight: Ints, moments: tuple[Ints, ...] = (), pauses: int = 0
) -> None:
    """Refuse negative amounts, and values so large that a sum in the solver could overflow.

    `moments` are further times that a schedule has to span, and `pauses` all its set-ups at most.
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
    last += pauses + int(windows.duration.sum(dtype=np.float64))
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


def _given(values: Any) -> bool:
    return values is not None and not (hasattr(values, "__len__") and len(values) == 0)


def _optional(values: Any, name: str, size: int, default: int) -> Ints:
    if _given(values):
        return _column(values, name, size)
    (column := np.empty(size, np.int64)).fill(default)  # Quicker than `np.full` for few jobs.
    return column


def _flags(values: Any, size: int) -> Flags:
    if not _given(values):
        return np.zeros(size, np.bool_)
    column = _column(values, "required", size)
    if ((column != 0) & (column != 1)).any():
        raise InputError("required must hold True or False for each job")
    return column.astype(np.bool_)


def _rows(values: Any, name: str, columns: tuple[str, ...]) -> Ints:
    """A table with these columns. A last column `machine` may be left out, for any machine."""
    if not _given(values):
        return np.empty((0, len(columns)), np.int64)
    optional = columns[-1] == "machine"
    if optional and isinstance(values, list | tuple):
        values = [(*row, ANY) if np.size(row) == len(columns) - 1 else row for row in values]
    rows = integers(values, name)
    if optional and rows.shape[1:] == (len(columns) - 1,):
        rows = np.column_stack([rows, np.full(len(rows), ANY)])
    if rows.shape[1:] != (len(columns),):
        raise InputError(f"{name} must be rows ({', '.join(columns)})")
    return rows


def _setups(values: Any, machines: int) -> Ints:
    if not _given(values) or not (table := integers(values, "setups")).size:
        return np.empty((0, 0), np.int64)
    square = table.shape[-1:] * 2
    if table.ndim < 2 or table.shape not in (square, (machines, *square)):
        raise InputError(
            f"setups has shape {table.shape}; give a square table, or one for each of the "
            f"{machines} machines"
        )
    _within(table.ravel(), "setups", 0, MAX_SPAN)
    return table


def _within(values: Ints, name: str, least: int, most: int) -> None:
    if len(values) and (values.min() < least or values.max() > most):
        wrong = values[(values < least) | (values > most)][0]
        raise InputError(f"{name} has {wrong}; it must be from {least} to {most}")
