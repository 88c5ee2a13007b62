"""The flow that runs any experiment."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

from prefect import flow
from prefect.artifacts import create_table_artifact
from pydantic import Field

from dashboards.estimates import table
from dashboards.reports import draw
from flows import stages
from flows.experiments.catalogue import NAMES, STUDIES, design
from flows.experiments.design import Data, Experiment
from flows.experiments.scales import SCALES, ScaleName, ThesisFamily
from flows.pipeline import Outcome, SchedulerParameter, WorkspaceParameter
from flows.running import recorded
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.settings import Evaluation
from tardy_core.studies import calibration

NameParameter = Annotated[
    str, Field(description="Which experiment.", json_schema_extra={"enum": [*NAMES]})
]
ScaleParameter = Annotated[
    ScaleName, Field(description="quick takes minutes on two cores, and thesis many hours.")
]
FamilyParameter = Annotated[
    ThesisFamily, Field(description="The widest beta is 0.5 in thesis and 0.75 in thesis-wide.")
]
SeedsParameter = Annotated[
    int, Field(ge=1, description="Train each network this many times, for honest intervals.")
]

calibrate = stages.stage(calibration.calibrate)


@flow(name="experiment", flow_run_name="experiment-{name}-{scale}", persist_result=False)
def experiment(
    name: NameParameter = "5.1",
    scale: ScaleParameter = "quick",
    family: FamilyParameter = "thesis",
    seeds: SeedsParameter = 1,
    workspace: WorkspaceParameter = None,
    scheduler: SchedulerParameter = None,
) -> Outcome:
    """Run an experiment of the thesis or of the flow-shop paper, and draw its figures."""
    flow_name = f"experiment-{name}-{scale}"
    if name in STUDIES:
        study = SCALES[scale].study
        with recorded(workspace, flow_name, study, scheduler) as run:
            return Outcome(run.run_id, [], resolve_name(STUDIES[name].code)(run, study))
    plan = design(name, scale, family)
    with recorded(workspace, flow_name, (plan, seeds), scheduler) as run:
        return run_experiment(run, plan, seeds)


def run_experiment(run: Run, plan: Experiment, seeds: int) -> Outcome:
    """Train and evaluate once for each of so many `seeds`, reusing what the workspace has."""
    tests = [_labelled(run, data) for data in plan.tests]
    samples = [stages.resample(run, [_labelled(run, n.data)], n.resampling) for n in plan.nets]
    evaluations = []
    for seed in range(seeds):
        models = {
            net.name: stages.train(run, sample, replace(net.training, seed=seed), net.name)
            for net, sample in zip(plan.nets, samples, strict=True)
        }
        entrants = [
            replace(each, model=each.model and models[each.model]) for each in plan.entrants
        ]
        evaluations.append(
            stages.evaluate(run, tests, entrants, Evaluation(None, plan.per_size, seed))
        )
        if "reliability" in plan.figures:
            calibrate(run, tests, models[plan.nets[0].name])
    return Outcome(run.run_id, evaluations, publish(run, plan))


def _labelled(run: Run, data: Data) -> str:
    dataset = stages.generate(run, data.generation)
    labelling = stages.label(run, dataset, data.labelling)
    stages.validate(run, labelling)
    return labelling


@stages.stage
def publish(run: Run, plan: Experiment) -> list[Path]:
    """Draw the figures, and make the table of results an artifact."""
    rows = table(run.workspace, run.run_id, plan.entrants)
    create_table_artifact(rows, key="results", description=plan.title)
    return draw(run.workspace, run.run_id, plan.title, plan.figures)
