"""Hashes an instance to its id, and derives its split from the id."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tardy_core.arrays import Ints
from tardy_core.model.batch import Batch
from tardy_core.model.features import COLUMNS, Feature
from tardy_core.model.instance import Instance

Hashes = NDArray[np.uint64]

_DIGITS = 16
_SPLITS = pa.array(["train", "train", "train", "validation", "test"])


def hashes_of(instances: Sequence[Instance]) -> Hashes:
    """64 bits for each instance, the same for any order of its jobs and any origin of time."""
    if isinstance(instances, Batch):
        return plain_hashes(**vars(instances))
    return np.concatenate([np.empty(0, np.uint64), *map(_hash, instances)])


def plain_hashes(offsets: Ints, release: Ints, duration: Ints, due: Ints, weight: Ints) -> Hashes:
    """The same for plain instances, in a batch's columns.

    Jobs are shifted so that the first release is 0 and hashed one by one. The sum of their hashes
    is a hash of the sorted jobs that needs no sort.
    """
    sizes = np.diff(offsets)
    filled = sizes > 0
    first = np.minimum.reduceat(release, offsets[:-1][filled])
    origin = np.repeat(first, sizes[filled])
    jobs = _rows(release - origin, duration, due - origin, weight)
    totals = np.zeros(len(sizes), np.uint64)
    totals[filled] = np.add.reduceat(jobs, offsets[:-1][filled])
    return _mixed(totals)


def _hash(instance: Instance) -> Hashes:
    """Each table of the instance adds the sum of its rows' hashes, so an unused one adds nothing.

    It does not matter which of a job's windows is its own. Machines and families keep their
    numbers. A table's place in `tables` is hashed too, so a new one goes last.
    """
    if not (used := instance.features):
        columns = (getattr(instance, name) for name in COLUMNS)
        return plain_hashes(np.array([0, len(instance)]), *columns)
    job, release, duration, due = instance.windows
    origin = release.min() if len(release) else 0
    machine = instance.window_machine if Feature.MACHINE in used else np.full_like(job, -1)
    windows = np.zeros(len(instance), np.uint64)
    np.add.at(windows, job, _rows(release - origin, duration, due - origin, machine))
    family = instance.family * (Feature.FAMILY in used)
    setups = np.array(instance.setups, ndmin=3)
    setups = setups[0] if (setups == setups[0]).all() else setups
    pauses = instance.pauses if Feature.PAUSES in used else instance.pauses[:0]
    jobs = _rows(windows, instance.weight, instance.required.astype(np.int64), family)
    tables = (
        jobs,
        _rows(np.array([instance.machines])),
        _rows(*np.nonzero(setups), setups[setups > 0]),
        _rows(*(instance.downtime - [0, origin, origin]).T),
        _rows(*(instance.initial_state - [0, 0, origin]).T),
        _rows(*jobs[np.unique(instance.after, axis=0)].T),
        _rows(*(pauses - [0, origin, 0]).T),
    )
    sums = (_mixed(rows + np.uint64(place)).sum() for place, rows in enumerate(tables))
    return _mixed(np.fromiter(sums, np.uint64).sum(keepdims=True))


def _rows(*columns: Ints | Hashes) -> Hashes:
    """A hash of each row of these columns."""
    rows = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        rows = _mixed(rows + values.view(np.uint64))
    return rows


def _mixed(bits: Hashes) -> Hashes:
    """One step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def as_ids(hashes: Hashes) -> pa.Array:
    """Hashes as hexadecimal text, which no spreadsheet or browser rounds."""
    digits = pa.py_buffer(hashes.astype(">u8").tobytes().hex().encode())
    return pa.Array.from_buffers(pa.binary(_DIGITS), len(hashes), [None, digits]).cast(pa.string())


def as_hashes(ids: pa.ChunkedArray) -> Hashes:
    """The inverse of `as_ids`."""
    fixed = ids.combine_chunks().cast(pa.binary(_DIGITS))
    digits = fixed.buffers()[1].slice(fixed.offset * _DIGITS, len(fixed) * _DIGITS)
    return np.frombuffer(bytes.fromhex(digits.to_pybytes().decode()), ">u8").astype(np.uint64)


def splits_of(hashes: Hashes) -> pa.Array:
    """60% train, 20% validation and 20% test."""
    return _SPLITS.take(hashes % np.uint64(len(_SPLITS)))
