"""A network's input: instances of one size together, scaled as in the thesis's section 4.2."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Floats, Ints
from tardy_core.learning.settings import Architecture, Normalisation
from tardy_core.model.batch import Batch
from tardy_core.model.features import COLUMNS

PAIRS_AT_ONCE = 2**18
"""The pairs of jobs in one call of a network, with which attention's memory grows."""

FACTORS: dict[Normalisation, Callable[[Floats, Floats, Floats], Floats]] = {
    "mrsp": lambda last_release, work, last_due: last_release + work,
    "sp": lambda last_release, work, last_due: work,
    "mspmd": lambda last_release, work, last_due: np.maximum(work, last_due),
    "md": lambda last_release, work, last_due: last_due,
}
"""The factor k of each normalisation."""


class Group(NamedTuple):
    """The instances of one size, which need no padding."""

    instances: Ints
    """Their positions in the batch."""
    jobs: Ints
    """(instances, size): positions in the batch's columns, in the order that the network reads."""
    features: NDArray[Any]
    """(instances, size, 3): release, duration and due. `guided` gets all four columns, unscaled."""


def by_size(batch: Batch, architecture: Architecture) -> Iterator[Group]:
    """One group for each size in the batch. Instances with no jobs are in none."""
    sizes = batch.sizes
    for size in np.unique(sizes[sizes > 0]):
        instances = np.flatnonzero(sizes == size)
        jobs = batch.offsets[instances, None] + np.arange(size)
        if architecture.kind == "guided":
            yield Group(instances, jobs, np.stack([getattr(batch, c)[jobs] for c in COLUMNS], 2))
            continue
        if architecture.sequential:
            edd = np.lexsort((batch.duration[jobs], batch.release[jobs], batch.due[jobs]))
            jobs = np.take_along_axis(jobs, edd, axis=1)
        times = batch.release[jobs], batch.duration[jobs], batch.due[jobs]
        yield Group(instances, jobs, normalise(*times, architecture.normalisation))


def chunks(batch: Batch, architecture: Architecture) -> Iterator[Group]:
    """The groups of `by_size`, cut small enough for one call of a network each."""
    for group in by_size(batch, architecture):
        step = max(PAIRS_AT_ONCE // group.jobs.shape[1] ** 2, 1)
        for first in range(0, len(group.jobs), step):
            yield Group(*(array[first : first + step] for array in group))


def normalise(
    release: Ints, duration: Ints, due: Ints, normalisation: Normalisation
) -> NDArray[np.float32]:
    """Divide each row's times, counted from its first release, by its own factor k."""
    origin = release.min(axis=1, keepdims=True)
    times = np.stack([release - origin, duration, due - origin], axis=2).astype(np.float64)
    last_release, _, last_due = times.max(axis=1).T
    factor = FACTORS[normalisation](last_release, times[..., 1].sum(axis=1), last_due)
    features: NDArray[np.float32] = (times / np.maximum(factor, 1)[:, None, None]).astype("f4")
    return features
