"""A night's training as a flow of its own, so that it can run in a work pool with GPUs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, cast

from prefect import flow
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from pydantic import Field

from flows import stages
from flows.pipeline import WorkspaceParameter
from flows.running import recorded
from tardy_core.errors import TardyError
from tardy_core.learning.settings import Hardware, Training
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.train import model_name

DEPLOYMENT = "challenger/challenger"

WAIT_FACTOR = 1.5
"""A night waits for the pool this many times as long as the training may take."""


@flow(name="challenger", flow_run_name="challenger-on-{sample}", persist_result=False)
def challenger(
    sample: Annotated[str, Field(description="What to learn from: a sample in counts_by_size.")],
    training: Annotated[Training, Field(description="The network and its training.")],
    hardware: Annotated[Hardware, Field(description="Where to train, in Lightning's words.")],
    name: Annotated[str | None, Field(description="The model's name.")] = None,
    parent: Annotated[str | None, Field(description="The model to start from.")] = None,
    max_seconds: Annotated[float | None, Field(description="End the training by then.")] = None,
    workspace: WorkspaceParameter = None,
) -> str:
    """Train one model on a sample that the workspace holds. A night with on_gpu_pool calls this."""
    model_id = model_name(sample, training, parent, max_seconds)
    with recorded(workspace, "challenger", model_id) as run:
        return stages.train(run, sample, training, name, parent, hardware, max_seconds)


def train_on_gpu_pool(
    run: Run,
    sample: str,
    training: Training,
    name: str,
    parent: str | None,
    hardware: Hardware,
    max_seconds: float,
) -> str:
    """As `stages.train`, by a worker that has this workspace at the same path."""
    model_id = model_name(sample, training, parent, max_seconds)
    if not run.workspace.has(model_id):
        settings = {"training": asdict(training), "hardware": asdict(hardware)}
        origin = {"sample": sample, "name": name, "parent": parent, "max_seconds": max_seconds}
        _await(run.workspace.root, {**settings, **origin}, WAIT_FACTOR * max_seconds)
    return model_id


def _await(workspace: Path, parameters: dict[str, object], seconds: float) -> None:
    parameters = {**parameters, "workspace": str(workspace)}
    sent = cast(FlowRun, run_deployment(DEPLOYMENT, parameters=parameters, timeout=seconds))
    if not (sent.state and sent.state.is_completed()):
        raise TardyError(
            f"the training {sent.name} in the work pool {sent.work_pool_name} did not complete "
            f"within {seconds:.0f} s; its state is {sent.state}"
        )
