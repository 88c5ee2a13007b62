"""Measures a network on the validation split: its accuracies, its loss and its gap."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tardy_core.learning.dataloader import Tensors, upload
from tardy_core.learning.examples import Examples
from tardy_core.learning.guided import reinforce
from tardy_core.learning.guided.decoding import guided_answer
from tardy_core.learning.networks import Network
from tardy_core.learning.thesis.prediction import accuracy, predict
from tardy_core.learning.thesis.repair import repair
from tardy_core.model.batch import Batch
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.solving import complete

_MOST_INSTANCES, _MOST_JOBS = 200, 5_000
"""The loss and the gap are of an even sample, of up to so many instances and about so many jobs."""
_OPTIONS = Options(time_limit=1.0, backend="tardy")


class Scores(NamedTuple):
    """As in `Point`."""

    tardiness_accuracy: float
    value_accuracy: float
    validation_loss: float
    validation_gap: float


@torch.no_grad()
def scores_of(network: Network, examples: Examples, loss_of: Callable[[Tensors], Tensor]) -> Scores:
    """`loss_of` sums the loss over a batch."""
    guided, device = network.architecture.kind == "guided", next(network.parameters()).device
    if guided:
        accuracies = reinforce.accuracy(network, examples)
    else:
        accuracies = accuracy(predict(network, examples.batch), examples)
    some, gaps = _sample(examples), []
    loss = sum(float(loss_of(batch)) for batch in upload(some, network.architecture, device))
    labels = np.split(some.labels[:, 0], some.batch.offsets[1:-1])
    for instance, tardy, answer in zip(
        some.batch, labels, _answers(network, some.batch), strict=True
    ):
        found = complete(instance, answer._replace(lower_bound=0), 0).objective
        gaps.append((found - instance.weight[tardy].sum()) / max(found, 1))
    return Scores(*accuracies, loss / len(gaps), float(np.mean(gaps)))


def _answers(network: Network, batch: Batch) -> Iterator[Answer]:
    if network.architecture.kind == "guided":
        yield from (guided_answer(network, instance, _OPTIONS) for instance in batch)
        return
    logit, counts = predict(network, batch)
    for instance, own, count in zip(
        batch, np.split(logit, batch.offsets[1:-1]), counts, strict=True
    ):
        yield repair(instance, own, int(count), Deadline(_OPTIONS.time_limit), _OPTIONS)


def _sample(examples: Examples) -> Examples:
    batch = examples.batch
    stride = max(-(-len(batch) // _MOST_INSTANCES), len(batch.due) // _MOST_JOBS, 1)
    chosen = np.arange(len(batch)) % stride == 0
    jobs = np.repeat(chosen, batch.sizes)
    return replace(examples, batch=batch.take(np.flatnonzero(chosen)), tardy=examples.tardy[jobs])
