"""The settings of each stage. Their fields' names and values are hashed into parts' names."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from tardy_core.errors import InputError
from tardy_core.methods import METHODS, method_named
from tardy_core.model.features import Feature, refuse_unsupported
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Options
from tardy_core.pipeline.families import FAMILIES, family_named
from tardy_core.system.forms import Described, added
from tardy_core.system.own_code import is_own

Split = Literal["train", "validation", "test"]
Labeller = Literal["auto", "ilp", "ilp-waiting"]

MAX_SIZE = 1_000_000
"""The most jobs in a generated instance."""


@dataclass(frozen=True)
class Generation(Described):
    """Which instances to draw, equally over the family's (alpha, beta) cells.

    Args:
        counts: How many instances of each size (number of jobs).
        family: One of: thesis, thesis-wide, dps, dps-weighted, shop, correlated, seconds, mixed,
            repeated, parallel, unrelated, factory, assorted; or your own, as module:name.
        seed: The same counts, family and seed give the same instances.
        fixed: Draw the first instances of the family's fixed test set, whatever the seed.
    """

    counts: dict[int, int]
    family: str = "thesis"
    seed: int = 0
    fixed: bool = added(False)

    def __post_init__(self) -> None:
        if self.family not in FAMILIES and not is_own(self.family):
            choices = ", ".join(FAMILIES)
            raise InputError(
                f"there is no family {self.family!r}; choose from {choices}, or give module:name"
            )
        if not self.counts:
            raise InputError("counts is empty; give a number of instances for at least one size")
        for size, count in self.counts.items():
            if not 1 <= size <= MAX_SIZE:
                raise InputError(f"a size is {size}; give 1 to {MAX_SIZE:,} jobs")
            _at_least(1, f"the count for size {size}", count)
        Options(seed=self.seed)

    @property
    def features(self) -> Collection[Feature]:
        """What the instances may use; nothing, if they are plain."""
        return family_named(self.family).features


@dataclass(frozen=True)
class Labelling(Described):
    """Who solves the instances, and how many of them a second solver checks.

    Args:
        labeller: auto is Tardy's solver, ilp the first ILP, ilp-waiting the one that waits least.
        backend: The ILPs' solver. By default Gurobi, and HiGHS where its licence refuses.
        time_limit: Seconds for each label.
        cross_checks: Instances of each size that the ILP solves too: cp, if the ILP cannot take
            their features, and Tardy's solver, if an ILP labels.
        cross_check_max_size: The largest size to cross-check.
        cross_check_time_limit: Seconds for each.
        seed: The solvers' seed.
        gurobi: An ILP that Gurobi tries first: ilp or ilp-waiting. The labeller gets the rest.
        gurobi_per_size: The most instances of each size that Gurobi is offered.
        gurobi_max_size: The largest size that it is offered.
    """

    labeller: Labeller = "auto"
    backend: Literal["gurobi", "highs"] | None = None
    time_limit: float = DEFAULT_TIME_LIMIT
    cross_checks: int = 0
    cross_check_max_size: int | None = None
    cross_check_time_limit: float = DEFAULT_TIME_LIMIT
    seed: int = 0
    gurobi: Literal["ilp", "ilp-waiting"] | None = added(None)
    gurobi_per_size: int | None = added(None)
    gurobi_max_size: int | None = added(None)

    def __post_init__(self) -> None:
        Options(self.time_limit, self.seed)
        _at_least(0, "gurobi_per_size", self.gurobi_per_size)
        Options(self.cross_check_time_limit)
        _at_least(0, "cross_checks", self.cross_checks)

    def refuse_unsupported(self, features: Collection[Feature]) -> None:
        """Raise `InputError` unless the labeller takes instances with these features."""
        waits = self.labeller == "ilp-waiting"
        supported = [Feature.REQUIRED] if waits else METHODS[self.labeller].supports
        refuse_unsupported(features, supported, f"the labeller {self.labeller}", "use auto")


@dataclass(frozen=True)
class Resampling(Described):
    """Which of the labelled instances a network may learn from.

    Args:
        cap: The most instances to keep of each size and source, over all splits.
        max_size: The largest size to keep.
        seed: Seeds the choice.
    """

    cap: int
    max_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        _at_least(1, "cap", self.cap)
        _at_least(1, "max_size", self.max_size)
        Options(seed=self.seed)


@dataclass(frozen=True)
class Entrant(Described):
    """A method as it is entered in an evaluation.

    Args:
        method: One of: auto, greedy, noisy-greedy, guided, edd, ilp, cp, transformer, lstm;
            or your own function or network, as module:name.
        backend: By default, the first that takes the instance.
        model: A model_id, for auto or a learned method; by default, the shipped model.
        name: Its name on a chart; by default, the method.
        time_limit: Seconds for each instance.
        max_size: The largest size to give it.
        per_size: Fewer instances of each size, if it is slow.
        where_allowed: Leave out the instances whose features it lacks, or that a licence refuses.
    """

    method: str
    backend: str | None = None
    model: str | None = None
    name: str | None = None
    time_limit: float = DEFAULT_TIME_LIMIT
    max_size: int | None = None
    per_size: int | None = None
    where_allowed: bool = added(False)

    def __post_init__(self) -> None:
        # Entrants are also made from stored settings, so this imports nothing.
        if not is_own(self.method) and self.backend not in (
            None,
            *method_named(self.method).backends,
        ):
            choices = ", ".join(METHODS[self.method].backends)
            raise InputError(f"{self.method} has no back end {self.backend!r}; choose {choices}")
        Options(self.time_limit)
        _at_least(1, "per_size", self.per_size)

    def refuse_unsupported(self, features: Collection[Feature]) -> None:
        """Raise `InputError` unless the method takes instances with these features."""
        able = (name for name, each in METHODS.items() if {*features} <= {*each.supports})
        remedy = f"choose the entrants from {', '.join(able)}"
        supported = method_named(self.method).supports
        refuse_unsupported(features, supported, f"the entrant {self.method}", remedy)


@dataclass(frozen=True)
class Evaluation(Described):
    """Which instances the entrants solve: the first so many of each size, in each labelling.

    Args:
        split: None takes all splits: for sets never trained on.
        per_size: Instances of each size; None takes all.
        seed: The methods' seed.
        sizes: Only these sizes.
    """

    split: Split | None = "test"
    per_size: int | None = 50
    seed: int = 0
    sizes: tuple[int, ...] | None = added(None)

    def __post_init__(self) -> None:
        _at_least(1, "per_size", self.per_size)
        Options(seed=self.seed)


def refuse_to_train(features: Collection[Feature], remedy: str) -> None:
    """Raise `InputError` if there are any features, as networks learn from plain instances."""
    refuse_unsupported(features, (), "a network's training", remedy)


def _at_least(least: int, name: str, value: int | None) -> None:
    if value is not None and value < least:
        raise InputError(f"{name} is {value}; give {least} or more")
