"""The layers that the thesis's networks share: the embedding, the classifier and the regressor."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tardy_core.learning.networks import Network
from tardy_core.learning.settings import Architecture

INITIAL_COUNT = 3.0
"""The first bias of a regressor that counts, since a ReLU at 0 is dead."""


class Output(NamedTuple):
    """The thesis's two functions (4.1)."""

    logit: Tensor
    """(instances, jobs): the log-odds that each job is tardy."""
    tardy_count: Tensor
    """(instances,): how many are."""


class Predictor(Network):
    """One of the thesis's, which maps features (instances, jobs, 3) to an `Output`.

    A sequential network is also given the true flags (instances, jobs) as `teacher` in training.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.embed = Embedding(architecture.width)
        self.regressor = Regressor(architecture)
        self.classifier = nn.Linear(architecture.width, 1)


class Embedding(nn.Module):
    """A linear map of (release, duration, due).

    It is learned in a basis where each input varies by about 1: a normalised duration is so small
    that its weights would otherwise take thousands of steps to grow.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(4, width)

    def forward(self, features: Tensor) -> Tensor:
        """(instances, jobs, width), from the normalised times (instances, jobs, 3)."""
        release, duration, due = features.unbind(-1)
        slack = due - release - duration
        basis = torch.stack([10 * release, 60 * duration, 8 * due - 1, 12 * slack], -1) - 1.5
        with torch.autocast(features.device.type, enabled=False):  # bf16 would blur the times.
            embedded: Tensor = self.linear(basis)
        return embedded


class Regressor(nn.Module):
    """The number of tardy jobs: directly, through a ReLU, or as a share of all the jobs."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.counts = architecture.counts
        self.linear = nn.Linear(architecture.width, 1)
        nn.init.constant_(self.linear.bias, INITIAL_COUNT if self.counts else 0.0)

    def forward(self, summary: Tensor, size: Tensor | int) -> Tensor:
        """(instances,), from each one's `summary` state and its `size` in jobs."""
        with torch.autocast(summary.device.type, enabled=False):
            value: Tensor = self.linear(summary.float()).squeeze(-1)
        return value.relu() if self.counts else value.sigmoid() * size


def previous(teacher: Tensor) -> Tensor:
    """(instances, jobs, 1): the flag of the job before each, and 0 before the first."""
    return nn.functional.pad(teacher[:, :-1], (1, 0))[..., None]
