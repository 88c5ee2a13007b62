"""The flows as `prefect.yaml` deploys them: a failure calls a notification block if one is set."""

from inspect import isawaitable
from typing import Any

from prefect import Flow
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.client.schemas.objects import FlowRun, State
from prefect.runtime import flow_run
from prefect.variables import Variable

import flows.challenger
import flows.experiments.flow
import flows.nightly
import flows.pipeline
import flows.solve_folder
from tardy_core.errors import InputError

NOTIFY = "tardy_notify"
"""The Prefect variable that names the block, as in `slack-webhook/planning`."""


async def notify(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """Prefect's hook on a failed or crashed run: call the block that `NOTIFY` names, if any."""
    if not (slug := await Variable.aget(NOTIFY)):
        return
    block: object = await Block.aload(str(slug))
    if not isinstance(block, NotificationBlock):
        raise InputError(f"the variable {NOTIFY} is {slug!r}; name a notification block")
    subject = f"Tardy: {flow.name} {flow_run.name} {str(state.name).lower()}"
    if isawaitable(sending := block.notify(f"{subject}. {state.message}", subject)):
        await sending


def _notifying(flow: Flow[..., Any]) -> Flow[..., Any]:
    return flow.with_options(on_failure=[notify], on_crashed=[notify])


def _pipeline_run_name() -> str:
    given = flow_run.parameters
    return f"{'-'.join(given['only'] or ['pipeline'])}-{given['profile']}-seed-{given['seed']}"


pipeline = _notifying(flows.pipeline.pipeline).with_options(flow_run_name=_pipeline_run_name)
nightly = _notifying(flows.nightly.nightly)
experiment = _notifying(flows.experiments.flow.experiment)
challenger = _notifying(flows.challenger.challenger)
solve_folder = _notifying(flows.solve_folder.solve_folder)
