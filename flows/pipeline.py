"""The flow that runs the pipeline, whole or a stage at a time."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from prefect import flow
from pydantic import Field

from flows import stages
from flows.artifacts import show_labellers
from flows.overrides import plan_for
from flows.own_dataset import fitted
from flows.profiles import OwnData, Plan, Profile, Stage
from flows.running import recorded, workspace_at
from tardy_core.pipeline.evaluate import latest_evaluation
from tardy_core.pipeline.fixed_set import fixed_datasets
from tardy_core.pipeline.generate import dataset_name
from tardy_core.pipeline.label import labelling_name
from tardy_core.pipeline.resample import sample_name
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.settings import Generation, Labelling
from tardy_core.pipeline.train import model_name
from tardy_core.system.forms import stated_fields

ProfileParameter = Annotated[
    Profile, Field(description="smoke takes about a minute, demo five, and thesis many hours.")
]
SeedParameter = Annotated[int, Field(ge=0, description="Another seed gives other instances.")]
WorkspaceParameter = Annotated[
    Path | None,
    Field(
        description="The folder that holds all state; by default TARDY_WORKSPACE or ./workspace."
    ),
]
SchedulerParameter = Annotated[
    str | None, Field(description="A Dask scheduler's address, to run the shards there.")
]
ChangesParameter = Annotated[
    dict[str, Any] | None,
    Field(description='Changes to the profile, such as {"training": {"steps": 500}}.'),
]
DatasetParameter = Annotated[
    str | None, Field(description="An imported data set's name, in place of generated instances.")
]
StagesParameter = Annotated[
    list[Stage] | None,
    Field(description="Run only these stages, on what the workspace holds; by default, all."),
]


class Outcome(NamedTuple):
    """What a flow returns: its run, the names of its evaluations, its charts, and its labels."""

    run_id: str
    evaluations: list[str]
    charts: list[Path]
    labelling: str | None = None


@flow(name="pipeline", flow_run_name="pipeline-{profile}-seed-{seed}", persist_result=False)
def pipeline(
    profile: ProfileParameter = "demo",
    seed: SeedParameter = 0,
    only: StagesParameter = None,
    changes: ChangesParameter = None,
    workspace: WorkspaceParameter = None,
    scheduler: SchedulerParameter = None,
    dataset: DatasetParameter = None,
) -> Outcome:
    """Generate, label, validate, resample, train, evaluate and publish."""
    plan, data = plan_for(profile, seed, changes), None
    if dataset:
        plan, data = fitted(plan, workspace_at(workspace), dataset, changes or {})
    wanted, settings = (
        plan.stages(only, data),
        {**stated_fields(plan), "dataset": data and data.dataset},
    )
    name = "+".join(wanted) if only else "pipeline"
    with recorded(workspace, name, settings if data else plan, scheduler) as run:
        return run_stages(run, plan, wanted, data)


def run_stages(run: Run, plan: Plan, wanted: list[Stage], data: OwnData | None = None) -> Outcome:
    """Run the `wanted` stages. Each finds its inputs by names that follow from the plan."""
    dataset = data.dataset if data else dataset_name(plan.generation)
    labelling, fixed = labelling_name(dataset, plan.labelling), None if data else plan.tests
    sample = sample_name([labelling], plan.resampling)
    entrants, evaluation = list(plan.entrants), plan.evaluation
    if not data or data.trainable:
        entrants = plan.entrants_with(model_name(sample, plan.training, hardware=plan.hardware))
    if "generate" in wanted:
        stages.generate(run, plan.generation)
    if "label" in wanted:
        stages.label(run, dataset, plan.labelling)
    if "validate" in wanted:
        stages.validate(run, labelling)
    if {"label", "validate"} & {*wanted}:
        show_labellers(run, labelling)
    if "resample" in wanted:
        stages.resample(run, [labelling], plan.resampling)
    if "train" in wanted:
        stages.train(run, sample, plan.training, hardware=plan.hardware, loggers=plan.loggers)
    tests, evaluations, charts = [labelling], [], []
    if fixed and {"evaluate", "publish"} & {*wanted}:
        tests = _fixed_tests(run, fixed, plan.labelling.time_limit)
        evaluation = replace(evaluation, sizes=evaluation.sizes or tuple(sorted(fixed.counts)))
    if "evaluate" in wanted:
        evaluations = [stages.evaluate(run, tests, entrants, evaluation)]
    if "publish" in wanted:
        evaluations = evaluations or [latest_evaluation(run.workspace, tests, entrants, evaluation)]
        charts = stages.publish(run, evaluations)
    return Outcome(run.run_id, evaluations, charts, labelling)


def _fixed_tests(run: Run, generation: Generation, time_limit: float) -> list[str]:
    """The labellings of the family's fixed test set, once that has these instances."""
    stages.generate(run, generation)
    labelling, tests = Labelling(time_limit=time_limit), []
    for dataset in fixed_datasets(run.workspace, generation.family):
        tests.append(stages.label(run, dataset, labelling))
        stages.validate(run, tests[-1])
    return tests
