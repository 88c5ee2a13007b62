"""What all the networks share, and which class builds each kind.

A new kind is a subclass of `Network`, a name in `Kind` and a row of `KINDS`.
"""

from pkgutil import resolve_name
from typing import NamedTuple

from torch import nn

from tardy_core.errors import InputError
from tardy_core.learning.settings import Architecture
from tardy_core.system.own_code import imported

KINDS: dict[str, str] = {
    "transformer": "tardy_core.learning.thesis.transformer:Transformer",
    "lstm": "tardy_core.learning.thesis.lstm:Lstm",
    "transformer-decoder": "tardy_core.learning.thesis.transformer:DecodingTransformer",
    "guided": "tardy_core.learning.guided.network:Guide",
}


class Network(nn.Module):
    """Any network that a model's folder can hold."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture


class Accuracy(NamedTuple):
    """Shares of the instances."""

    tardiness: float
    """Those whose tardy jobs are exactly a label's."""
    value: float
    """Those whose number of tardy jobs is right; for `guided`, their weight."""


def build(architecture: Architecture) -> Network:
    """An untrained network. Any other kind is imported, so the user must have named it."""
    kind = architecture.kind
    made = resolve_name(KINDS[kind]) if kind in KINDS else imported(kind)
    if not (isinstance(made, type) and issubclass(made, Network)):
        raise InputError(
            f"{kind} must be a subclass of tardy_core.learning.thesis.layers.Predictor"
        )
    network: Network = made(architecture)
    return network
