"""`tardy status`: show the last runs and the champion."""

from datetime import datetime
from typing import Any

import typer

from tardy_cli.shared.options import DEFAULT_WORKSPACE, Workspace

RUNS_SHOWN = 10
"""How many of the latest runs are listed."""


def status(workspace: Workspace = DEFAULT_WORKSPACE) -> None:
    """Show the last runs and the champion. Exits with 1 if the last night failed."""
    import pyarrow as pa

    from tardy_cli.shared.tables import print_table
    from tardy_core.nightly import health
    from tardy_core.warehouse.database import open_workspace

    opened = open_workspace(workspace)
    if runs := health.last_runs(opened, RUNS_SHOWN):
        print_table(pa.Table.from_pylist([_shown(run) for run in runs]), right=("took",))
    champions = health.champions(opened)
    for each in champions:
        print(f"Champion:   {each['model_id']} ({health.champion_line(each)})")
    if not champions:
        print("Champion:   none yet")
    if not (night := health.last_night(opened)):
        print("Last night: none yet; `tardy up` runs one every night, and `tardy night` now")
        return
    print(f"Last night: {night['run_id']}, {night['status']}")
    for line in health.night_lines(night):
        print(f"            {line}")
    raise typer.Exit(health.failed(night))


def _shown(run: dict[str, Any]) -> dict[str, str]:
    began: datetime = run["attempted_at"]
    took = run["ended_at"] and (run["ended_at"] - began).total_seconds()
    return {
        "run": run["run_id"],
        "status": run["status"],
        "started": f"{began.astimezone():%Y-%m-%d %H:%M}",
        "took": "" if took is None else f"{took:,.0f} s",
        "verdict": run["outcome"] or "",
    }
