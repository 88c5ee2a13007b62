"""Trains `guided` by REINFORCE: its own passes are sampled, and those that improve are rewarded."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.learning.examples import Examples
from tardy_core.learning.features import chunks
from tardy_core.learning.guided.decoding import decode, score
from tardy_core.learning.guided.noisy_greedy import PASSES
from tardy_core.learning.guided.passes import Passes, rollouts
from tardy_core.learning.networks import Accuracy, Network
from tardy_core.model.instance import Windows
from tardy_core.runtime.budget import Deadline
from tardy_core.single.problem import prepare

SAMPLES = 16
"""Orders drawn for each pass in training."""
MAX_REWARD = 0.5
"""The cap on a reward, in median weights, so that one heavy job cannot outweigh a batch."""
REPEAT_PENALTY = 0.005
"""What a pass forfeits if it ends as an earlier one did."""
IMITATION_WEIGHT = 0.0003
"""The weight of the cross-entropy with the label, beside the reward."""


class Episode(NamedTuple):
    """An instance's passes, and its label."""

    passes: Passes
    on_time: Flags
    """For each window, whether the label runs it."""
    optimum: int


def episodes(jobs: Ints, tardy: Flags) -> Iterator[Episode]:
    """An episode for each instance that has something to decide.

    `jobs` is (instances, jobs, COLUMNS), and `tardy` (instances, jobs) holds their labels.
    """
    budget, own = Deadline(inf).budget(), np.arange(jobs.shape[1])
    for (release, duration, due, weight), flags in zip(jobs.mT.copy(), tardy, strict=True):
        problem = prepare(Windows(own, release, duration, due), weight, np.zeros_like(flags))
        if len(problem.job):
            passes = Passes(problem, own[:0], budget)
            yield Episode(passes, ~flags[problem.job], int(problem.weight[~flags].sum()))


def total_loss(network: Network, jobs: Tensor, labels: Tensor, rng: Generator) -> Tensor:
    """Summed over the instances, and over their passes until each has reached its optimum.

    `jobs` is (instances, jobs, COLUMNS), and `labels` (instances, 1, jobs) flags the tardy ones.
    """
    active = list(episodes(_mirror_half(jobs.cpu().numpy(), rng), labels[:, 0].cpu().numpy()))
    # Devices wait for each other's gradients, so even a batch with nothing to learn has some.
    loss = 0 * torch.stack([each.sum() for each in network.parameters()]).sum()
    for _ in range(PASSES - 1):
        active = [each for each in active if each.passes.value < each.optimum]
        if not active:
            break
        scores = score(network, [each.passes for each in active])
        loss = loss + _pass_loss(active, scores, rng)
    return loss


def _mirror_half(jobs: Ints, rng: Generator) -> Ints:
    """Run time backwards in half of the instances. The same jobs are tardy in an optimum."""
    mirrored = jobs[..., [2, 1, 0, 3]] * [-1, 1, -1, 1]
    return np.where(rng.random((len(jobs), 1, 1)) < 0.5, mirrored, jobs)


def _pass_loss(active: list[Episode], scores: Tensor, rng: Generator) -> Tensor:
    """Sample each episode's next pass, and go on with the first sample."""
    gradient, label, share = np.zeros((3, *scores.shape), np.float32)
    for row, (episode, own) in enumerate(zip(active, scores.detach().cpu().numpy(), strict=True)):
        size = len(episode.passes)
        noise = rng.logistic(size=(SAMPLES, size))
        orders = np.argsort(-own[:size] - noise)
        gradient[row, :size] = _policy_gradient(episode.passes, orders, noise)
        label[row, :size], share[row, :size] = episode.on_time, 1 / size
        episode.passes.insert(orders[0])
    gradients, labels, shares = map(scores.new_tensor, (gradient, label, share))
    imitation = binary_cross_entropy_with_logits(scores, labels, reduction="none")
    return (shares * (IMITATION_WEIGHT * imitation - gradients * scores)).sum()


def _policy_gradient(passes: Passes, orders: Ints, noise: Floats) -> Floats:
    """For each window, how the mean reward grows with its score: Williams's REINFORCE (1992).

    The reward is the gain on the best sequence so far. A pass that is worse costs nothing, so the
    network learns to take risks. A window that fares the same in every sample gets 0,
    which leaves out most of the estimate's variance.
    """
    problem = passes.problem
    on_time = rollouts(problem, passes.required, orders, passes.budget)
    gain = on_time @ problem.weight[problem.job] - passes.value
    reward = np.clip(gain / passes.scaled.weight_unit, 0, MAX_REWARD)
    reward -= REPEAT_PENALTY * passes.repeats(on_time)
    contested = on_time.any(axis=0) & ~on_time.all(axis=0)
    gradient: Floats = (reward - reward.mean()) @ np.tanh(noise / 2) * contested / len(orders)
    return gradient


def accuracy(network: Network, examples: Examples) -> Accuracy:
    """How often the method finds the label's own jobs, and how often it finds the optimum."""
    rng, other_jobs, worse = np.random.default_rng(0), 0, 0
    for group in chunks(examples.batch, network.architecture):
        some = list(episodes(group.features, examples.labels[group.jobs, 0]))
        decode(network, [each.passes for each in some], rng, Deadline(inf))
        other_jobs += sum((each.passes.on_time != each.on_time).any() for each in some)
        worse += sum(each.passes.value < each.optimum for each in some)
    return Accuracy(*(1 - float(misses) / len(examples.batch) for misses in (other_jobs, worse)))
