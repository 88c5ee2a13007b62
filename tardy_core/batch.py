"""Many instances in shared columns, so that a million of them need no Python work each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, overload

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Ints, integers, offsets_of
from tardy_core.errors import InputError
from tardy_core.instance import Instance, Windows, check_ranges

COLUMNS = ("release", "duration", "due", "weight")


@dataclass(frozen=True, eq=False)
class Batch(Sequence[Instance]):
    """Instance i owns positions `offsets[i]:offsets[i + 1]` of each column, as in Arrow's lists.

    A batch has no required jobs and no alternative windows.
    """

    offsets: Ints
    release: Ints
    duration: Ints
    due: Ints
    weight: Ints

    def __post_init__(self) -> None:
        for name in ("offsets", *COLUMNS):
            object.__setattr__(self, name, integers(getattr(self, name), name))
        if self.offsets[:1].tolist() != [0] or (self.sizes < 0).any():
            raise InputError("offsets must start at 0 and never fall")
        if any(getattr(self, name).shape != (self.offsets[-1],) for name in COLUMNS):
            raise InputError(f"each column needs {self.offsets[-1]} values, as the offsets say")
        try:
            check_ranges(Windows(self.offsets, self.release, self.duration, self.due), self.weight)
        except InputError:  # Limits hold for each instance, which may pass where the total fails.
            for position in range(len(self)):
                self[position]

    @staticmethod
    def can_hold(instances: Sequence[Instance]) -> bool:
        """Whether none of them has required jobs or alternatives."""
        return isinstance(instances, Batch) or not any(
            np.count_nonzero(each.required) or len(each.alternatives) for each in instances
        )

    @classmethod
    def of(cls, instances: Iterable[Instance]) -> "Batch":
        """Pack instances that have neither required jobs nor alternatives."""
        if isinstance(instances, Batch):
            return instances
        parts = list(instances)
        if not cls.can_hold(parts):
            raise InputError("a batch cannot hold required jobs or alternative windows")
        return cls(offsets_of([len(part) for part in parts]), *_joined(parts))

    @classmethod
    def join(cls, batches: Iterable["Batch"]) -> Self:
        """Lay batches end to end."""
        parts = list(batches)
        sizes = np.concatenate([np.empty(0, np.int64), *(part.sizes for part in parts)])
        return cls(offsets_of(sizes), *_joined(parts))

    @property
    def sizes(self) -> Ints:
        """The number of jobs in each instance."""
        return np.diff(self.offsets)

    def job_positions(self, chosen: ArrayLike) -> Ints:
        """Where the chosen instances' jobs lie in the columns, in the order chosen."""
        index = np.asarray(chosen, dtype=np.int64)
        sizes = self.sizes[index]
        offsets = offsets_of(sizes)
        return np.repeat(self.offsets[:-1][index] - offsets[:-1], sizes) + np.arange(offsets[-1])

    def take(self, chosen: ArrayLike) -> "Batch":
        """The instances at these positions, as a new batch."""
        jobs = self.job_positions(chosen)
        offsets = offsets_of(self.sizes[np.asarray(chosen, dtype=np.int64)])
        return Batch(offsets, *(getattr(self, name)[jobs] for name in COLUMNS))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Instance: ...
    @overload
    def __getitem__(self, index: slice) -> "Batch": ...
    def __getitem__(self, index: int | slice) -> "Instance | Batch":
        position = range(len(self))[index]
        if isinstance(position, range):
            return self.take(position)
        jobs = slice(self.offsets[position], self.offsets[position + 1])
        return Instance(self.release[jobs], self.duration[jobs], self.due[jobs], self.weight[jobs])


def _joined(parts: Sequence[Instance] | Sequence[Batch]) -> list[Ints]:
    empty = np.empty(0, np.int64)
    return [np.concatenate([empty, *(getattr(part, name) for part in parts)]) for name in COLUMNS]
