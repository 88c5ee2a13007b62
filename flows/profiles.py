"""The profiles of `tardy run`: each names a `Plan`, the settings of all the stages."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from tardy_core.learning.loggers import LoggerName, require_loggers
from tardy_core.learning.settings import Architecture, Hardware, Training
from tardy_core.model.features import Feature
from tardy_core.pipeline.settings import (
    Entrant,
    Evaluation,
    Generation,
    Labelling,
    Resampling,
    refuse_to_train,
)
from tardy_core.system.forms import Described, added

Profile = Literal["smoke", "demo", "thesis"]
Stage = Literal["generate", "label", "validate", "resample", "train", "evaluate", "publish"]


@dataclass(frozen=True)
class OwnData:
    """An imported data set: its part, its features, and whether a network can learn from it."""

    dataset: str
    features: tuple[Feature, ...]
    trainable: bool


@dataclass(frozen=True)
class Plan(Described):
    """Everything that decides a run's rows.

    Args:
        entrants: One of the trained method and no model gets the run's.
        hardware: Where to train.
        loggers: Any of tensorboard, mlflow and csv; they write under the workspace's logs.
        fixed_tests: Evaluate on the family's fixed test set, and not on this run's test split.
    """

    generation: Generation
    labelling: Labelling
    resampling: Resampling
    training: Training
    evaluation: Evaluation
    entrants: tuple[Entrant, ...]
    hardware: Hardware = field(default_factory=Hardware)
    loggers: tuple[LoggerName, ...] = added(())
    fixed_tests: bool = added(True)

    @property
    def tests(self) -> Generation | None:
        """The part of the fixed test set that it evaluates on, if it does."""
        per_size, drawn = self.evaluation.per_size, self.generation
        if not (self.fixed_tests and per_size and self.evaluation.split == "test"):
            return None
        counts = {size: min(count, per_size) for size, count in drawn.counts.items()}
        return Generation(counts, drawn.family, fixed=True)

    def seeded(self, seed: int) -> "Plan":
        """The same plan, with this seed in every stage."""
        stages = ("generation", "labelling", "resampling", "training", "evaluation")
        return replace(self, **{name: replace(getattr(self, name), seed=seed) for name in stages})

    def stages(
        self, only: Collection[Stage] | None = None, data: OwnData | None = None
    ) -> list[Stage]:
        """The stages to run, in order: `only` these, or all that apply. Shops train no network.

        With `data`, nothing is generated.

        Raises:
            InputError: One of them cannot take the instances' features.
        """
        features, training = (
            data.features if data else self.generation.features,
            ("resample", "train"),
        )
        trainable = data.trainable if data else not features
        usual = [stage for stage in get_args(Stage) if trainable or stage not in training]
        wanted = [stage for stage in get_args(Stage) if stage in (only or usual)]
        wanted = [stage for stage in wanted if not (data and stage == "generate")]
        require_loggers(self.loggers)
        if "label" in wanted:
            self.labelling.refuse_unsupported(features)
        if {*wanted} & {*training} and not trainable:
            refuse_to_train(features, "leave out the stages resample and train")
        for entrant in self.entrants if "evaluate" in wanted else ():
            entrant.refuse_unsupported(() if entrant.where_allowed else features)
        return wanted

    def entrants_with(self, model_id: str) -> list[Entrant]:
        """The entrants, with this model for those of the trained method that name none."""
        method = self.training.architecture.method
        return [
            replace(each, model=model_id) if each.method == method and not each.model else each
            for each in self.entrants
        ]


def _entrants(ilp: Entrant, repair_seconds: float, with_gurobi: bool = True) -> tuple[Entrant, ...]:
    transformer = Entrant("transformer", time_limit=repair_seconds)
    gurobi = [replace(ilp, backend="gurobi", where_allowed=True)] * with_gurobi
    return (transformer, Entrant("edd"), Entrant("greedy"), ilp, *gurobi, Entrant("auto"))


_UNBALANCED = (
    {5: 36_000, 10: 36_000}
    | dict.fromkeys(range(15, 31, 5), 12_600)
    | dict.fromkeys((35, 40), 7_200)
    | dict.fromkeys((45, 50), 4_500)
    | dict.fromkeys((60, 80, 100), 450)
)
"""Shaped like the thesis's counts: very many small instances, and few large ones."""

PROFILES: dict[Profile, Plan] = {
    "smoke": Plan(
        Generation({5: 900, 10: 900, 15: 900, 20: 900, 30: 180}),
        Labelling(cross_checks=2),
        Resampling(cap=810, max_size=20),
        Training(Architecture(width=32, layers=2), steps=300, validations=5),
        Evaluation(per_size=18),
        _entrants(Entrant("ilp", "highs", time_limit=2.0, per_size=3), 2.0, with_gurobi=False),
    ),
    "demo": Plan(
        Generation(_UNBALANCED),
        Labelling(
            time_limit=2.0,
            cross_checks=2,
            cross_check_time_limit=2.0,
            gurobi="ilp",
            gurobi_per_size=720,
            gurobi_max_size=15,
        ),
        Resampling(cap=4_500, max_size=50),
        Training(steps=2_500),
        Evaluation(per_size=27),
        _entrants(Entrant("ilp", "highs", time_limit=3.0, per_size=5), repair_seconds=2.0),
    ),
    "thesis": Plan(
        Generation(dict.fromkeys(range(5, 101), 9_900) | dict.fromkeys(range(110, 140, 10), 900)),
        Labelling(cross_checks=9, gurobi="ilp-waiting"),
        Resampling(cap=9_000, max_size=100),
        Training(steps=100_000, learning_rate=1e-3, validations=50, patience=15),
        Evaluation(per_size=90),
        _entrants(Entrant("ilp", "highs", time_limit=60.0, per_size=9), repair_seconds=10.0),
    ),
}
