"""Trains a network on labelled instances, and writes the model's folder."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from hashlib import sha256
from pathlib import Path

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.loggers import Logger

from tardy_core.errors import InputError
from tardy_core.learning import store
from tardy_core.learning.card import CARD, Card, Point, read_card
from tardy_core.learning.dataloader import DatasetStats, dataset_stats
from tardy_core.learning.examples import Examples, Shards
from tardy_core.learning.hardware import trainer_arguments
from tardy_core.learning.learner import Context, Learner
from tardy_core.learning.networks import build
from tardy_core.learning.settings import Hardware, Training
from tardy_core.learning.sigterm import KeepSigterm
from tardy_core.learning.thesis.optima import with_other_optima
from tardy_core.learning.threads import network_threads


@network_threads()
def train(
    training: Training,
    shards: Shards,
    validation: Examples,
    directory: Path,
    *,
    hardware: Hardware | None = None,
    start_from: Path | None = None,
    max_seconds: float | None = None,
    progress: Callable[[Point], None] | None = None,
    loggers: Sequence[Logger] = (),
) -> Card:
    """Train, keep the weights with the best accuracy on `validation`, and return the model's card.

    The same call resumes an unfinished folder from its checkpoint, and leaves a finished one as it
    is. With several devices, `shards` and `progress` are sent to other processes.

    Args:
        training: The network, and the settings that decide its weights.
        shards: Functions that each load a piece of the training set; one is held at a time.
        validation: The instances on which checkpoints are compared.
        directory: The model's folder, which is made if need be.
        hardware: By default one GPU if there is one that works, and else the CPU.
        start_from: The folder of a model of the same architecture, whose weights to start from.
        max_seconds: Ends the training early, counting the time before a resume.
        progress: Called after each validation.
        loggers: Lightning's; each gets the settings, and the figures of each validation.

    Raises:
        InputError: A set is empty, a folder holds a damaged model or one with other settings,
            or the hardware cannot be used.
        TardyError: The loss is no longer finite.
    """
    if (directory / CARD).exists():
        card = _same_settings(training, read_card(directory), directory)
        store.load(directory, training.architecture.method)  # Refuses a damaged one.
        return card
    if not len(validation.batch):
        raise InputError("there are no instances to validate on")
    stats = dataset_stats(shards)
    if (directory / store.CHECKPOINT).exists():
        checkpoint = store.load_checkpoint(directory)
        _same_settings(training, checkpoint.card, directory)
    else:
        checkpoint = _initial(training, stats, start_from)
    if (steps := training.steps - checkpoint.card.steps_done) and not checkpoint.card.stalled:
        directory.mkdir(parents=True, exist_ok=True)
        seconds = None if max_seconds is None else max(max_seconds - checkpoint.card.seconds, 1e-3)
        shards = [partial(_with_optima, load, training) for load in shards]
        validation = with_other_optima(validation, training.labels, training.seed)
        context = Context(shards, stats.class_weight, validation, directory, progress)
        with _quietly():
            trainer = _trainer(hardware or Hardware(), steps, seconds, directory, loggers)
            _fit(trainer, Learner(checkpoint, context))
        checkpoint = store.load_checkpoint(directory)
    store.finish(directory, checkpoint)
    return checkpoint.card


def _with_optima(load: Callable[[], Examples], training: Training) -> Examples:
    return with_other_optima(load(), training.labels, training.seed)


def _same_settings(training: Training, card: Card, directory: Path) -> Card:
    if card.training != training:
        raise InputError(f"{directory} holds a model with other settings; choose another folder")
    return card


def _initial(training: Training, stats: DatasetStats, start_from: Path | None) -> store.Checkpoint:
    """The checkpoint at step 0."""
    if start_from is None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(training.seed)
            network, parent = build(training.architecture), None
    else:
        network = store.load(start_from, training.architecture.method)
        parent = sha256((start_from / store.WEIGHTS).read_bytes()).hexdigest()
        if network.architecture != training.architecture:
            raise InputError(
                f"{start_from} is {network.architecture}, and not {training.architecture}"
            )
    parameters = sum(tensor.numel() for tensor in network.parameters())
    card = Card(training, parent, stats.instances, stats.largest, parameters)
    return store.Checkpoint(card, network.state_dict(), {}, {})


def _trainer(
    hardware: Hardware,
    steps: int,
    seconds: float | None,
    directory: Path,
    loggers: Sequence[Logger],
) -> Trainer:
    return Trainer(
        **trainer_arguments(hardware),
        max_steps=steps,
        max_time=None if seconds is None else timedelta(seconds=seconds),
        min_steps=1,
        min_epochs=0,  # Or Lightning waits for the end of an epoch, and ours never ends.
        default_root_dir=directory,
        logger=list(loggers) or False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        callbacks=[KeepSigterm()],
    )


def _fit(trainer: Trainer, learner: Learner) -> None:
    """Lightning turns Ctrl-C into an exit."""
    try:
        trainer.fit(learner)
    except SystemExit:
        raise KeyboardInterrupt from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Without Lightning's tips, and its warnings about its own use of torch."""
    logger = logging.getLogger("lightning.pytorch")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            yield
    finally:
        logger.setLevel(level)
