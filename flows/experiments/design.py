"""Describes an experiment as a value: its data, its networks and its entrants."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from tardy_core.learning.settings import Training
from tardy_core.pipeline.settings import Entrant, Generation, Labelling, Resampling

Figure = Literal["gap", "intervals", "time", "trade-off", "reliability"]

GREEDY = Entrant("greedy")


class Data(NamedTuple):
    """Instances, and who labels them."""

    generation: Generation
    labelling: Labelling


@dataclass(frozen=True)
class Net:
    """A network to train. Experiments that agree on all but its name share the model."""

    name: str
    data: Data
    resampling: Resampling
    training: Training

    def trained(self, name: str, **changes: Any) -> "Net":
        """The same but for these fields of `Training`."""
        return replace(self, name=name, training=replace(self.training, **changes))

    def shaped(self, name: str, **changes: Any) -> "Net":
        """The same but for these fields of `Architecture`."""
        return self.trained(name, architecture=replace(self.training.architecture, **changes))

    def capped(self, name: str, cap: int) -> "Net":
        """The same, on at most `cap` instances of each size."""
        return replace(self, name=name, resampling=replace(self.resampling, cap=cap))

    @property
    def entrant(self) -> Entrant:
        """With Tardy's own repair, which keeps the same jobs on time as the CP solvers do."""
        return Entrant(self.training.architecture.method, "tardy", self.name, self.name)


@dataclass(frozen=True)
class Experiment:
    """Networks to train, and who then solves which unseen instances."""

    title: str
    nets: tuple[Net, ...]
    tests: tuple[Data, ...]
    entrants: tuple[Entrant, ...]
    """A learned one has its net's name as `model`. The others are compared with the first."""
    figures: tuple[Figure, ...] = ("gap", "intervals")
    per_size: int | None = None
    """Fewer of the test instances of each size, where entrants are slow."""


def contest(title: str, nets: list[Net], test: Data, *others: Entrant) -> Experiment:
    """The usual experiment: these networks and greedy on one test set."""
    entrants = (*(net.entrant for net in nets), *others, GREEDY)
    return Experiment(title, tuple(nets), (test,), entrants)
