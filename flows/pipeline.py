"""The flow that runs the pipeline, whole or a stage at a time."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from prefect import flow
from pydantic import Field

from flows import stages
from flows.overrides import plan_for
from flows.profiles import Plan, Profile, Stage
from flows.running import recorded
from tardy_core.pipeline.evaluate import latest_evaluation
from tardy_core.pipeline.generate import dataset_name
from tardy_core.pipeline.label import labelling_name
from tardy_core.pipeline.resample import sample_name
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.train import model_name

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
StagesParameter = Annotated[
    list[Stage] | None,
    Field(description="Run only these stages, on what the workspace holds; by default, all."),
]


class Outcome(NamedTuple):
    """What a flow returns: its run, the names of its evaluations, and its charts' files."""

    run_id: str
    evaluations: list[str]
    charts: list[Path]


@flow(name="pipeline", flow_run_name="pipeline-{profile}-seed-{seed}", persist_result=False)
def pipeline(
    profile: ProfileParameter = "demo",
    seed: SeedParameter = 0,
    only: StagesParameter = None,
    changes: ChangesParameter = None,
    workspace: WorkspaceParameter = None,
    scheduler: SchedulerParameter = None,
) -> Outcome:
    """Generate, label, validate, resample, train, evaluate and publish."""
    plan = plan_for(profile, seed, changes)
    wanted = plan.stages(only)
    with recorded(workspace, "+".join(wanted) if only else "pipeline", plan, scheduler) as run:
        return run_stages(run, plan, wanted)


def run_stages(run: Run, plan: Plan, wanted: list[Stage]) -> Outcome:
    """Run the `wanted` stages. Each finds its inputs by names that follow from the plan."""
    dataset = dataset_name(plan.generation)
    labelling = labelling_name(dataset, plan.labelling)
    sample = sample_name([labelling], plan.resampling)
    entrants = plan.entrants_with(model_name(sample, plan.training, hardware=plan.hardware))
    evaluations, charts = [], []
    if "generate" in wanted:
        stages.generate(run, plan.generation)
    if "label" in wanted:
        stages.label(run, dataset, plan.labelling)
    if "validate" in wanted:
        stages.validate(run, labelling)
    if "resample" in wanted:
        stages.resample(run, [labelling], plan.resampling)
    if "train" in wanted:
        stages.train(run, sample, plan.training, hardware=plan.hardware)
    if "evaluate" in wanted:
        evaluations = [stages.evaluate(run, [labelling], entrants, plan.evaluation)]
    if "publish" in wanted:
        evaluations = evaluations or [
            latest_evaluation(run.workspace, [labelling], entrants, plan.evaluation)
        ]
        charts = stages.publish(run, evaluations)
    return Outcome(run.run_id, evaluations, charts)
