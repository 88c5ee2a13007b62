"""The settings that every method is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import NamedTuple

from tardy_core.arrays import Ints
from tardy_core.errors import InputError

DEFAULT_TIME_LIMIT = 10.0


class Progress(NamedTuple):
    """Where a long solve stands."""

    seconds: float
    objective: int
    lower_bound: int


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `solve`, checked."""

    time_limit: float = DEFAULT_TIME_LIMIT
    seed: int = 0
    threads: int | None = None
    backend: str | None = None
    model: Path | None = None
    initial: Ints | None = None
    progress: Callable[[Progress], None] | None = None
    initial_machine: Ints | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.time_limit, Real) and self.time_limit > 0):
            raise InputError(f"the time limit is {self.time_limit!r}; give seconds above 0")
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**31):
            raise InputError(f"the seed is {self.seed!r}; give an integer from 0 to 2^31 - 1")
        if not (self.threads is None or (isinstance(self.threads, Integral) and self.threads > 0)):
            raise InputError(f"threads is {self.threads!r}; give 1 or more")

    @property
    def workers(self) -> int:
        """The threads to use: those asked for, or one for each core that the process may use."""
        return self.threads or _usable_cores()


@cache
def _usable_cores() -> int:
    """Within the process's affinity and its container's quota."""
    from joblib import cpu_count  # Takes 30 ms, which a solve that needs no search is spared.

    return int(cpu_count())
