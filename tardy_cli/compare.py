"""`tardy compare`: set two models, methods or runs against each other."""

from typing import Annotated, Any

import typer

from tardy_cli.shared.options import DEFAULT_WORKSPACE, Workspace

Side = Annotated[
    str, typer.Argument(help="A method's or an entrant's name, a model's id, a run's, or RUN/NAME.")
]

_SIGNIFICANCE = 0.05


def compare(a: Side, b: Side, workspace: Workspace = DEFAULT_WORKSPACE) -> None:
    """The paired difference in gap between two models, methods or runs, by size."""
    import pyarrow as pa

    from tardy_cli.shared.tables import print_table
    from tardy_core.pipeline import comparison
    from tardy_core.warehouse.database import open_workspace

    for first, second, rows in comparison.compare(open_workspace(workspace), a, b):
        print(f"A: {first}\nB: {second}\nMean gaps in percent, on the instances that both solved.")
        shown = pa.Table.from_pylist(list(map(_shown, rows)))
        print_table(shown, right=shown.column_names)
        print(f"{_verdict(rows[-1])}\n")


def _shown(row: dict[str, Any]) -> dict[str, str]:
    difference, margin = 100 * row["difference"], row["margin"] and 100 * row["margin"]
    known = margin is not None
    return {
        "jobs": f"{row['size'] or 'all'}",
        "instances": f"{row['instances']:,}",
        "A": f"{100 * row['first']:.2f}",
        "B": f"{100 * row['second']:.2f}",
        "B − A": f"{difference:+.2f}",
        "95% interval": f"{difference - margin:+.2f} to {difference + margin:+.2f}"
        if known
        else "",
        "p": f"{row['p_value']:.2g}" if known else "",
        "A ms": f"{1000 * row['first_seconds']:,.3f}",
        "B ms": f"{1000 * row['second_seconds']:,.3f}",
    }


def _verdict(row: dict[str, Any]) -> str:
    if row["p_value"] is None:
        return "There are too few instances to tell."
    if row["p_value"] >= _SIGNIFICANCE:
        return f"Neither is better beyond noise (p = {row['p_value']:.2g})."
    better, points = "B" if row["difference"] < 0 else "A", 100 * abs(row["difference"])
    return f"{better} has the smaller gap, by {points:.2f} points (p = {row['p_value']:.2g})."
