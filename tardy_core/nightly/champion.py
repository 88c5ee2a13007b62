"""Tracks each method's champion, as a log of changes, so that each change is atomic."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tardy_core.errors import InputError
from tardy_core.learning.search_parameters import checked_model
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.runs import Run, now
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.models import MODELS
from tardy_core.warehouse.tables.nights import PROMOTIONS

Action = Literal["promoted", "rolled back", "pinned", "unpinned"]

CHAMPION_LOCK = "champion"
"""Held from the look at the champion until its change is published."""

VERDICT = "verdict-"
"""How the parts begin in which a night publishes its verdict and its promotion together."""

_BY_HAND = "by tardy models"


@dataclass(frozen=True)
class Champion:
    """A method's champion, those before it, and whether it is pinned."""

    history: tuple[str, ...] = ()
    """The champions that a rollback returns to, and the present one last."""
    pinned: bool = False

    @property
    def model_id(self) -> str | None:
        """The present champion, if there is one."""
        return self.history[-1] if self.history else None

    def after(self, action: Action, model_id: str) -> "Champion":
        """The state after a row of `promotions`."""
        replaced = {"promoted": 0, "rolled back": 2}.get(action, 1)
        earlier = self.history[: max(len(self.history) - replaced, 0)]
        return Champion((*earlier, model_id), action == "pinned")


def champions(workspace: Workspace) -> dict[str, Champion]:
    """The champion of each method that has one. A deleted model counts as never promoted."""
    found: dict[str, Champion] = {}
    for row in _changes(workspace):
        if workspace.has(row["model_id"]):
            before = found.get(row["method"], Champion())
            found[row["method"]] = before.after(row["action"], row["model_id"])
    return found


def champion_of(workspace: Workspace, method: str) -> Champion:
    """The method's champion; its `model_id` is None if there is none."""
    return champions(workspace).get(method, Champion())


def champion_path(path: Path | str, method: str) -> Path | None:
    """The champion's folder, as `solve` takes it; None if there is none, or it changes nothing.

    Args:
        path: The workspace's folder.
        method: `auto`, or a learned method.

    Raises:
        TardyError: There is no workspace, or the champion is damaged.
    """
    workspace = Workspace.open(Path(path))
    if not (model_id := champion_of(workspace, method).model_id):
        return None
    folder = model_path(workspace, model_id)
    return folder if method != "auto" or checked_model(folder) else None


def first_champion(run: Run, method: str, store_shipped: Callable[[], str]) -> str:
    """The method's champion. The first is the shipped model, so a workspace never does worse."""
    with run.workspace.lock(CHAMPION_LOCK):
        if not (model_id := champion_of(run.workspace, method).model_id):
            model_id = store_shipped()
            row = change(run.workspace, model_id, "promoted", "it comes with Tardy", run.run_id)
            run.workspace.append(PROMOTIONS, [row])
    return model_id


def change(
    workspace: Workspace, model_id: str, action: Action, reason: str, run_id: str | None = None
) -> dict[str, Any]:
    """The next row of `promotions`; publish it before letting go of `CHAMPION_LOCK`."""
    return {
        "number": max((row["number"] for row in _changes(workspace)), default=0) + 1,
        "method": method_of(workspace, model_id),
        "model_id": model_id,
        "action": action,
        "reason": reason,
        "run_id": run_id,
        "happened_at": now(),
    }


def method_of(workspace: Workspace, model_id: str) -> str:
    """The method that runs a stored model."""
    if model_id not in workspace.names("train-"):
        raise InputError(f"{workspace.root} has no model {model_id!r}; `tardy models` lists them")
    return str(workspace.read(MODELS, [model_id])["method"][0])


def promote(workspace: Workspace, model_id: str) -> None:
    """Make a model its method's champion, with no trial."""
    with workspace.lock(CHAMPION_LOCK):
        _record(workspace, model_id, _promotion(workspace, model_id))


def pin(workspace: Workspace, model_id: str) -> None:
    """Make a model the champion, and keep it so until it is unpinned."""
    with workspace.lock(CHAMPION_LOCK):
        _record(workspace, model_id, [*_promotion(workspace, model_id), "pinned"])


def unpin(workspace: Workspace, method: str) -> str:
    """Let nights replace the champion again, and return it."""
    with workspace.lock(CHAMPION_LOCK):
        champion = champion_of(workspace, method)
        if not champion.pinned:
            raise InputError(f"no model of {method} is pinned")
        _record(workspace, champion.history[-1], ["unpinned"])
    return champion.history[-1]


def roll_back(workspace: Workspace, method: str) -> str:
    """Make the previous champion the champion again, and return it."""
    with workspace.lock(CHAMPION_LOCK):
        champion = _unpinned(champion_of(workspace, method))
        if len(champion.history) < 2:
            raise InputError(f"{method} has no earlier champion to roll back to")
        _record(workspace, champion.history[-2], ["rolled back"])
    return champion.history[-2]


def _promotion(workspace: Workspace, model_id: str) -> list[Action]:
    """What it takes to make this model the champion."""
    champion = champion_of(workspace, method_of(workspace, model_id))
    if champion.model_id == model_id:
        return []
    _unpinned(champion)
    return ["promoted"]


def _unpinned(champion: Champion) -> Champion:
    if champion.pinned:
        raise InputError(
            f"the champion {champion.model_id} is pinned; run `tardy models unpin` first"
        )
    return champion


def _record(workspace: Workspace, model_id: str, actions: list[Action]) -> None:
    rows = [change(workspace, model_id, action, _BY_HAND) for action in actions]
    if rows:
        numbered = [row | {"number": row["number"] + place} for place, row in enumerate(rows)]
        workspace.append(PROMOTIONS, numbered)


def _changes(workspace: Workspace) -> list[dict[str, Any]]:
    parts = [*workspace.names(PROMOTIONS.name), *workspace.names(VERDICT)]
    rows: list[dict[str, Any]] = workspace.read(PROMOTIONS, parts).sort_by("number").to_pylist()
    return rows
