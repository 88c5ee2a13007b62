"""Gives a planner's solve the champion of a workspace."""

from dataclasses import replace
from pathlib import Path

from tardy_core.errors import TardyError
from tardy_core.methods import method_named
from tardy_core.planning.planner import Planning


def with_champion(planning: Planning, workspace: Path) -> Planning:
    """The same, with the champion of its method, unless it has a model or there is no champion.

    A champion that cannot be read is passed over with a note: a plan is wanted all the same.
    """
    if planning.model or not method_named(planning.method).takes_model:
        return planning
    from tardy_core.nightly.champion import champion_path  # PyArrow is slow to import.

    try:
        path = champion_path(workspace, planning.method)
    except TardyError as error:
        reason = str(error).removesuffix(".")
        return replace(planning, notes=(f"The workspace's champion is not used: {reason}.",))
    name = f"the workspace's champion, {path.parent.name}" if path else None
    return replace(planning, model=path, model_name=name)
