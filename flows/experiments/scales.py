"""How much data and training the experiments get."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from flows.experiments.design import Data, Net
from tardy_core.learning.settings import Architecture, Training
from tardy_core.pipeline.settings import Generation, Labelling, Resampling
from tardy_core.studies.flowshop.settings import Study

ScaleName = Literal["quick", "thesis"]
ThesisFamily = Literal["thesis", "thesis-wide"]

CHAPTER_5 = (
    dict.fromkeys(range(5, 11), 100_000)
    | dict.fromkeys(range(11, 34), 13_000)
    | dict.fromkeys(range(34, 41), 7_000)
    | dict.fromkeys(range(45, 61, 5), 1_200)
    | dict.fromkeys(range(65, 101, 5), 600)
)
"""The thesis's instances of each size that it trains on, over all splits."""

_TEST_SIZES = (10, 20, 30, 40, 60, 80, 100, 130, 160)

NO_CAP = 10**9
"""A cap on resampling that keeps every instance."""


@dataclass(frozen=True)
class Scale:
    """Amounts are stated at the thesis's scale, and `share` of each is taken."""

    share: float
    training: Training
    test_sizes: tuple[int, ...]
    tests: int
    """Test instances of each size."""
    time_limit: float
    """Seconds for a test instance's label, and for each entrant that is timed."""
    family: ThesisFamily = "thesis"
    study: Study = field(default_factory=Study)
    """The flow-shop paper's own scale is small enough for every scale."""

    @property
    def short_training(self) -> Training:
        """A third of the steps, for small data sets."""
        return replace(self.training, steps=max(self.training.steps // 3, 1))

    def amount(self, full: int) -> int:
        """This scale's share of a number of instances."""
        return max(round(full * self.share), 1)

    def data(self, counts: dict[int, int]) -> Data:
        """Instances to train on. Those that are slow to prove are not worth the wait."""
        amounts = {size: self.amount(count) for size, count in counts.items()}
        return Data(Generation(amounts, self.family), Labelling(time_limit=self.time_limit / 10))

    def test(self, sizes: Iterable[int] = (), family: str | None = None) -> Data:
        """Instances that no network has seen."""
        counts = dict.fromkeys(sizes or self.test_sizes, self.tests)
        generation = Generation(counts, family or self.family, seed=1)
        return Data(generation, Labelling(time_limit=self.time_limit))

    def net(self, max_size: int) -> Net:
        """The thesis's net-25, net-50 and so on: its unbalanced data, up to a size."""
        resampling = Resampling(NO_CAP, max_size)
        return Net(f"net-{max_size}", self.data(CHAPTER_5), resampling, self.training)


SCALES: dict[ScaleName, Scale] = {
    "quick": Scale(
        share=0.1,
        training=Training(
            Architecture(width=32, heads=2), steps=1500, learning_rate=6e-3, validations=3
        ),
        test_sizes=_TEST_SIZES,
        tests=72,
        time_limit=1.0,
    ),
    "thesis": Scale(
        share=1.0,
        training=Training(steps=25_000, batch_size=256, learning_rate=3e-3, validations=10),
        test_sizes=_TEST_SIZES,
        tests=180,
        time_limit=3.0,
    ),
}
