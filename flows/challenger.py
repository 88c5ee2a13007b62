"""A night's training as a flow of its own, so that it can run in a work pool with GPUs."""

import os
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, cast

from prefect import flow, get_client
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.deployments import run_deployment
from prefect.states import Cancelling
from pydantic import Field

from flows import stages
from flows.hosting.deployments import SUFFIX
from flows.pipeline import WorkspaceParameter
from flows.running import recorded
from tardy_core.errors import TardyError
from tardy_core.learning.settings import Hardware, Training
from tardy_core.nightly.settings import TRAINING_SHARE
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.train import model_name

DEPLOYMENT = "challenger/challenger"

WAIT_FACTOR = 1.5
"""From the training's start, a night waits this many times as long as it may take."""

POLL_SECONDS = 2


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
    model_id = model_name(sample, training, parent, max_seconds, hardware)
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
    model_id = model_name(sample, training, parent, max_seconds, hardware)
    if not run.workspace.has(model_id):
        settings = {"training": asdict(training), "hardware": asdict(hardware)}
        origin = {"sample": sample, "name": name, "parent": parent, "max_seconds": max_seconds}
        parameters = {**settings, **origin, "workspace": str(run.workspace.root)}
        deployment = DEPLOYMENT + os.environ.get(SUFFIX, "")
        _await(
            cast(FlowRun, run_deployment(deployment, parameters=parameters, timeout=0)), max_seconds
        )
    return model_id


def _await(sent: FlowRun, max_seconds: float) -> None:
    """Wait for the run to start and then to complete, and cancel it if the wait ends otherwise."""
    training = f"the training {sent.name} in the work pool {sent.work_pool_name}"
    to_start, to_end = max_seconds / TRAINING_SHARE, WAIT_FACTOR * max_seconds
    with get_client(sync_client=True) as client:

        def wait(seconds: float, until: Callable[[FlowRun], object]) -> FlowRun:
            deadline = time.monotonic() + seconds
            while not until(run := client.read_flow_run(sent.id)) and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
            return run

        try:
            if not _has_begun(sent := wait(to_start, _has_begun)):
                raise TardyError(f"{training} did not start in {to_start:.0f} s; is a worker free?")
            if not _has_ended(sent := wait(to_end, _has_ended)):
                raise TardyError(f"{training} did not end within {to_end:.0f} s of its start")
        finally:
            if not _has_ended(sent):
                client.set_flow_run_state(sent.id, Cancelling(message="Its night stopped waiting."))
    if sent.state_type != StateType.COMPLETED:
        raise TardyError(f"{training} ended as {sent.state}")


def _has_begun(run: FlowRun) -> bool:
    return run.start_time is not None or _has_ended(run)


def _has_ended(run: FlowRun) -> bool:
    return run.state is not None and run.state.is_final()
