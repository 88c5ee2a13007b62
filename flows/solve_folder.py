"""The flow that schedules every job table in a folder."""

from pathlib import Path
from typing import Annotated, Literal

from prefect import flow
from prefect.runtime import flow_run
from pydantic import Field

from flows import stages
from flows.artifacts import show_files
from flows.pipeline import WorkspaceParameter
from flows.running import recorded
from tardy_core.errors import TardyError
from tardy_core.methods import METHODS
from tardy_core.model.options import DEFAULT_TIME_LIMIT
from tardy_core.nightly.planning import with_champion
from tardy_core.planning import Planning
from tardy_core.planning.solve_folder import solve_files

solve_all = stages.stage(solve_files)

FolderParameter = Annotated[
    Path,
    Field(description="Job tables, and their settings.toml. A relative path is in the workspace."),
]
MethodParameter = Annotated[
    str,
    Field(
        description="auto and the learned methods use the workspace's champion.",
        json_schema_extra={"enum": list(METHODS)},
    ),
]
LimitParameter = Annotated[float, Field(gt=0, description="Seconds for each file.")]
FormatParameter = Annotated[
    Literal["csv", "xlsx", "json", "parquet"], Field(description="The schedules' file type.")
]


def _run_name() -> str:
    return f"solve-{Path(flow_run.parameters['folder']).name}-{flow_run.parameters['method']}"


@flow(name="solve-folder", flow_run_name=_run_name, persist_result=False)
def solve_folder(
    folder: FolderParameter = Path("orders"),
    method: MethodParameter = "auto",
    time_limit: LimitParameter = DEFAULT_TIME_LIMIT,
    file_type: FormatParameter = "csv",
    workspace: WorkspaceParameter = None,
) -> None:
    """Schedule every job table in a folder, into its subfolder schedules."""
    settings = {"folder": str(folder), "method": method, "time_limit": time_limit}
    with recorded(workspace, "solve-folder", settings) as run:
        planning = with_champion(Planning(method=method, time_limit=time_limit), run.workspace.root)
        tables = run.workspace.root / folder.expanduser()
        rows = solve_all(tables, planning, f".{file_type}", run.report)
        show_files("schedules", rows, ("jobs", "late_weight", "lower_bound", "model"))
        if faults := [row["reason"] for row in rows if row["outcome"] == "failed"]:
            raise TardyError(
                f"{len(faults)} of {len(rows)} files failed, and the others are scheduled; "
                f"the first: {faults[0]}"
            )
