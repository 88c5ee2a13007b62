"""Stores the weights that come with Tardy as a model, so that results can name them."""

import shutil

from tardy_core.errors import InputError
from tardy_core.learning.card import SHIPPED, read_card
from tardy_core.pipeline.models import MODEL
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.train import card_facts
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.models import MODELS


def store_shipped(run: Run, method: str) -> str:
    """The `model_id` of a learned method's shipped weights, which `models` calls `shipped`."""
    if not (SHIPPED / method).is_dir():
        raise InputError(f"{method} has no shipped weights; train it first, or name its model")
    card = read_card(SHIPPED / method)
    model_id = f"train-{key(card)}"
    with staging(run.workspace, model_id) as part:
        if part:
            (part.folder / MODEL).mkdir()
            for file in (SHIPPED / method).iterdir():  # Without their modes: they may be read-only.
                shutil.copyfile(file, part.folder / MODEL / file.name)
            names = {"model_id": model_id, "name": "shipped", "run_id": run.run_id}
            part.write(MODELS, [dict.fromkeys(MODELS.schema.names) | card_facts(card) | names])
    return model_id
