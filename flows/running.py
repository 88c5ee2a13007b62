"""Opens the workspace and starts the recorded run, as every flow does around its stages."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from flows.hosting.ephemeral import is_private
from flows.progress import Reporter
from tardy_core.pipeline.runs import Executor, Run, run_serially, start_run
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.database import open_workspace, repair_views


def workspace_at(path: Path | None) -> Workspace:
    """A flow's workspace, made if need be: by default the same as a command's."""
    return open_workspace(path or Path(os.environ.get("TARDY_WORKSPACE", "workspace")), create=True)


@contextmanager
def recorded(
    workspace: Path | None, flow: str, settings: object, scheduler: str | None = None
) -> Iterator[Run]:
    """A run that the warehouse records, with its shards on the Dask `scheduler` if there is one."""
    opened = workspace_at(workspace)
    with ExitStack() as stack:
        stack.callback(repair_views, opened)  # A user who held the file may have let go.
        executor: Executor = run_serially
        if scheduler:
            from flows.hosting.cluster import on_cluster  # Dask takes a second to import.

            executor = stack.enter_context(on_cluster(scheduler, as_tasks=not is_private()))
        yield stack.enter_context(start_run(opened, flow, settings, executor, Reporter()))
