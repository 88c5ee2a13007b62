"""From labelled instances to a model's folder."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from hashlib import sha256
from pathlib import Path

import torch
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Trainer

from tardy_core.errors import InputError
from tardy_core.learning import store
from tardy_core.learning.card import CARD, Card, Point, read_card
from tardy_core.learning.dataloader import Census, take_census
from tardy_core.learning.examples import Examples, Shards
from tardy_core.learning.learner import Course, Learner
from tardy_core.learning.networks import build
from tardy_core.learning.settings import Hardware, Training
from tardy_core.learning.thesis.optima import with_other_optima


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
) -> Card:
    """Train, and keep the weights with the best accuracy on `validation`.

    The same call resumes an unfinished folder from its checkpoint, and leaves a finished one as it
    is. `max_seconds` ends the training early, counting the time before a resume. With several
    devices, `shards` and `progress` are sent to other processes.
    """
    if (directory / CARD).exists():
        return _expect(training, read_card(directory), directory)
    if not len(validation.batch):
        raise InputError("there are no instances to validate on")
    census = take_census(shards)
    if (directory / store.CHECKPOINT).exists():
        checkpoint = store.load_checkpoint(directory)
        _expect(training, checkpoint.card, directory)
    else:
        checkpoint = _outset(training, census, start_from)
    if steps := training.steps - checkpoint.card.steps_done:
        directory.mkdir(parents=True, exist_ok=True)
        seconds = None if max_seconds is None else max(max_seconds - checkpoint.card.seconds, 1e-3)
        widened = [partial(_widened, load, training) for load in shards]
        validation = with_other_optima(validation, training.labels, training.seed)
        course = Course(widened, census.balance, validation, directory, progress)
        with _quietly():
            trainer = _trainer(hardware or Hardware(), steps, seconds, directory)
            _fit(trainer, Learner(checkpoint, course))
        checkpoint = store.load_checkpoint(directory)
    store.finish(directory, checkpoint)
    return checkpoint.card


def _widened(load: Callable[[], Examples], training: Training) -> Examples:
    return with_other_optima(load(), training.labels, training.seed)


def _expect(training: Training, card: Card, directory: Path) -> Card:
    if card.training != training:
        raise InputError(f"{directory} holds a model with other settings; choose another folder")
    return card


def _outset(training: Training, census: Census, start_from: Path | None) -> store.Checkpoint:
    """The checkpoint at step 0."""
    if start_from is None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(training.seed)
            network, parent = build(training.architecture), None
    else:
        network = store.load(start_from)
        parent = sha256((start_from / store.WEIGHTS).read_bytes()).hexdigest()
        if network.architecture != training.architecture:
            raise InputError(
                f"{start_from} is {network.architecture}, and not {training.architecture}"
            )
    parameters = sum(tensor.numel() for tensor in network.parameters())
    card = Card(training, parent, census.instances, census.largest, parameters)
    return store.Checkpoint(card, network.state_dict(), {}, {})


def _trainer(hardware: Hardware, steps: int, seconds: float | None, directory: Path) -> Trainer:
    on_gpu = hardware.accelerator in ("auto", "gpu", "cuda") and torch.cuda.is_available()
    bf16 = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    try:
        return Trainer(
            accelerator=hardware.accelerator,
            devices=hardware.devices,
            strategy=hardware.strategy or ("auto" if hardware.devices == 1 else "ddp_spawn"),
            precision="bf16-mixed" if bf16 else "32-true",
            max_steps=steps,
            max_time=None if seconds is None else timedelta(seconds=seconds),
            min_steps=1,
            min_epochs=0,  # Or Lightning waits for the end of an epoch, and ours never ends.
            default_root_dir=directory,
            barebones=True,
        )
    except (MisconfigurationException, ValueError) as error:
        raise InputError(f"cannot train on {hardware}: {error}") from error


def _fit(trainer: Trainer, learner: Learner) -> None:
    """Lightning turns Ctrl-C into an exit, and SIGTERM into an exit that looks like success."""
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
