"""`tardy experiment`: the thesis's experiments and its future work."""

from typing import Annotated

import typer

from flows.experiments.catalogue import EXPERIMENTS, design
from flows.experiments.scales import ScaleName, ThesisFamily
from tardy_cli.options import DEFAULT_WORKSPACE, Scheduler, Workspace


def experiment(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Give none to list them.")
    ] = None,
    scale: Annotated[
        ScaleName, typer.Option(help="quick takes minutes on two cores, and thesis many hours.")
    ] = "quick",
    family: Annotated[
        ThesisFamily, typer.Option(help="The widest beta is 0.5 in thesis, 0.75 in thesis-wide.")
    ] = "thesis",
    seeds: Annotated[int, typer.Option(min=1, help="Train each network this many times.")] = 1,
    scheduler: Scheduler = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Run experiments of the thesis. They share data and models, and a killed one resumes."""
    if not names:
        for name in EXPERIMENTS:
            print(f"{name:<13}{design(name).title}")
        return
    plans = {name: design(name, scale, family) for name in names}

    import pyarrow as pa

    from dashboards.estimates import table
    from flows.engine import local_engine
    from tardy_cli.report import print_outcome
    from tardy_cli.tables import print_table
    from tardy_core.warehouse.database import open_workspace

    opened = open_workspace(workspace, create=True)
    with local_engine(opened):
        from flows.experiments.flow import experiment as flow

        for name, plan in plans.items():
            typer.echo(f"Running experiment {name} at {scale} scale in {opened.root}", err=True)
            outcome = flow(name, scale, family, seeds, opened.root, scheduler)
            print(f"{plan.title}: mean gap in percent, with 95% intervals")
            if rows := table(opened, outcome.run_id, plan.entrants):
                print_table(pa.Table.from_pylist(rows), right=list(rows[0])[3:])
            print_outcome(opened, outcome.run_id, [], outcome.charts)
