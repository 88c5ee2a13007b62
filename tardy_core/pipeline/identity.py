"""Hashes an instance to its id, and derives its split from the id."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tardy_core.arrays import Ints

Hashes = NDArray[np.uint64]

_DIGITS = 16
_SPLITS = pa.array(["train", "train", "train", "validation", "test"])


def hashes_of(offsets: Ints, release: Ints, duration: Ints, due: Ints, weight: Ints) -> Hashes:
    """64 bits for each instance, the same for any order of its jobs and any origin of time.

    Jobs are shifted so that the first release is 0 and hashed one by one. The sum of their hashes
    is a hash of the sorted jobs that needs no sort.
    """
    sizes = np.diff(offsets)
    filled = sizes > 0
    first = np.minimum.reduceat(release, offsets[:-1][filled])
    origin = np.repeat(first, sizes[filled])
    jobs = np.zeros(len(origin), np.uint64)
    for values in (release - origin, duration, due - origin, weight):
        jobs = _mixed(jobs + values.view(np.uint64))
    totals = np.zeros(len(sizes), np.uint64)
    totals[filled] = np.add.reduceat(jobs, offsets[:-1][filled])
    return _mixed(totals)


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
