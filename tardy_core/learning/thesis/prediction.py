"""Predicts which jobs are tardy, and measures the thesis's two accuracies (section 4.4)."""

from typing import NamedTuple

import numpy as np
import torch

from tardy_core.arrays import Flags, Floats, Ints, sums
from tardy_core.learning.examples import Examples
from tardy_core.learning.features import chunks
from tardy_core.learning.networks import Accuracy, Network
from tardy_core.learning.threads import network_threads
from tardy_core.model.batch import Batch


class Prediction(NamedTuple):
    """In the order of the batch."""

    logit: Floats
    """For each job, the log-odds that it is tardy."""
    tardy_count: Ints
    """For each instance, the regressor's number of tardy jobs, rounded."""


@network_threads()
@torch.inference_mode()
def predict(network: Network, batch: Batch) -> Prediction:
    """Run the network on its own device, a size at a time."""
    device = next(network.parameters()).device
    logit, count = np.zeros(len(batch.due)), np.zeros(len(batch))
    for group in chunks(batch, network.architecture):
        output = network(torch.as_tensor(group.features, device=device))
        logit[group.jobs] = output.logit.float().cpu().numpy()
        count[group.instances] = output.tardy_count.float().cpu().numpy()
    return Prediction(logit, np.nan_to_num(count).round().clip(0, batch.sizes).astype(np.int64))


def tardy_jobs(prediction: Prediction, batch: Batch) -> Flags:
    """Flag each instance's v likeliest jobs, v being the regressor's count."""
    owner = np.repeat(np.arange(len(batch)), batch.sizes)
    tardy = np.zeros(len(owner), np.bool_)
    place = np.arange(len(owner)) - batch.offsets[owner]
    tardy[np.lexsort((-prediction.logit, owner))] = place < prediction.tardy_count[owner]
    return tardy


def accuracy(prediction: Prediction, examples: Examples) -> Accuracy:
    """How often the prediction matches a label."""
    offsets, labels = examples.batch.offsets, examples.labels.T.astype(np.int64)
    flags = tardy_jobs(prediction, examples.batch)
    same_jobs = [sums(label ^ flags, offsets) == 0 for label in labels]
    same_count = [sums(label, offsets) == prediction.tardy_count for label in labels]
    return Accuracy(*(float(np.any(same, axis=0).mean()) for same in (same_jobs, same_count)))
