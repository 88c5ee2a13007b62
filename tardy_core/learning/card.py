"""Reads and writes a model's card, `model.json`: how it was made. Nothing here imports torch."""

import json
from dataclasses import dataclass
from pathlib import Path

from tardy_core.errors import InputError
from tardy_core.learning.checksums import read_verified
from tardy_core.learning.settings import Architecture, Training
from tardy_core.system.forms import added, stated_fields

FORMAT = 2
"""The version of `model.json` that this Tardy writes. Format 1 lacks the `added` fields."""
CARD = "model.json"
SHIPPED = Path(__file__).with_name("weights")
"""Holds a model's folder for each learned method."""


@dataclass(frozen=True)
class Point:
    """One validation: a point on the training curve."""

    step: int
    loss: float
    """The mean training loss since the last point."""
    tardiness_accuracy: float
    value_accuracy: float
    validation_loss: float | None = added(None)
    validation_gap: float | None = added(None)
    """The thesis's gap of the method's schedules, on the same sample of the validation split."""


@dataclass(frozen=True)
class Card:
    """The record of a training, whole or so far."""

    training: Training
    start_from: str | None
    """The SHA-256 of the weights that it started from, if any."""
    instances: int
    largest: int
    parameters: int
    device: str = "cpu"
    seconds: float = 0.0
    curve: tuple[Point, ...] = ()

    @property
    def steps_done(self) -> int:
        """Fewer than `training.steps` if a time budget or its patience ended it."""
        return self.curve[-1].step if self.curve else 0

    @property
    def best(self) -> Point:
        """The point whose weights are kept: the latest of the best accuracy."""
        return max(reversed(self.curve), key=self._accuracy)

    @property
    def stalled(self) -> bool:
        """Whether the training's patience has run out."""
        if not (self.curve and self.training.patience):
            return False
        return max(self.curve, key=self._accuracy) not in self.curve[-self.training.patience :]

    def _accuracy(self, point: Point) -> float:
        """The tardiness accuracy, but for `guided`, to which any optimum is as good."""
        guided = self.training.architecture.kind == "guided"
        return point.value_accuracy if guided else point.tardiness_accuracy

    def to_json(self) -> str:
        """The text of `model.json`."""
        return json.dumps({"format": FORMAT, **vars(self)}, default=stated_fields, indent=2) + "\n"


def parse_card(text: str | bytes, source: Path) -> Card:
    """The card that this JSON states; `source` is named in errors."""
    try:
        fields = json.loads(text)
        if (version := fields.pop("format")) not in (1, FORMAT):
            raise InputError(
                f"its format is {version!r} and this Tardy reads up to {FORMAT}; upgrade"
            )
        training = fields["training"]
        training["architecture"] = Architecture(**training["architecture"])
        fields["training"] = Training(**training)
        fields["curve"] = tuple(Point(**point) for point in fields["curve"])
        return Card(**fields)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source} does not describe a model ({error!r})") from error


def read_card(directory: Path) -> Card:
    """The card of a finished model."""
    return parse_card(read_verified(directory, CARD), Path(directory, CARD))
