"""Makes training batches: each of one size, cut from tensors that stay on the device."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from tardy_core.errors import InputError
from tardy_core.learning.examples import Examples, Shards
from tardy_core.learning.features import by_size
from tardy_core.learning.settings import Architecture, Training


class DatasetStats(NamedTuple):
    """What a training set holds."""

    instances: int
    largest: int
    class_weight: float
    """The weight of a tardy job in the loss: the on-time jobs for each tardy one."""


class Tensors(NamedTuple):
    """Instances of one size."""

    features: Tensor
    """(instances, jobs, columns)"""
    labels: Tensor
    """(instances, labels, jobs)"""


def dataset_stats(shards: Shards) -> DatasetStats:
    """Count the instances and their tardy jobs, reading the shards once, one at a time."""
    instances = largest = flags = tardy = 0
    for load in shards:
        examples = load()
        instances += len(examples.batch)
        largest = max(largest, int(examples.batch.sizes.max(initial=0)))
        flags += examples.tardy.size
        tardy += int(examples.tardy.sum())
    if not flags:
        raise InputError("there are no jobs to train on")
    return DatasetStats(instances, largest, max(flags - tardy, 1) / max(tardy, 1))


def batches(shards: Shards, training: Training, device: torch.device) -> Iterator[Tensors]:
    """Epoch after epoch, in an order that the seed decides. Only one shard is held at a time."""
    held = None
    for epoch in count():
        rng = np.random.default_rng([training.seed, epoch])
        for shard in rng.permutation(len(shards)).tolist():
            if shard != held:
                groups: list[Tensors] = []  # The last shard goes before the next comes.
                held, groups = shard, upload(shards[shard](), training.architecture, device)
            yield from _shuffled(groups, training.batch_size, rng)


def upload(examples: Examples, architecture: Architecture, device: torch.device) -> list[Tensors]:
    """The instances of each size, on the device."""
    return [
        Tensors(
            torch.as_tensor(group.features, device=device),
            torch.as_tensor(examples.labels[group.jobs], device=device).mT.contiguous(),
        )
        for group in by_size(examples.batch, architecture)
    ]


def _shuffled(groups: list[Tensors], batch_size: int, rng: Generator) -> Iterator[Tensors]:
    cuts: list[tuple[Tensors, Tensor]] = []
    for group in groups:
        order = torch.as_tensor(rng.permutation(len(group.labels)), device=group.labels.device)
        cuts += [(group, rows) for rows in order.tensor_split(-(-len(order) // batch_size))]
    for cut in rng.permutation(len(cuts)).tolist():
        group, rows = cuts[cut]
        yield Tensors(group.features[rows], group.labels[rows])
