"""Stage 5: train a network on a sample. A killed training resumes from its last checkpoint."""

import shutil
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from tardy_core.learning.card import Card, Point
from tardy_core.learning.loggers import LoggerName, loggers_in
from tardy_core.learning.settings import Hardware, Training
from tardy_core.pipeline.datasets import require
from tardy_core.pipeline.examples import training_data
from tardy_core.pipeline.models import MODEL, model_path
from tardy_core.pipeline.runs import Run, as_json, code_version, key, now
from tardy_core.system.own_code import source_digest
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.models import MODELS, TRAINING_CURVES


def model_name(
    sample: str,
    training: Training,
    parent: str | None = None,
    max_seconds: float | None = None,
    hardware: Hardware | None = None,
) -> str:
    """The `model_id` that `train` returns, given the same arguments."""
    code = source_digest(training.architecture.kind)
    return f"train-{key(sample, training, parent, max_seconds, *_hardware_key(hardware), *code)}"


def _hardware_key(hardware: Hardware | None) -> tuple[object, ...]:
    """What changes the weights: several devices multiply the batch, and a GPU rounds to bf16.

    `auto` counts as the CPU, since a name must be the same on every machine.
    """
    hardware = hardware or Hardware()
    deciding = (hardware.devices, hardware.accelerator not in ("auto", "cpu"))
    return () if deciding == (1, False) else deciding


def train(
    run: Run,
    sample: str,
    training: Training,
    name: str | None = None,
    parent: str | None = None,
    hardware: Hardware | None = None,
    max_seconds: float | None = None,
    loggers: Collection[LoggerName] = (),
) -> str:
    """Train a network and store it; return its `model_id`.

    Args:
        run: The run to work in, from `start_run`.
        sample: A name that `resample` returned.
        training: The network's shape, and how it is trained.
        name: What the view `models` calls it; by default, its architecture's kind.
        parent: The `model_id` of the weights to start from; by default they are random.
        hardware: Where to train; by default on a GPU if there is one that works.
        max_seconds: End by then, with the best weights so far.
        loggers: Any of `tensorboard`, `mlflow` and `csv`; they write under the workspace's `logs`.

    Raises:
        InputError: The sample or the parent is missing, or a split that training needs is empty.
        ValidationError: One of the sample's labellings failed its latest validation.
    """
    require(run.workspace, sample)
    model_id = model_name(sample, training, parent, max_seconds, hardware)

    def report(point: Point) -> None:
        run.report("train", point.step, training.steps)

    with staging(run.workspace, model_id) as part:
        if part:
            import tardy_core.learning.training  # Lightning takes seconds.

            run.report("train", 0, training.steps)
            data = training_data(run.workspace, sample, part.scratch)
            card = tardy_core.learning.training.train(
                training,
                data.shards,
                data.validation,
                part.scratch / MODEL,
                hardware=hardware,
                start_from=model_path(run.workspace, parent) if parent else None,
                max_seconds=max_seconds,
                progress=report if hardware is None or hardware.devices == 1 else None,
                loggers=loggers_in(run.workspace.root / "logs", loggers, model_id),
            )
            shutil.copytree(part.scratch / MODEL, part.folder / MODEL)
            origin = {"run_id": run.run_id, "sample": sample, "parent": parent}
            names = {"model_id": model_id, "name": name or training.architecture.kind}
            part.write(MODELS, [names | origin | card_facts(card) | {"min_size": data.min_size}])
            curve = [{"model_id": model_id, **asdict(point)} for point in card.curve]
            part.write(TRAINING_CURVES, curve)
    return model_id


def card_facts(card: Card) -> dict[str, Any]:
    """The columns of `models` that a model's card fills."""
    return {
        "method": card.training.architecture.method,
        "instances": card.instances,
        "max_size": card.largest,
        "parameters": card.parameters,
        "steps": card.steps_done,
        "tardiness_accuracy": card.best.tardiness_accuracy,
        "value_accuracy": card.best.value_accuracy,
        "seconds": card.seconds,
        "device": card.device,
        "seed": card.training.seed,
        "settings": as_json(card.training),
        "code_version": code_version(),
        "created_at": now(),
    }
