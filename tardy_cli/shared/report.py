"""Prints a finished run's results."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from dashboards.reports import labellers, results
from tardy_cli.shared.tables import print_table
from tardy_core.warehouse import Workspace


def print_outcome(
    workspace: Workspace,
    run_id: str,
    evaluations: Sequence[str],
    charts: Sequence[Path],
    labelling: str | None = None,
) -> None:
    """Print the results of the `evaluations`, given by id, and where charts and database are."""
    print(f"Run {run_id} finished.")
    for line in labellers(workspace, labelling) if labelling else ():
        print(line)
    if rows := results(workspace, evaluations).to_pylist():
        shown = [
            {
                "method": row["name"],
                "back end": row["backend"],
                "family": row["family"],
                "instances": row["instances"],
                "mean gap": _percent(row["mean_gap"]),
                "optimal": _percent(row["share_optimal"]),
                "mean ms": f"{1000 * row['mean_seconds']:,.3f}",
                "time-outs": row["time_outs"],
                "model": row["model"] or "",
            }
            for row in rows
        ]
        print_table(pa.Table.from_pylist(shown), right=("mean gap", "optimal", "mean ms"))
    for chart in charts:
        print(f"Chart:    {chart}")
    print(f"Database: {workspace.database}")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
