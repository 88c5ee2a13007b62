"""The thesis's loss (4.4), and the cosine loss of Barz and Denzler (2020) in place of its BCE."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tardy_core.learning.networks import Network
from tardy_core.learning.settings import Training
from tardy_core.learning.thesis.layers import Output


def instance_losses(
    network: Network, features: Tensor, labels: Tensor, training: Training, class_weight: float
) -> Tensor:
    """(instances,): the loss against each instance's nearest label.

    `labels` is (instances, labels, jobs). `class_weight` is the training set's on-time jobs for
    each tardy one, by which the tardy jobs' terms are weighted.
    """
    labels = labels.float()
    if network.architecture.sequential:
        repeated = features.repeat_interleave(labels.shape[1], 0)
        output: Output = network(repeated, labels.flatten(0, 1))
    else:
        output = network(features)
    logit = output.logit.float().view(len(labels), -1, labels.shape[2]).expand_as(labels)
    loss = {"bce": _bce, "cosine": _cosine}[training.loss]
    tardiness = loss(logit, labels) * (1 + (class_weight - 1) * labels)
    miscount = (output.tardy_count.view(len(labels), -1) - labels.sum(2)).abs()
    return (tardiness.mean(2) + training.count_weight * miscount).amin(1)


def _bce(logit: Tensor, tardy: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logit, tardy, reduction="none")


def _cosine(logit: Tensor, tardy: Tensor) -> Tensor:
    """One less the cosine between a job's two probabilities and its one-hot label."""
    right = torch.sigmoid(logit * (2 * tardy - 1))
    return 1 - right / torch.hypot(right, 1 - right)
