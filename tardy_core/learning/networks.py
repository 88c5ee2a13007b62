"""What all the networks share, and which class builds each kind.

A new kind is a subclass of `Network`, a name in `Kind` and a row of `KINDS`.
"""

from pkgutil import resolve_name
from typing import NamedTuple

from torch import nn

from tardy_core.learning.settings import Architecture, Kind

KINDS: dict[Kind, str] = {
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
    """An untrained network."""
    network: Network = resolve_name(KINDS[architecture.kind])(architecture)
    return network
