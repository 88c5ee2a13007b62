"""Nightly retraining: learn from the inbox, and promote a challenger only if it is better."""

from pathlib import Path
from typing import Annotated

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Completed
from pydantic import Field

from flows import stages
from flows.artifacts import show_drift, show_files, show_verdict
from flows.challenger import train_on_gpu_pool
from flows.licence import for_production
from flows.night_profiles import night_for
from flows.pipeline import ChangesParameter, SchedulerParameter, SeedParameter, WorkspaceParameter
from flows.profiles import Profile
from flows.running import recorded, workspace_at
from tardy_core.errors import InputError
from tardy_core.nightly import data, drift, inbox, incumbent, trial, verdict
from tardy_core.nightly.limits import night_lock, with_deadline
from tardy_core.nightly.settings import Night
from tardy_core.pipeline.runs import Run

SKIPPED = "Skipped"

take_in = stages.stage(inbox.take_in)
balance = stages.stage(data.balance)
measure_drift = stages.stage(drift.measure_drift)
hold_trial = stages.stage(trial.trial)
decide = stages.stage(verdict.decide)
retain = stages.stage(data.retain)

NightProfile = Annotated[
    Profile,
    Field(description="smoke takes half a minute, demo a few minutes, thesis up to six hours."),
]
GpuParameter = Annotated[
    bool, Field(description="Send the training to the work pool of the deployment challenger.")
]


def _run_name() -> str:
    due = flow_run.scheduled_start_time.astimezone()
    return f"night-{due:%Y-%m-%d-%H%M}-{flow_run.parameters['profile']}"


@flow(name=data.NIGHTLY, flow_run_name=_run_name, persist_result=False)
def nightly(
    profile: NightProfile = "demo",
    seed: SeedParameter = 0,
    on_gpu_pool: GpuParameter = False,
    changes: ChangesParameter = None,
    workspace: WorkspaceParameter = None,
    scheduler: SchedulerParameter = None,
) -> str | State[None]:
    """Take in the inbox, train a challenger from the champion, and promote it if it is better."""
    with night_lock(workspace_at(workspace), flow_run.scheduled_start_time) as reason_to_skip:
        if reason_to_skip:
            return Completed(name=SKIPPED, message=reason_to_skip)
        night = _settings(profile, seed, changes, workspace)
        with recorded(workspace, data.NIGHTLY, night, scheduler) as run:
            if not run.workspace.has(verdict.verdict_name(run)):
                retrain(with_deadline(run, night), night.of_run(run.run_id), on_gpu_pool)
            show_verdict(run)
            retain(run, night)
    return run.run_id


def retrain(run: Run, night: Night, on_gpu_pool: bool) -> None:
    """The stages of a night, from the inbox to the verdict."""
    labelling = for_production(night.labelling)
    show_files("inbox", take_in(run), ["jobs"])
    for dataset in data.unchecked_inbox(run.workspace):
        stages.validate(run, stages.label(run, dataset, data.inbox_labelling(night)))
    fresh = stages.label(run, stages.generate(run, night.generation), labelling)
    stages.validate(run, fresh)
    sample = balance(run, night)
    show_drift(measure_drift(run, sample))
    champion, parent, training = incumbent.starting_point(run, night)
    train = train_on_gpu_pool if on_gpu_pool else stages.train
    challenger = train(
        run, sample, training, run.run_id, parent, night.hardware, night.training_seconds
    )
    decide(run, night, hold_trial(run, night, fresh, champion, challenger), champion, challenger)


def _settings(
    profile: Profile, seed: int, changes: ChangesParameter, workspace: Path | None
) -> Night:
    """A night that fails on its settings is recorded as failed too."""
    try:
        return night_for(profile, seed, changes)
    except InputError:
        with recorded(workspace, data.NIGHTLY, {"profile": profile, "changes": changes}):
            raise
