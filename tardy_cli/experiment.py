"""`tardy experiment`: run the experiments of the thesis and of the flow-shop paper."""

from typing import Annotated

import typer

from flows.experiments.catalogue import NAMES, STUDIES, design
from flows.experiments.design import Experiment
from flows.experiments.scales import ScaleName, ThesisFamily
from tardy_cli.shared.options import DEFAULT_WORKSPACE, Scheduler, Workspace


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
    """Run the papers' experiments. They share data and models, and a killed one resumes."""
    plans = {name: STUDIES.get(name) or design(name, scale, family) for name in names or NAMES}
    if not names:
        for name, plan in plans.items():
            print(f"{name:<19}{plan.title}")
        return

    import polars as pl
    import pyarrow as pa

    from dashboards.estimates import table
    from dashboards.flowshop_tables import tables
    from flows.hosting.ephemeral import local_engine
    from tardy_cli.shared.report import print_outcome
    from tardy_cli.shared.tables import print_table
    from tardy_core.warehouse.database import open_workspace
    from tardy_core.warehouse.schema import TEXT

    opened = open_workspace(workspace, create=True)
    with local_engine(opened):
        from flows.experiments.flow import experiment as flow

        for name, plan in plans.items():
            typer.echo(f"Running experiment {name} at {scale} scale in {opened.root}", err=True)
            outcome = flow(name, scale, family, seeds, opened.root, scheduler)
            if isinstance(plan, Experiment):
                print(f"{plan.title}: mean gap in percent, with 95% intervals")
                if rows := table(opened, outcome.run_id, plan.entrants):
                    print_table(pa.Table.from_pylist(rows), right=list(rows[0])[3:])
            for title, found in tables(opened, outcome.run_id).items():
                print(title)
                shown = pl.DataFrame(found).cast(pl.String).fill_null("").to_arrow()
                print_table(shown, right=[each.name for each in found.schema if each.type != TEXT])
            print_outcome(opened, outcome.run_id, [], outcome.charts)
