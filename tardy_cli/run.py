"""`tardy run`: run the pipeline once, with no server to start."""

from enum import StrEnum
from typing import Annotated, Any, get_args

import typer

from flows.profiles import Profile, Stage
from tardy_cli.shared.options import (
    DEFAULT_WORKSPACE,
    Scheduler,
    Set,
    Settings,
    ShowSettings,
    Workspace,
    read_changes,
)

StageName = StrEnum("StageName", get_args(Stage))  # type: ignore[misc]


def run(
    profile: Annotated[
        Profile, typer.Option(help="smoke takes about a minute, demo five, thesis many hours.")
    ] = "demo",
    seed: Annotated[int, typer.Option(help="Another seed gives other instances.")] = 0,
    stage: Annotated[
        list[StageName] | None,
        typer.Option(help="Run only this stage, on what the workspace holds. May be repeated."),
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(help="An imported data set, in place of generated instances.")
    ] = None,
    settings: Settings = None,
    set_: Set = None,
    show_settings: ShowSettings = False,
    scheduler: Scheduler = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Generate, label, validate, resample, train, evaluate and publish. A killed run resumes."""
    from flows.hosting.ephemeral import local_engine
    from flows.overrides import as_toml, plan_for
    from tardy_cli.shared.report import print_outcome
    from tardy_core.warehouse.database import open_workspace

    changes = read_changes(settings, set_)
    only: list[Any] | None = [each.value for each in stage] if stage else None
    plan, data = plan_for(profile, seed, changes), None
    if dataset:
        from flows.own_dataset import fitted

        plan, data = fitted(plan, open_workspace(workspace), dataset, changes or {})
    if show_settings:
        print(as_toml(plan), end="")
        return
    plan.stages(only, data)  # Bad settings are refused before all else.
    if data and not data.trainable:
        typer.echo(f"{dataset} has too few small, plain instances to train a network.", err=True)
    opened = open_workspace(workspace, create=True)
    typer.echo(f"Running the {profile} profile in {opened.root}", err=True)
    with local_engine(opened):
        from flows.pipeline import pipeline

        outcome = pipeline(profile, seed, only, changes, opened.root, scheduler, dataset)
    print_outcome(opened, outcome.run_id, outcome.evaluations, outcome.charts, outcome.labelling)
