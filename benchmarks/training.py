"""Training speed: Tardy's `train` against a plain padded DataLoader loop, on the same network.

Both make one pass over the same instances, with the same batch size. Tardy's time is the whole
call, with its features, Lightning's start, one validation and saving the model.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import torch
import typer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, Dataset

from tardy_core import Batch, solve_many
from tardy_core.generators import FAMILIES
from tardy_core.learning.dataloader import dataset_stats
from tardy_core.learning.examples import Examples
from tardy_core.learning.networks import build
from tardy_core.learning.settings import Hardware, Training
from tardy_core.learning.threads import network_threads
from tardy_core.learning.training import train

SIZES = (*range(5, 41), *range(45, 101, 5))
"""The sizes that the thesis's net-100 is trained on."""


class Plain(Dataset):
    """One instance at a time, normalised when it is asked for."""

    def __init__(self, examples: Examples) -> None:
        batch = examples.batch
        columns = (batch.release, batch.duration, batch.due, examples.tardy)
        jobs = torch.stack([torch.as_tensor(column).float() for column in columns], 1)
        self.instances = jobs.split(batch.sizes.tolist())

    def __len__(self) -> int:
        return len(self.instances)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        jobs = self.instances[index]
        return jobs[:, :3] / (jobs[:, 0].max() + jobs[:, 1].sum()), jobs[:, 3]


def pad(items: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """Stack instances of any sizes; a flag of -1 marks padding."""
    features, tardy = zip(*items, strict=True)
    return pad_sequence(features, True), pad_sequence(tardy, True, padding_value=-1)


def plain_seconds(examples: Examples, training: Training, device: str) -> float:
    """The time of one epoch of the padded loop."""
    weight = torch.tensor(dataset_stats([lambda: examples]).class_weight, device=device)
    loader = DataLoader(Plain(examples), training.batch_size, shuffle=True, collate_fn=pad)
    network = build(training.architecture).to(device)
    optimiser = torch.optim.AdamW(network.parameters())
    began = perf_counter()
    for features, labels in loader:
        padding, tardy = labels.to(device) < 0, labels.to(device).relu()
        logit, count = network(features.to(device), padding=padding)
        bce = binary_cross_entropy_with_logits(logit, tardy, pos_weight=weight, reduction="none")
        tardiness = (bce * ~padding).sum(1) / (~padding).sum(1)
        loss = (tardiness + training.count_weight * (count - tardy.sum(1)).abs()).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    loss.item()  # Waits for the device.
    return perf_counter() - began


def tardy_seconds(examples: Examples, training: Training, device: str) -> float:
    """The time of one whole call of `train`."""
    validation = labelled(1)
    with TemporaryDirectory() as folder:
        began = perf_counter()
        train(training, [lambda: examples], validation, Path(folder), hardware=Hardware(device))
        return perf_counter() - began


def labelled(per_size: int) -> Examples:
    """Instances of every size, with greedy's flags: only the speed matters here."""
    batch = Batch.join(FAMILIES["thesis"].generate(size, per_size).batch for size in SIZES)
    return Examples(batch, solve_many(batch, "greedy").tardy)


@network_threads()  # As `train` has, for the plain loop too.
def main(device: str = "cpu", batch_size: int = 64, batches: int = 3, rounds: int = 3) -> None:
    """Time `batches` batches of each size, after a round that warms both up."""
    examples = labelled(batch_size * batches)
    training = Training(steps=len(SIZES) * batches, batch_size=batch_size, validations=1)
    loops = (plain_seconds, tardy_seconds)
    times = [[loop(examples, training, device) for loop in loops] for _ in range(rounds + 1)][1:]
    plain, tardy = (len(examples.batch) / median(column) for column in zip(*times, strict=True))
    print(f"{device}, {torch.get_num_threads()} threads, batches of {batch_size}")
    print(f"padded DataLoader loop  {plain:9,.0f} instances/s")
    print(f"tardy                   {tardy:9,.0f} instances/s  {tardy / plain:.1f}x")


if __name__ == "__main__":
    typer.run(main)
