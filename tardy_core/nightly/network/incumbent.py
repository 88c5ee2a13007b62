"""Finds the champion that a night challenges, and the weights that it starts from."""

from dataclasses import replace
from typing import NamedTuple

from tardy_core.errors import InputError
from tardy_core.learning.card import read_card
from tardy_core.learning.settings import Training
from tardy_core.nightly.champion import champion_of, first_champion
from tardy_core.nightly.settings import Night
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.shipped import store_shipped
from tardy_core.warehouse.reading import query

_FROM_PIPELINE = """
FROM (
    SELECT model_id FROM models JOIN runs USING (run_id)
    WHERE method = ? AND name != 'shipped' AND flow SIMILAR TO 'pipeline|(\\w+\\+)*train(\\+\\w+)*'
    ORDER BY created_at DESC LIMIT 1
)
WHERE model_id NOT IN (
    SELECT parent FROM models JOIN verdicts ON challenger = model_id
    WHERE parent IS NOT NULL
)
"""


class StartingPoint(NamedTuple):
    """The model to beat, the one whose weights the challenger starts from, and its training."""

    champion: str | None
    parent: str | None
    training: Training


def starting_point(run: Run, night: Night) -> StartingPoint:
    """Unless `from_scratch`, a challenger continues the pipeline's new model, or the champion."""
    if night.from_scratch:
        return StartingPoint(
            champion_of(run.workspace, night.method).model_id, None, night.training
        )
    champion = first_champion(run, night.method, lambda: store_shipped(run, night.method))
    parent = from_pipeline(run, night.method) or champion
    architecture = read_card(model_path(run.workspace, parent)).training.architecture
    if architecture.method != night.method:  # Only the user's settings may name code.
        raise InputError(f"{parent} is listed for {night.method}, but its card says otherwise")
    return StartingPoint(champion, parent, replace(night.training, architecture=architecture))


def from_pipeline(run: Run, method: str) -> str | None:
    """The pipeline's latest model for the method, unless an earlier night has gone on from it."""
    rows = query(run.workspace, _FROM_PIPELINE, [method]).to_pylist()
    return next((row["model_id"] for row in rows), None)
