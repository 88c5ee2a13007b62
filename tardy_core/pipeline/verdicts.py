"""What validation found, for the stages that must not go on without it."""

from collections.abc import Iterable

from tardy_core.errors import InputError, TardyError
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.data import QUALITY_CHECKS


class ValidationError(TardyError):
    """Stored data failed a check. Trying again will not help."""


def require_valid(workspace: Workspace, labellings: Iterable[str]) -> None:
    """Raise unless each labelling passed its latest validation."""
    validations = workspace.read(QUALITY_CHECKS).group_by(["labelling", "checked_at"])
    verdicts = validations.aggregate([("passed", "all")]).sort_by("checked_at").to_pylist()
    passed = {verdict["labelling"]: verdict["passed_all"] for verdict in verdicts}
    for labelling in labellings:
        if labelling not in passed:
            raise InputError(f"{labelling} has not been validated; run the stage validate first")
        if not passed[labelling]:
            raise ValidationError(
                f"{labelling} failed its latest validation; see: "
                'tardy sql "FROM quality_checks WHERE NOT passed"'
            )
