"""Stage 5: train a network on a sample. A killed training resumes from its last checkpoint."""

import shutil
from dataclasses import asdict
from typing import Any

from tardy_core.learning.card import Card, Point
from tardy_core.learning.settings import Hardware, Training
from tardy_core.pipeline.datasets import require
from tardy_core.pipeline.examples import gather
from tardy_core.pipeline.models import MODEL, model_path
from tardy_core.pipeline.runs import Run, as_json, code_version, key, now
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.models import MODELS, TRAINING_CURVES


def model_name(
    sample: str, training: Training, parent: str | None = None, max_seconds: float | None = None
) -> str:
    return f"train-{key(sample, training, parent, max_seconds)}"


def train(
    run: Run,
    sample: str,
    training: Training,
    name: str | None = None,
    parent: str | None = None,
    hardware: Hardware | None = None,
    max_seconds: float | None = None,
) -> str:
    """Store a model, starting from `parent`'s weights if one is given; return its `model_id`."""
    require(run.workspace, sample)
    model_id = model_name(sample, training, parent, max_seconds)

    def report(point: Point) -> None:
        run.report("train", point.step, training.steps)

    with staging(run.workspace, model_id) as part:
        if part:
            from tardy_core.learning import training as learning  # Lightning takes seconds.

            run.report("train", 0, training.steps)
            material = gather(run.workspace, sample, part.scratch)
            card = learning.train(
                training,
                material.shards,
                material.validation,
                part.scratch / MODEL,
                hardware=hardware,
                start_from=model_path(run.workspace, parent) if parent else None,
                max_seconds=max_seconds,
                progress=report if hardware is None or hardware.devices == 1 else None,
            )
            shutil.copytree(part.scratch / MODEL, part.folder / MODEL)
            origin = {"run_id": run.run_id, "sample": sample, "parent": parent}
            names = {"model_id": model_id, "name": name or training.architecture.kind}
            part.write(
                MODELS, [names | origin | card_facts(card) | {"min_size": material.min_size}]
            )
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
