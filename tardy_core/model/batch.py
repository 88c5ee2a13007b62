"""Many instances in shared columns, so that a million of them need no Python work each."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Ints, integers, offsets_of
from tardy_core.errors import InputError
from tardy_core.model.features import COLUMNS, Feature, refuse_unsupported
from tardy_core.model.instance import Instance, Windows, check_ranges


@dataclass(frozen=True, eq=False)
class Batch(Sequence[Instance]):
    """Instance i owns positions `offsets[i]:offsets[i + 1]` of each column, as in Arrow's lists.

    Args:
        offsets: Where each instance begins in the columns, and then their length.
        release: The releases of all the jobs, one instance after another.
        duration: Their durations.
        due: Their due dates.
        weight: Their weights.
    """

    supports: ClassVar[frozenset[Feature]] = frozenset()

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

    @classmethod
    def of(cls, instances: Iterable[Instance]) -> "Batch":
        """Pack instances into columns.

        Args:
            instances: Plain ones; a feature that is not in `Batch.supports` is refused by name.
        """
        if isinstance(instances, Batch):
            return instances
        listed = list(instances)
        refuse_unsupported(features_of(listed), cls.supports, "a batch")
        return cls(offsets_of([len(each) for each in listed]), *_joined(listed))

    @classmethod
    def join(cls, batches: Iterable["Batch"]) -> Self:
        """One batch of several.

        Args:
            batches: They are laid end to end, in this order.
        """
        listed = list(batches)
        sizes = np.concatenate([np.empty(0, np.int64), *(each.sizes for each in listed)])
        return cls(offsets_of(sizes), *_joined(listed))

    @property
    def sizes(self) -> Ints:
        """The number of jobs in each instance."""
        return np.diff(self.offsets)

    def job_positions(self, chosen: ArrayLike) -> Ints:
        """Where the chosen instances' jobs lie in the columns, in the order chosen.

        Args:
            chosen: Positions of instances in the batch.
        """
        index = np.asarray(chosen, dtype=np.int64)
        sizes = self.sizes[index]
        offsets = offsets_of(sizes)
        return np.repeat(self.offsets[:-1][index] - offsets[:-1], sizes) + np.arange(offsets[-1])

    def take(self, chosen: ArrayLike) -> "Batch":
        """Some of the instances, as a new batch.

        Args:
            chosen: Their positions in the batch.
        """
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
        return Instance(**{name: getattr(self, name)[jobs] for name in COLUMNS})


def features_of(instances: Sequence[Instance]) -> Set[Feature]:
    """The features that any of the instances uses; for a batch, all that it could hold."""
    if isinstance(instances, Batch):
        return instances.supports
    return {feature for each in instances for feature in each.features}


def batched(instances: Sequence[Instance]) -> Sequence[Instance]:
    """A batch of the instances if one can hold them, and otherwise the instances as they are."""
    return Batch.of(instances) if features_of(instances) <= Batch.supports else instances


def _joined(listed: Sequence[Instance] | Sequence[Batch]) -> list[Ints]:
    empty = np.empty(0, np.int64)
    return [np.concatenate([empty, *(getattr(each, name) for each in listed)]) for name in COLUMNS]
