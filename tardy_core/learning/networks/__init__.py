"""The networks. A new kind is a subclass of `Network`, a name in `Kind` and a row of `KINDS`."""

from tardy_core.learning.networks.guide import Guide
from tardy_core.learning.networks.lstm import Lstm
from tardy_core.learning.networks.parts import Network, Output
from tardy_core.learning.networks.transformer import DecodingTransformer, Transformer
from tardy_core.learning.settings import Architecture, Kind

__all__ = ["Network", "Output", "build"]

KINDS: dict[Kind, type[Network]] = {
    "transformer": Transformer,
    "lstm": Lstm,
    "transformer-decoder": DecodingTransformer,
    "guided": Guide,
}


def build(architecture: Architecture) -> Network:
    """An untrained network."""
    return KINDS[architecture.kind](architecture)
