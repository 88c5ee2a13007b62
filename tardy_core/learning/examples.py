"""Labelled instances, as training takes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tardy_core.arrays import Flags
from tardy_core.errors import InputError
from tardy_core.model.batch import Batch


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled instances.

    Args:
        batch: The instances.
        tardy: For each job of the batch, whether an optimum makes it tardy. With several labels for
            each instance, its shape is (jobs, labels).

    Raises:
        InputError: `tardy` does not have a row for each job.
    """

    batch: Batch
    tardy: Flags

    def __post_init__(self) -> None:
        if self.tardy.ndim not in (1, 2) or len(self.tardy) != len(self.batch.due):
            raise InputError(
                f"tardy has shape {self.tardy.shape}; it needs {len(self.batch.due)} rows, "
                "one a job"
            )

    @property
    def labels(self) -> Flags:
        """The flags, of shape (jobs, labels)."""
        return self.tardy if self.tardy.ndim == 2 else self.tardy[:, None]


Shards = Sequence[Callable[[], Examples]]
"""A data set in pieces, each loaded when it is needed. Each should mix all the sizes."""
