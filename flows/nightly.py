"""The nightly flow: learn from the inbox, and promote a challenger only if it is better."""

from pathlib import Path
from time import monotonic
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
from tardy_core.model.tuned import Kind
from tardy_core.nightly import agenda, data, inbox
from tardy_core.nightly.limits import night_lock, with_deadline
from tardy_core.nightly.network import drift, incumbent, trial
from tardy_core.nightly.search import judging, tables, tuning
from tardy_core.nightly.search import trial as paired
from tardy_core.nightly.settings import Night
from tardy_core.nightly.verdict import verdict_name
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.settings import Labelling

SKIPPED = "Skipped"

take_in = stages.stage(inbox.take_in)
set_agenda = stages.stage(agenda.set_agenda)
tune = stages.stage(tuning.tune)
hold_paired_trial = stages.stage(paired.trial)
judge = stages.stage(judging.decide)
balance = stages.stage(data.balance)
measure_drift = stages.stage(drift.measure_drift)
hold_trial = stages.stage(trial.trial)
decide = stages.stage(trial.decide)
retain = stages.stage(data.retain)

NightProfile = Annotated[
    Profile,
    Field(description="smoke takes half a minute, demo up to 20, thesis up to six hours."),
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
    """Take in the inbox, tune auto or retrain a network on it, and promote what is better."""
    with night_lock(workspace_at(workspace), flow_run.scheduled_start_time) as reason_to_skip:
        if reason_to_skip:
            return Completed(name=SKIPPED, message=reason_to_skip)
        night = _settings(profile, seed, changes, workspace)
        with recorded(workspace, data.NIGHTLY, night, scheduler) as run:
            learn(with_deadline(run, night), night.of_run(run.run_id), on_gpu_pool)
            show_verdict(run)
            retain(run, night)
    return run.run_id


def learn(run: Run, night: Night, on_gpu_pool: bool) -> None:
    """The stages of a night, from the inbox to the verdicts."""
    ends, labelling = monotonic() + 60 * night.budget_minutes, for_production(night.labelling)
    show_files("inbox", take_in(run), ["jobs"])
    for dataset in data.unchecked_inbox(run.workspace):
        stages.validate(run, stages.label(run, dataset, data.inbox_labelling(night)))
    search, network = (
        item
        if item["learns"] and not run.workspace.has(verdict_name(run, item["method"]))
        else None
        for item in set_agenda(run, night)
    )
    if search:
        tune_auto(run, night, search["kind"], night.tuning.seconds(ends - monotonic(), not network))
    if network:
        retrain(run, night, labelling, on_gpu_pool)


def tune_auto(run: Run, night: Night, kind: Kind, seconds: float) -> None:
    """Tune the search for one kind of shop, and hold its trial, in so many seconds."""
    (hard,) = (each for each in tables.hard_tables(run.workspace) if each.kind == kind)
    unseen, seconds = paired.affordable(hard, night.tuning, seconds)
    contest = tune(run, night, hard, seconds)
    judge(run, night.trial, contest, kind, hold_paired_trial(run, night.tuning, contest, unseen))


def retrain(run: Run, night: Night, labelling: Labelling, on_gpu_pool: bool) -> None:
    """Train the network on fresh instances and the inbox's, and hold its trial."""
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
