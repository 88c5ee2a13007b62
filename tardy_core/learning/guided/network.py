"""The graph network of `guided`, which passes messages among windows that compete for time."""

import torch
from torch import Tensor, nn

from tardy_core.learning.guided.features import FEATURES
from tardy_core.learning.guided.relations import PAIR_FEATURES, Pairs
from tardy_core.learning.networks import Network
from tardy_core.learning.settings import RELATIONS, Architecture

SHIFT_SCALE, TRUST_SCALE = 8, 4
"""Magnify the two outputs: a shift of greedy's score, and the logit of a factor from 0 to 2."""


class Guide(Network):
    """Scores the windows for the next pass. Untrained, it gives greedy's scores."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width = architecture.width
        self.embed = _perceptron(len(FEATURES) + len(PAIR_FEATURES), width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(architecture.layers))
        self.correction = nn.Linear(width, 2)
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def forward(self, features: Tensor, inputs: Tensor, prior: Tensor, present: Tensor) -> Tensor:
        """(problems, windows), from stacked `Observation`s; `present` is False for padding.

        `inputs` are their `pair_inputs`, and `prior` greedy's scores.
        """
        with torch.autocast(inputs.device.type, enabled=False):  # bf16 would blur the weights.
            pairs = Pairs(inputs, present)
            adjacency, columns = pairs.adjacency(), [each(pairs) for each in PAIR_FEATURES.values()]
        state = self.embed(torch.cat([features, *columns], 2))
        for layer in self.layers:
            state = layer(state, adjacency)
        shift, trust = self.correction(state).float().unbind(-1)
        scores: Tensor = SHIFT_SCALE * shift + 2 * torch.sigmoid(TRUST_SCALE * trust) * prior
        return scores


class Layer(nn.Module):
    """One round of message passing. Each relation carries its own slice of a window's message.

    `tell` is the message function, `merge` mixes what arrives, and `digest` is the feed-forward
    block. These names are keys of the stored weights.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.tell = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU())
        self.merge = nn.Linear(width, width)
        self.digest = nn.Sequential(nn.LayerNorm(width), _perceptron(width, width))

    def forward(self, state: Tensor, adjacency: Tensor) -> Tensor:
        """The windows' next states, along the edges of `Pairs.adjacency`."""
        received = adjacency @ self.tell(state).unflatten(2, (RELATIONS, -1)).transpose(1, 2)
        state = state + self.merge(received.transpose(1, 2).flatten(2))
        updated: Tensor = state + self.digest(state)
        return updated


def _perceptron(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
