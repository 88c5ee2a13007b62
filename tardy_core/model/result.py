"""What a method hands back, and what the caller gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, overload

import numpy as np

from tardy_core.arrays import Flags, Floats, Ints, offsets_of

Status = Literal["optimal", "feasible"]


class Answer(NamedTuple):
    """A method's part of a result; `solve` fits the jobs that it left out into the gaps."""

    start: Ints
    window: Ints
    """For each job, the row of `instance.windows` that it runs in, or -1 if it is left out."""
    backend: str = "tardy"
    lower_bound: int | None = None
    """A proven bound. With None, `solve` reports the preemptive bound."""
    timed_out: bool = False
    machine: Ints | None = None
    """For each job; a method for one machine gives none."""
    loading: float = 0.0
    """The seconds that the method spent on loading its own code, which are not counted."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What every solve reports: how good its schedule is, and how far from the best that can be."""

    objective: int
    lower_bound: int
    """Proven: no schedule has a smaller objective."""
    seconds: float
    backend: str
    """What did the work: `tardy`, or one of the method's outside solvers."""
    timed_out: bool
    """Whether the time limit, or Ctrl-C, cut the method short."""

    @property
    def status(self) -> Status:
        """`optimal` only where the bound meets the objective."""
        return "optimal" if self.objective == self.lower_bound else "feasible"


@dataclass(frozen=True, eq=False)
class Result(Outcome):
    """A start for every job, in input order; the objective is the weight of the tardy jobs."""

    start: Ints
    tardy: Flags
    window: Ints
    """The row of `instance.windows` that each job runs in: its own, unless it has alternatives."""
    machine: Ints
    end: Ints


@dataclass(frozen=True, eq=False)
class Results(Sequence[Result]):
    """One result an instance, held in columns; `offsets` divides the jobs' columns."""

    offsets: Ints
    objective: Ints
    lower_bound: Ints
    start: Ints
    tardy: Flags
    window: Ints
    machine: Ints
    end: Ints
    seconds: Floats
    backend: list[str]
    timed_out: Flags

    @classmethod
    def empty(cls, offsets: Ints) -> Self:
        """Room for the results of instances whose jobs these offsets divide."""
        count, jobs = len(offsets) - 1, offsets[-1]
        return cls(
            offsets=offsets,
            objective=np.zeros(count, np.int64),
            lower_bound=np.zeros(count, np.int64),
            start=np.zeros(jobs, np.int64),
            tardy=np.zeros(jobs, np.bool_),
            window=np.zeros(jobs, np.int64),
            machine=np.zeros(jobs, np.int64),
            end=np.zeros(jobs, np.int64),
            seconds=np.zeros(count),
            backend=["tardy"] * count,
            timed_out=np.zeros(count, np.bool_),
        )

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        """Pack single results."""
        packed = cls.empty(offsets_of([len(result.start) for result in results]))
        for index, result in enumerate(results):
            packed.put(index, result)
        return packed

    def put(self, index: int, result: Result) -> None:
        """Store one instance's result."""
        for name in ("objective", "lower_bound", "seconds", "backend", "timed_out"):
            getattr(self, name)[index] = getattr(result, name)
        for name in ("start", "tardy", "window", "machine", "end"):
            getattr(self, name)[self.offsets[index] : self.offsets[index + 1]] = getattr(
                result, name
            )

    @property
    def proven(self) -> Flags:
        """Which results are optimal."""
        return np.equal(self.objective, self.lower_bound)

    def __len__(self) -> int:
        return len(self.objective)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        position = range(len(self))[index]
        if isinstance(position, range):
            return [self[each] for each in position]
        jobs = slice(self.offsets[position], self.offsets[position + 1])
        return Result(
            objective=int(self.objective[position]),
            lower_bound=int(self.lower_bound[position]),
            start=self.start[jobs],
            tardy=self.tardy[jobs],
            window=self.window[jobs],
            machine=self.machine[jobs],
            end=self.end[jobs],
            seconds=float(self.seconds[position]),
            backend=self.backend[position],
            timed_out=bool(self.timed_out[position]),
        )
