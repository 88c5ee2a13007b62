"""A family's fixed test set, which every run shares, whatever its counts and its seed."""

import json

from tardy_core.pipeline.generate import FIXED, draws_digest
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.data import DATASETS


def fixed_datasets(workspace: Workspace, family: str) -> list[str]:
    """The data sets that hold it so far, oldest first: each has what those before it lack."""
    rows = workspace.read(DATASETS, workspace.names("generate-")).sort_by("created_at").to_pylist()
    code = list(draws_digest(family))
    return [
        row["dataset"]
        for row in rows
        if (row["source"], row["family"]) == (FIXED, family)
        and row["instances"]
        and json.loads(row["settings"]).get("code", []) == code
    ]
