"""What a network is and how it is trained, as plain values. Nothing here imports torch."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from tardy_core.errors import InputError
from tardy_core.system.forms import Described, added
from tardy_core.system.own_code import is_own

Kind = Literal["transformer", "lstm", "transformer-decoder", "guided"]
Attention = Literal["dot", "general", "concat"]
Normalisation = Literal["mrsp", "sp", "mspmd", "md"]
Target = Literal["count", "fraction"]
Loss = Literal["bce", "cosine"]

FORKING = ("ddp_fork", "ddp_notebook")
"""Lightning's strategies that fork their processes, as a notebook needs."""
RELATIONS = 6
"""The kinds of neighbour in `guided`, among which its width is shared."""


@dataclass(frozen=True)
class Architecture(Described):
    """The shape of a network. `guided` has only a width and layers.

    Args:
        kind: `transformer`, `lstm` or `transformer-decoder`, after the thesis; `guided`; or
            your own class, as `module:name`.
        width: The size of a job's state: a multiple of `heads` for a Transformer, of 2 for the LSTM
            and of 6 for `guided`.
        layers: Layers of the encoder; a decoder has one.
        heads: Attention heads of a Transformer.
        attention: Luong's score, for the LSTM: `dot`, `general` or `concat`.
        normalisation: What times are divided by: the last release plus the sum of the durations
            (`mrsp`), that sum (`sp`), the last due date (`md`), or the larger of these
            two (`mspmd`).
        target: What the regressor predicts of the tardy jobs. By default the LSTM gives their
            `count`, and a Transformer their `fraction`.

    Raises:
        InputError: A value is out of range, or is none of the choices.
    """

    kind: Kind | str = "transformer"
    width: int = 64
    layers: int = 3
    heads: int = 4
    attention: Attention = "general"
    normalisation: Normalisation = "mrsp"
    target: Target | None = None

    def __post_init__(self) -> None:
        if not is_own(self.kind):
            _one_of("kind", self.kind, (*get_args(Kind), "module:name"))
        _one_of("attention", self.attention, get_args(Attention))
        _one_of("normalisation", self.normalisation, get_args(Normalisation))
        _one_of("target", self.target, (None, *get_args(Target)))
        _within("width", self.width, 2, 1024)
        _within("layers", self.layers, 1, 24)
        _within("heads", self.heads, 1, 64)
        divisor = {"lstm": 2, "guided": RELATIONS}.get(self.kind, self.heads)
        if self.width % divisor and not is_own(self.kind):
            raise InputError(f"width is {self.width}; give a multiple of {divisor}")

    @property
    def method(self) -> str:
        """The method that runs this network."""
        return self.kind.removesuffix("-decoder")

    @property
    def sequential(self) -> bool:
        """Whether it decides the jobs one by one, in order of due date."""
        return self.kind in ("lstm", "transformer-decoder")

    @property
    def counts(self) -> bool:
        """Whether the regressor gives the number of tardy jobs, and not their share."""
        return self.target == "count" if self.target else self.kind == "lstm"


@dataclass(frozen=True)
class Training(Described):
    """All that decides a model's weights, apart from its data.

    Args:
        architecture: The network to train; by default the thesis's Transformer.
        steps: Updates of the weights.
        batch_size: Instances in a step, on each device.
        learning_rate: The peak of a linear rise and fall.
        loss: On each job's flag: `bce`, the binary cross-entropy, or `cosine`.
        count_weight: The weight of the regressor's error: the thesis's β in loss (4.4), with α = 1.
        labels: Optimal labels for each instance, of which the nearest counts. The solver finds the
            rest.
        validations: How many times to validate and save a checkpoint, evenly over the steps.
        seed: Decides the first weights, the order of the batches, and all else that is drawn.
        patience: End early, after so many validations in a row that bring no better checkpoint.

    Raises:
        InputError: A value is out of range, or `guided` is given other `labels` or another `loss`.
    """

    architecture: Architecture = field(default_factory=Architecture)
    steps: int = 2000
    batch_size: int = 64
    learning_rate: float = 3e-3
    loss: Loss = "bce"
    count_weight: float = 0.05
    labels: int = 1
    validations: int = 10
    seed: int = 0
    patience: int | None = added(None)

    def __post_init__(self) -> None:
        _one_of("loss", self.loss, get_args(Loss))
        for name in ("steps", "batch_size", "labels", "validations"):
            _within(name, getattr(self, name), 1, 2**31 - 1)
        _within("seed", self.seed, 0, 2**31 - 1)
        if self.patience is not None:
            _within("patience", self.patience, 1, 2**31 - 1)
        if not self.learning_rate > 0:
            raise InputError(f"learning_rate is {self.learning_rate!r}; give a number above 0")
        if not self.count_weight >= 0:
            raise InputError(f"count_weight is {self.count_weight!r}; give 0 or more")
        if self.architecture.kind == "guided" and (self.labels, self.loss) != (1, "bce"):
            raise InputError("guided learns from its own passes; leave labels at 1 and loss at bce")


@dataclass(frozen=True)
class Hardware(Described):
    """Where to train, in Lightning's own words.

    Args:
        accelerator: Such as `cpu` or `gpu`; `auto` takes a GPU if there is one that works.
        devices: How many of them train together.
        strategy: How several devices' processes start: `ddp_spawn`, which is also the default and
            what `auto` and `ddp` mean here, or `ddp_fork`.

    Raises:
        InputError: The strategy is none of the choices.
    """

    accelerator: str = "auto"
    devices: int = 1
    strategy: str | None = None

    def __post_init__(self) -> None:
        _one_of("strategy", self.strategy, (None, "auto", "ddp", "ddp_spawn", *FORKING))


def _one_of(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}; choose from {', '.join(map(str, choices))}")


def _within(name: str, value: int, least: int, most: int) -> None:
    if not (isinstance(value, int) and least <= value <= most):
        raise InputError(f"{name} is {value!r}; give an integer from {least} to {most:,}")


GUIDE = Architecture("guided", width=48, layers=3)
"""The shape of the shipped `guided`."""
