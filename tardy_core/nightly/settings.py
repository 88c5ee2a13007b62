"""The settings of a night, of its tuning and of its trial."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tardy_core.errors import InputError
from tardy_core.learning.settings import Hardware, Training
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Options
from tardy_core.pipeline.runs import key
from tardy_core.pipeline.settings import Generation, Labelling, Resampling, refuse_to_train

TRAINING_SHARE = 0.5
"""Of a night's budget. A training that uses it up ends with its best weights so far."""

TIME_SHARES, LEAST_GROUPS = (1 / 16, 1 / 4, 1), 3
"""A trial of `auto` has these shares of the time limit, and at least so many groups of tables."""

_TUNING_SHARE_ALONE, _TUNING_SHARE = 0.93, 0.3
"""Of what is left of the budget, at most: without a training to follow, and with one."""


@dataclass(frozen=True)
class Tuning:
    """How the search of `auto` is tuned."""

    minutes: float = 14.0
    """With its trial; 0 turns it off."""
    time_limit: float = DEFAULT_TIME_LIMIT
    """The seconds that planners give a solve."""

    def __post_init__(self) -> None:
        if not self.minutes >= 0:
            raise InputError(f"minutes is {self.minutes}; give 0 or more")
        Options(self.time_limit)
        if 0 < self.minutes < (least := 2 * LEAST_GROUPS * sum(TIME_SHARES) * self.time_limit / 60):
            raise InputError(
                f"minutes is {self.minutes:g}, too few to tune and try solves of "
                f"{self.time_limit:g} s; give over {least:.3g}, or a shorter time_limit"
            )

    def seconds(self, left: float, alone: bool) -> float:
        """Its time, of the seconds `left` in a night that may have a training too."""
        return min(60 * self.minutes, left * (_TUNING_SHARE_ALONE if alone else _TUNING_SHARE))


@dataclass(frozen=True)
class Trial:
    """How the challenger is set against the champion."""

    per_size: int = 100
    """Fresh generated instances of each size."""
    least_instances: int = 30
    """With fewer there is not enough evidence."""
    significance: float = 0.01
    """The chance, each night, of promoting a challenger that is no better."""
    backend: str = "tardy"
    time_limit: float = 2.0

    def __post_init__(self) -> None:
        _positive(self, "per_size", "least_instances")
        if not 0.001 <= self.significance < 1:
            raise InputError(f"significance is {self.significance}; give 0.001 or more, below 1")
        Options(self.time_limit)


@dataclass(frozen=True)
class Night:
    """Everything that decides a night, apart from the inbox and the champion."""

    generation: Generation
    labelling: Labelling
    resampling: Resampling
    training: Training
    trial: Trial = field(default_factory=Trial)
    hardware: Hardware = field(default_factory=Hardware)
    tuning: Tuning = field(default_factory=Tuning)
    retrain: Literal["when new", "always", "never"] = "when new"
    """When the network is retrained: by default, if the inbox or the pipeline has something new."""
    from_scratch: bool = False
    """Train `training.architecture` anew, where a challenger otherwise continues the champion."""
    budget_minutes: float = 60.0
    keep_nights: int = 7
    """How many nights' generated instances are kept and trained on."""

    def __post_init__(self) -> None:
        _positive(self, "budget_minutes", "keep_nights")
        refuse_to_train(self.generation.features, "give nights a family of plain instances")

    @property
    def method(self) -> str:
        """The learned method whose champion the night challenges."""
        return self.training.architecture.method

    @property
    def training_seconds(self) -> float:
        """The training's share of the budget."""
        return 60 * self.budget_minutes * TRAINING_SHARE

    def of_run(self, run_id: str) -> "Night":
        """With seeds that are new each night, and the same again when a night is resumed."""
        seed = int(key(run_id), 16) % 2**31
        stages = ("generation", "resampling", "training")
        return replace(self, **{name: replace(getattr(self, name), seed=seed) for name in stages})


def _positive(settings: object, *names: str) -> None:
    for name in names:
        if not (value := getattr(settings, name)) > 0:
            raise InputError(f"{name} is {value}; give a number above 0")
