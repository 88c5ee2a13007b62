"""How many of the CPU's threads a network computes on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def network_threads() -> Iterator[None]:
    """One thread, unless `OMP_NUM_THREADS` is set; then the caller's own number again.

    Torch's threads wait for each other after every operation. These networks' operations are so
    small that a second thread gains little, and costs many times over if its core is busy.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if "OMP_NUM_THREADS" in os.environ else 1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
