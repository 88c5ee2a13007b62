"""Scores windows with the guided network, and makes insertion passes in the order of the scores."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tardy_core.learning.guided.noisy_greedy import PASSES, noisy_order
from tardy_core.learning.guided.passes import Passes
from tardy_core.learning.networks import Network
from tardy_core.learning.threads import network_threads
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.single.problem import problem_of
from tardy_core.single.required import required_sequence
from tardy_core.single.schedules import placed


def score(network: Network, group: Sequence[Passes]) -> Tensor:
    """(problems, windows): the scores for each problem's next pass, padded to the longest."""
    device = next(network.parameters()).device
    observed = [(*passes.observe(), np.ones(len(passes), np.bool_)) for passes in group]
    columns = (
        pad_sequence([torch.from_numpy(array) for array in column], batch_first=True).to(device)
        for column in zip(*observed, strict=True)
    )
    scores: Tensor = network(*columns)
    return scores


@network_threads()
@torch.inference_mode()
def decode(network: Network, group: Sequence[Passes], rng: Generator, deadline: Deadline) -> None:
    """Make the passes that follow greedy's. A problem stops early once it meets its bound."""
    for _ in range(PASSES - 1):
        group = [passes for passes in group if passes.value < passes.bound]
        if not group or deadline.passed():
            return
        for passes, scores in zip(group, score(network, group).cpu().numpy(), strict=True):
            passes.insert(noisy_order(scores[: len(passes)], rng))


def guided_answer(network: Network, instance: Instance, options: Options) -> Answer:
    """The best of greedy's pass and those that this network orders."""
    deadline, problem = Deadline(options.time_limit), problem_of(instance)
    best = required_sequence(problem, deadline)
    if len(problem.job):
        passes = Passes(problem, best, deadline.budget())
        decode(network, [passes], np.random.default_rng(options.seed), deadline)
        best = passes.best
    return Answer(*placed(instance.windows, problem, best), timed_out=deadline.passed())
