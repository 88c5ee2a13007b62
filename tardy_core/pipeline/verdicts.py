"""What validation found, for the stages that must not go on without it."""

import pyarrow.compute as pc

from tardy_core.errors import InputError, TardyError
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.data import QUALITY_CHECKS


class ValidationError(TardyError):
    """Stored data failed a check. Trying again will not help."""


def require_valid(workspace: Workspace, labelling: str) -> None:
    """Raise unless the labelling passed its latest validation."""
    checks = workspace.read(QUALITY_CHECKS)
    checks = checks.filter(pc.field("labelling") == labelling)
    if not len(checks):
        raise InputError(f"{labelling} has not been validated; run the stage validate first")
    latest = checks.filter(pc.field("checked_at") == pc.max(checks["checked_at"]))
    if not pc.all(latest["passed"]).as_py():
        raise ValidationError(
            f"{labelling} failed its latest validation; see: "
            'tardy sql "FROM quality_checks WHERE NOT passed"'
        )
