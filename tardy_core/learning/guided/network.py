"""The network of the method `guided`: messages among windows that compete for the same time."""

import torch
from torch import Tensor, nn

from tardy_core.learning.guided.passes import FEATURES
from tardy_core.learning.guided.relations import PAIR_TRAITS, relations
from tardy_core.learning.networks import Network
from tardy_core.learning.settings import RELATIONS, Architecture


class Guide(Network):
    """Scores the windows for the next pass. Untrained, it gives greedy's scores."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width = architecture.width
        self.embed = _perceptron(FEATURES + PAIR_TRAITS, width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(architecture.layers))
        self.correction = nn.Linear(width, 2)
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def forward(self, features: Tensor, facts: Tensor, prior: Tensor, present: Tensor) -> Tensor:
        """(problems, windows), from a stacked `View`; `present` is False where that is padding."""
        with torch.autocast(facts.device.type, enabled=False):  # bf16 would blur the weights.
            shares, traits = relations(facts, present)
        state = self.embed(torch.cat([features, traits], 2))
        for layer in self.layers:
            state = layer(state, shares)
        shift, trust = self.correction(state).float().unbind(-1)
        scores: Tensor = 8 * shift + 2 * torch.sigmoid(4 * trust) * prior
        return scores


class Layer(nn.Module):
    """Each relation carries its own part of a window's message."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.tell = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU())
        self.merge = nn.Linear(width, width)
        self.digest = nn.Sequential(nn.LayerNorm(width), _perceptron(width, width))

    def forward(self, state: Tensor, shares: Tensor) -> Tensor:
        heard = shares @ self.tell(state).unflatten(2, (RELATIONS, -1)).transpose(1, 2)
        state = state + self.merge(heard.transpose(1, 2).flatten(2))
        updated: Tensor = state + self.digest(state)
        return updated


def _perceptron(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
