"""The named settings of a night."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flows.overrides import changed
from flows.profiles import Profile
from tardy_core.learning.settings import Architecture, Training
from tardy_core.nightly.settings import Night, Trial
from tardy_core.pipeline.settings import Generation, Labelling, Resampling

NIGHTS: dict[Profile, Night] = {
    "smoke": Night(
        Generation({10: 450, 15: 450, 20: 450}),
        Labelling(time_limit=1.0, cross_checks=1),
        Resampling(cap=900, max_size=100),
        Training(Architecture(width=32, layers=2), steps=200, learning_rate=2e-3, validations=4),
        Trial(per_size=36),
        budget_minutes=10,
    ),
    "demo": Night(
        Generation(dict.fromkeys(range(10, 60, 10), 2_700)),
        Labelling(time_limit=2.0, cross_checks=1, cross_check_time_limit=2.0),
        Resampling(cap=9_000, max_size=200),
        Training(steps=2_500, learning_rate=1e-3),
        Trial(per_size=270),
    ),
    "thesis": Night(
        Generation(dict.fromkeys(range(5, 105, 5), 9_000)),
        Labelling(cross_checks=2),
        Resampling(cap=45_000, max_size=200),
        Training(steps=50_000, learning_rate=5e-4, validations=50),
        Trial(per_size=450),
        budget_minutes=360,
    ),
}


def night_for(profile: Profile, seed: int, changes: Mapping[str, Any] | None = None) -> Night:
    """The seed goes into the run's id, from which each night's own seeds follow."""
    night = NIGHTS[profile]
    return changed(replace(night, generation=replace(night.generation, seed=seed)), changes or {})
