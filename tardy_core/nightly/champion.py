"""Each learned method's champion. It is whatever the appended changes say, so each is atomic."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tardy_core.errors import InputError
from tardy_core.learning.card import read_card
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.runs import now
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.tables.nights import PROMOTIONS

Action = Literal["promoted", "rolled back", "pinned", "unpinned"]

CHAMPION_LOCK = "champion"
"""Held from the look at the champion until its change is published."""

VERDICT = "verdict-"
"""How the parts begin in which a night publishes its verdict and its promotion together."""

_BY_HAND = "by tardy models"


@dataclass(frozen=True)
class Title:
    """Who holds a method's title."""

    line: tuple[str, ...] = ()
    """The champions that a rollback returns to, and the present one last."""
    pinned: bool = False

    @property
    def holder(self) -> str | None:
        return self.line[-1] if self.line else None

    def after(self, action: Action, model_id: str) -> "Title":
        lines = {"promoted": (*self.line, model_id), "rolled back": self.line[:-1]}
        return Title(lines.get(action, self.line), action == "pinned")


def titles(workspace: Workspace) -> dict[str, Title]:
    """The title of each method that has a champion."""
    found: dict[str, Title] = {}
    for row in _changes(workspace):
        found[row["method"]] = found.get(row["method"], Title()).after(
            row["action"], row["model_id"]
        )
    return found


def title_of(workspace: Workspace, method: str) -> Title:
    return titles(workspace).get(method, Title())


def champion_path(path: Path, method: str) -> Path | None:
    """The folder that `solve` takes as its `model`, or None if the method has no champion here."""
    workspace = open_workspace(path)
    holder = title_of(workspace, method).holder
    return model_path(workspace, holder) if holder else None


def change(
    workspace: Workspace, model_id: str, action: Action, reason: str, run_id: str | None = None
) -> dict[str, Any]:
    """The next row of `promotions`; publish it before letting go of `CHAMPION_LOCK`."""
    return {
        "number": len(_changes(workspace)) + 1,
        "method": method_of(workspace, model_id),
        "model_id": model_id,
        "action": action,
        "reason": reason,
        "run_id": run_id,
        "happened_at": now(),
    }


def method_of(workspace: Workspace, model_id: str) -> str:
    if model_id not in workspace.names("train-"):
        raise InputError(f"{workspace.root} has no model {model_id!r}; `tardy models` lists them")
    return read_card(model_path(workspace, model_id)).training.architecture.method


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
        title = title_of(workspace, method)
        if not title.pinned:
            raise InputError(f"no model of {method} is pinned")
        _record(workspace, title.line[-1], ["unpinned"])
    return title.line[-1]


def roll_back(workspace: Workspace, method: str) -> str:
    """Return the title to the champion before this one, and return that."""
    with workspace.lock(CHAMPION_LOCK):
        title = _unpinned(title_of(workspace, method))
        if len(title.line) < 2:
            raise InputError(f"{method} has no earlier champion to roll back to")
        _record(workspace, title.line[-2], ["rolled back"])
    return title.line[-2]


def _promotion(workspace: Workspace, model_id: str) -> list[Action]:
    """What it takes to make this model the champion."""
    title = title_of(workspace, method_of(workspace, model_id))
    if title.holder == model_id:
        return []
    _unpinned(title)
    return ["promoted"]


def _unpinned(title: Title) -> Title:
    if title.pinned:
        raise InputError(f"the champion {title.holder} is pinned; run `tardy models unpin` first")
    return title


def _record(workspace: Workspace, model_id: str, actions: list[Action]) -> None:
    rows = [change(workspace, model_id, action, _BY_HAND) for action in actions]
    if rows:
        numbered = [row | {"number": row["number"] + place} for place, row in enumerate(rows)]
        workspace.append(PROMOTIONS, numbered)


def _changes(workspace: Workspace) -> list[dict[str, Any]]:
    parts = [*workspace.names(PROMOTIONS.name), *workspace.names(VERDICT)]
    rows: list[dict[str, Any]] = workspace.read(PROMOTIONS, parts).sort_by("number").to_pylist()
    return rows
