"""What each stage can be told."""

from dataclasses import dataclass, field
from typing import Literal

from tardy_core.errors import InputError
from tardy_core.methods import METHODS
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Options
from tardy_core.pipeline.families import FAMILIES

Split = Literal["train", "validation", "test"]
Labeller = Literal["auto", "ilp", "ilp-waiting"]

MAX_SIZE = 1_000_000


def about(description: str) -> dict[str, str]:
    """A field's metadata, with the description that Prefect's form shows."""
    return {"description": description}


def _at_least(least: int, name: str, value: int | None) -> None:
    if value is not None and value < least:
        raise InputError(f"{name} is {value}; give {least} or more")


@dataclass(frozen=True)
class Generation:
    """Which instances to draw, equally over the family's (alpha, beta) cells."""

    counts: dict[int, int] = field(
        metadata=about("How many instances of each size (number of jobs).")
    )
    family: str = field(default="thesis", metadata=about(f"One of: {', '.join(FAMILIES)}."))
    seed: int = field(
        default=0, metadata=about("The same counts, family and seed give the same instances.")
    )

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            choices = ", ".join(FAMILIES)
            raise InputError(f"there is no family {self.family!r}; choose from {choices}")
        if not self.counts:
            raise InputError("counts is empty; give a number of instances for at least one size")
        for size, count in self.counts.items():
            if not 1 <= size <= MAX_SIZE:
                raise InputError(f"a size is {size}; give 1 to {MAX_SIZE:,} jobs")
            _at_least(1, f"the count for size {size}", count)
        Options(seed=self.seed)


@dataclass(frozen=True)
class Labelling:
    """Who solves the instances, and how many of them a second solver checks."""

    labeller: Labeller = field(
        default="auto",
        metadata=about(
            "auto is Tardy's solver, ilp the first ILP, ilp-waiting the one that waits least."
        ),
    )
    backend: Literal["gurobi", "highs"] | None = field(
        default=None,
        metadata=about("The ILPs' solver. By default Gurobi, and HiGHS where its licence refuses."),
    )
    time_limit: float = field(default=DEFAULT_TIME_LIMIT, metadata=about("Seconds for each label."))
    cross_checks: int = field(
        default=0,
        metadata=about(
            "Instances of each size that the ILP solves too (Tardy's solver, if an ILP labels)."
        ),
    )
    cross_check_max_size: int | None = field(
        default=None, metadata=about("The largest size to cross-check.")
    )
    cross_check_time_limit: float = field(
        default=DEFAULT_TIME_LIMIT, metadata=about("Seconds for each.")
    )
    seed: int = field(default=0, metadata=about("The solvers' seed."))

    def __post_init__(self) -> None:
        Options(self.time_limit, self.seed)
        Options(self.cross_check_time_limit)
        _at_least(0, "cross_checks", self.cross_checks)


@dataclass(frozen=True)
class Resampling:
    """Which of the labelled instances a network may learn from."""

    cap: int = field(
        metadata=about("The most instances to keep of each size and source, over all splits.")
    )
    max_size: int | None = field(default=None, metadata=about("The largest size to keep."))
    seed: int = field(default=0, metadata=about("Seeds the choice."))

    def __post_init__(self) -> None:
        _at_least(1, "cap", self.cap)
        _at_least(1, "max_size", self.max_size)
        Options(seed=self.seed)


@dataclass(frozen=True)
class Entrant:
    """A method as it is entered in an evaluation."""

    method: str = field(metadata=about(f"One of: {', '.join(METHODS)}."))
    backend: str | None = field(
        default=None, metadata=about("By default, the first that takes the instance.")
    )
    model: str | None = field(default=None, metadata=about("A model_id, for a learned method."))
    name: str | None = field(
        default=None, metadata=about("Its name on a chart; by default, the method.")
    )
    time_limit: float = field(
        default=DEFAULT_TIME_LIMIT, metadata=about("Seconds for each instance.")
    )
    max_size: int | None = field(default=None, metadata=about("The largest size to give it."))
    per_size: int | None = field(
        default=None, metadata=about("Fewer instances of each size, if it is slow.")
    )

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            choices = ", ".join(METHODS)
            raise InputError(f"there is no method {self.method!r}; choose from {choices}")
        if self.backend not in (None, *METHODS[self.method].backends):
            choices = ", ".join(METHODS[self.method].backends)
            raise InputError(f"{self.method} has no back end {self.backend!r}; choose {choices}")
        Options(self.time_limit)
        _at_least(1, "per_size", self.per_size)


@dataclass(frozen=True)
class Evaluation:
    """Which instances the entrants solve: the first so many of each size, in each labelling."""

    split: Split | None = field(
        default="test", metadata=about("None takes all splits: for sets never trained on.")
    )
    per_size: int | None = field(
        default=50, metadata=about("Instances of each size; None takes all.")
    )
    seed: int = field(default=0, metadata=about("The methods' seed."))

    def __post_init__(self) -> None:
        _at_least(1, "per_size", self.per_size)
        Options(seed=self.seed)
