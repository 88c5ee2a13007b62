"""Finds the champion that a night starts from; the first is the model that Tardy ships."""

from dataclasses import replace
from typing import NamedTuple

from tardy_core.learning.card import read_card
from tardy_core.learning.settings import Training
from tardy_core.nightly.champion import CHAMPION_LOCK, champion_of, change
from tardy_core.nightly.settings import Night
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.shipped import store_shipped
from tardy_core.warehouse.tables.nights import PROMOTIONS


class StartingPoint(NamedTuple):
    """The model to beat, the one whose weights the challenger starts from, and its training."""

    champion: str | None
    parent: str | None
    training: Training


def starting_point(run: Run, night: Night) -> StartingPoint:
    """The night's starting point. Unless `from_scratch`, the challenger continues the champion."""
    if night.from_scratch:
        return StartingPoint(
            champion_of(run.workspace, night.method).model_id, None, night.training
        )
    with run.workspace.lock(CHAMPION_LOCK):
        champion = champion_of(run.workspace, night.method).model_id
        champion = champion or _promote_shipped(run, night.method)
    architecture = read_card(model_path(run.workspace, champion)).training.architecture
    return StartingPoint(champion, champion, replace(night.training, architecture=architecture))


def _promote_shipped(run: Run, method: str) -> str:
    """The weights that come with Tardy are the first champion, so a workspace never does worse."""
    model_id = store_shipped(run, method)
    row = change(run.workspace, model_id, "promoted", "it comes with Tardy", run.run_id)
    run.workspace.append(PROMOTIONS, [row])
    return model_id
