"""The profiles of `tardy night`: each names the settings of a whole night."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flows.overrides import changed
from flows.profiles import Profile
from tardy_core.learning.settings import GUIDE, Training
from tardy_core.nightly.settings import Night, Trial, Tuning
from tardy_core.pipeline.settings import Generation, Labelling, Resampling

_CONTINUED = Training(GUIDE, batch_size=32, learning_rate=5e-4)
"""At a quarter of the rate that made the shipped weights, so as not to undo them."""

NIGHTS: dict[Profile, Night] = {
    "smoke": Night(
        Generation({10: 450, 15: 450, 20: 450}, "assorted"),
        Labelling(time_limit=1.0, cross_checks=1),
        Resampling(cap=900, max_size=100),
        replace(_CONTINUED, steps=60, validations=2),
        Trial(per_size=36),
        tuning=Tuning(minutes=0.4, time_limit=0.4),
        budget_minutes=10,
    ),
    "demo": Night(
        Generation({20: 1_360, 35: 1_360, 50: 1_360}, "assorted"),
        Labelling(time_limit=1.0, cross_checks=1, cross_check_time_limit=2.0),
        Resampling(cap=9_000, max_size=200),
        replace(_CONTINUED, steps=1_000, validations=4),
        Trial(per_size=270),
    ),
    "thesis": Night(
        Generation(dict.fromkeys(range(20, 101, 20), 9_000), "assorted"),
        Labelling(time_limit=2.0, cross_checks=2),
        Resampling(cap=45_000, max_size=200),
        replace(_CONTINUED, steps=30_000, validations=30),
        Trial(per_size=450),
        tuning=Tuning(minutes=90),
        budget_minutes=360,
    ),
}


def night_for(profile: Profile, seed: int, changes: Mapping[str, Any] | None = None) -> Night:
    """The profile with `changes` made. `seed` goes into the run's id, and so into its seeds.

    Whoever changes how the network learns is taken to want it retrained, unless `retrain` is given.
    """
    night = NIGHTS[profile]
    if {"generation", "training", "from_scratch"} & {*(changes or ())}:
        night = replace(night, retrain="always")
    return changed(replace(night, generation=replace(night.generation, seed=seed)), changes or {})
