"""Reads and writes a model's card, `model.json`: how it was made. Nothing here imports torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tardy_core.errors import InputError
from tardy_core.learning.checksums import read_verified
from tardy_core.learning.settings import Architecture, Training

FORMAT = 1
"""The version of `model.json` that this Tardy reads and writes."""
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
        """Fewer than `training.steps` if a time budget ended it."""
        return self.curve[-1].step if self.curve else 0

    @property
    def best(self) -> Point:
        """The point whose weights are kept: the latest of the best accuracy.

        That is the tardiness accuracy, but for `guided`, to which any optimum is as good.
        """
        if self.training.architecture.kind == "guided":
            return max(self.curve, key=lambda point: (point.value_accuracy, point.step))
        return max(self.curve, key=lambda point: (point.tardiness_accuracy, point.step))

    def to_json(self) -> str:
        """The text of `model.json`."""
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"


def parse_card(text: str | bytes, source: Path) -> Card:
    """The card that this JSON states; `source` is named in errors."""
    try:
        fields = json.loads(text)
        if (version := fields.pop("format")) != FORMAT:
            raise InputError(f"its format is {version!r} and this Tardy reads {FORMAT}; upgrade")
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
