"""The profiles of `tardy run`: each names a `Plan`, the settings of all the stages."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from tardy_core.learning.settings import Architecture, Hardware, Training
from tardy_core.pipeline.settings import (
    Entrant,
    Evaluation,
    Generation,
    Labelling,
    Resampling,
    refuse_to_train,
)
from tardy_core.system.forms import Described

Profile = Literal["smoke", "demo", "thesis"]
Stage = Literal["generate", "label", "validate", "resample", "train", "evaluate", "publish"]


@dataclass(frozen=True)
class Plan(Described):
    """Everything that decides a run's rows.

    Args:
        entrants: One of the trained method and no model gets the run's.
        hardware: Where to train.
    """

    generation: Generation
    labelling: Labelling
    resampling: Resampling
    training: Training
    evaluation: Evaluation
    entrants: tuple[Entrant, ...]
    hardware: Hardware = field(default_factory=Hardware)

    def seeded(self, seed: int) -> "Plan":
        """The same plan, with this seed in every stage."""
        stages = ("generation", "labelling", "resampling", "training", "evaluation")
        return replace(self, **{name: replace(getattr(self, name), seed=seed) for name in stages})

    def stages(self, only: Collection[Stage] | None = None) -> list[Stage]:
        """The stages to run, in order: `only` these, or all that apply. Shops train no network.

        Raises:
            InputError: One of them cannot take the features of the family.
        """
        features, training = self.generation.features, ("resample", "train")
        usual = [stage for stage in get_args(Stage) if not (features and stage in training)]
        wanted = [stage for stage in get_args(Stage) if stage in (only or usual)]
        if "label" in wanted:
            self.labelling.refuse_unsupported(features)
        if {*wanted} & {*training}:
            refuse_to_train(features, "leave out the stages resample and train")
        for entrant in self.entrants if "evaluate" in wanted else ():
            entrant.refuse_unsupported(features)
        return wanted

    def entrants_with(self, model_id: str) -> list[Entrant]:
        """The entrants, with this model for those of the trained method that name none."""
        method = self.training.architecture.method
        return [
            replace(each, model=model_id) if each.method == method and not each.model else each
            for each in self.entrants
        ]


def _entrants(ilp: Entrant, repair_seconds: float) -> tuple[Entrant, ...]:
    transformer = Entrant("transformer", time_limit=repair_seconds)
    return (transformer, Entrant("edd"), Entrant("greedy"), ilp, Entrant("auto"))


PROFILES: dict[Profile, Plan] = {
    "smoke": Plan(
        Generation({5: 900, 10: 900, 15: 900, 20: 900, 30: 180}),
        Labelling(cross_checks=2),
        Resampling(cap=810, max_size=20),
        Training(Architecture(width=32, layers=2), steps=300, validations=5),
        Evaluation(per_size=18),
        _entrants(Entrant("ilp", "highs", time_limit=2.0, per_size=3), repair_seconds=2.0),
    ),
    "demo": Plan(
        Generation(dict.fromkeys(range(5, 55, 5), 9_000) | dict.fromkeys((60, 80, 100), 450)),
        Labelling(time_limit=2.0, cross_checks=2, cross_check_time_limit=2.0),
        Resampling(cap=8_100, max_size=50),
        Training(steps=2_500),
        Evaluation(per_size=27),
        _entrants(Entrant("ilp", "highs", time_limit=3.0, per_size=5), repair_seconds=2.0),
    ),
    "thesis": Plan(
        Generation(dict.fromkeys(range(5, 101), 9_900) | dict.fromkeys(range(110, 140, 10), 900)),
        Labelling(cross_checks=9),
        Resampling(cap=9_000, max_size=100),
        Training(steps=100_000, learning_rate=1e-3, validations=50),
        Evaluation(per_size=90),
        _entrants(Entrant("ilp", "highs", time_limit=60.0, per_size=9), repair_seconds=10.0),
    ),
}
