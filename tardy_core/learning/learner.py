"""The Lightning module: one step, the learning rate, and validation with its checkpoint."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from tardy_core.errors import TardyError
from tardy_core.learning.card import Point
from tardy_core.learning.dataloader import Tensors, batches
from tardy_core.learning.examples import Examples, Shards
from tardy_core.learning.guided import reinforce
from tardy_core.learning.networks import build
from tardy_core.learning.store import Checkpoint, Weights, save_checkpoint
from tardy_core.learning.thesis.losses import instance_losses
from tardy_core.learning.validation import scores_of

WARM_UP = 0.05
"""The share of the steps over which the learning rate rises."""
BETAS = (0.9, 0.98)
"""AdamW's rates of decay for its two moments."""
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which torch prefers for bf16 on an H100: it plans anew for each shape of batch."""


@dataclass(frozen=True)
class Context:
    """What a learner learns from, and where it reports."""

    shards: Shards
    class_weight: float
    validation: Examples
    directory: Path
    progress: Callable[[Point], None] | None


class Learner(LightningModule):
    """Goes on from a checkpoint. Batches and rates follow from the step, so a resume is exact."""

    def __init__(self, checkpoint: Checkpoint, context: Context) -> None:
        super().__init__()
        self.checkpoint, self.context = checkpoint, context
        self.settings, self.first_step = checkpoint.card.training, checkpoint.card.steps_done
        self.network = build(self.settings.architecture)
        self.network.load_state_dict(checkpoint.latest)
        self.losses: list[Tensor] = []
        self.since, self.threads = monotonic(), torch.get_num_threads()

    @property
    def step(self) -> int:
        """The steps done, counting those before a resume."""
        return self.first_step + self.global_step

    def setup(self, stage: str) -> None:
        """Each device's process has the first one's threads; Lightning gives it more."""
        torch.set_num_threads(self.threads)

    def train_dataloader(self) -> Iterator[Tensors]:
        """This device's share of the batches, from where the checkpoint left off."""
        stream = batches(self.context.shards, self.settings, self.device)
        devices = self.trainer.world_size
        return islice(stream, self.first_step * devices + self.global_rank, None, devices)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """AdamW, in the state that the checkpoint holds."""
        optimiser = torch.optim.AdamW(self.network.parameters(), betas=BETAS, fused=True)
        state: dict[int, Weights] = defaultdict(dict)
        for key, tensor in self.checkpoint.optimiser.items():
            parameter, name = key.split(".")
            state[int(parameter)][name] = tensor.clone()  # Spawned processes share its memory.
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        return optimiser

    def on_train_start(self) -> None:
        """Log the settings."""
        for logger in self.loggers:
            logger.log_hyperparams(asdict(self.settings))

    def on_train_batch_start(self, batch: Tensors, batch_idx: int) -> None:
        """Set the learning rate, which rises and then falls linearly."""
        done = (self.step + 0.5) / self.settings.steps
        share = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        self.trainer.optimizers[0].param_groups[0]["lr"] = share * self.settings.learning_rate

    def training_step(self, batch: Tensors, batch_idx: int) -> Tensor:
        """The loss. A short batch counts for less, so that every instance counts the same."""
        total = self._total_loss(batch)
        self.losses.append(total.detach() / len(batch.labels))
        return total / self.settings.batch_size

    def _total_loss(self, batch: Tensors) -> Tensor:
        with sdpa_kernel(ATTENTION):
            if self.settings.architecture.kind == "guided":
                rng = np.random.default_rng([self.settings.seed, self.step, self.global_rank])
                return reinforce.total_loss(self.network, *batch, rng)
            weight = self.context.class_weight
            return instance_losses(self.network, *batch, self.settings, weight).sum()

    def on_train_batch_end(self, outputs: Any, batch: Tensors, batch_idx: int) -> None:
        """Validate and save, at evenly spaced steps."""
        if self.step * self.settings.validations % self.settings.steps < self.settings.validations:
            self._validate_and_save()
            self.trainer.should_stop |= self.trainer.strategy.broadcast(
                self.checkpoint.card.stalled
            )

    def on_train_end(self) -> None:
        """Validate and save any steps since the last checkpoint."""
        if self.losses:
            self._validate_and_save()

    def _validate_and_save(self) -> None:
        loss, self.losses = torch.stack(self.losses).mean(), []
        if not loss.isfinite():
            raise TardyError(f"the loss is {loss} at step {self.step}; lower the learning rate")
        if not self.trainer.is_global_zero:
            return
        self.network.eval()
        scores = scores_of(self.network, self.context.validation, self._total_loss)
        self.network.train()
        point = Point(self.step, float(loss), *scores)
        self._save(point)
        for logger in self.loggers:
            logger.log_metrics({"loss": point.loss, **scores._asdict()}, point.step)
            logger.save()
        if self.context.progress:
            self.context.progress(point)

    def _save(self, point: Point) -> None:
        card, now = self.checkpoint.card, monotonic()
        seconds, self.since = card.seconds + now - self.since, now
        card = replace(card, curve=(*card.curve, point), seconds=seconds, device=self.device.type)
        latest = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}
        optimiser = {
            f"{parameter}.{name}": tensor
            for parameter, state in self.trainer.optimizers[0].state_dict()["state"].items()
            for name, tensor in state.items()
        }
        best = latest if card.best is point else self.checkpoint.best
        self.checkpoint = Checkpoint(card, latest, best, optimiser)
        save_checkpoint(self.context.directory, self.checkpoint)
