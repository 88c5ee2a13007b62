"""The flows as `prefect.yaml` deploys them: a failure calls a notification block if one is set."""

from inspect import isawaitable
from typing import Any

from prefect import Flow
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.client.schemas.objects import FlowRun, State
from prefect.runtime import flow_run
from prefect.variables import Variable

from flows import challenger as challengers
from flows import nightly as nights
from flows import pipeline as pipelines
from flows import solve_folder as folders
from flows.experiments import flow as experiments
from tardy_core.errors import InputError

NOTIFY = "tardy_notify"
"""The Prefect variable that names the block, as in `slack-webhook/planning`."""


async def notify(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    if not (slug := await Variable.aget(NOTIFY)):
        return
    block: object = await Block.aload(str(slug))
    if not isinstance(block, NotificationBlock):
        raise InputError(f"the variable {NOTIFY} is {slug!r}; name a notification block")
    subject = f"Tardy: {flow.name} {flow_run.name} {str(state.name).lower()}"
    if isawaitable(sending := block.notify(f"{subject}. {state.message}", subject)):
        await sending


def _watched(flow: Flow[..., Any]) -> Flow[..., Any]:
    return flow.with_options(on_failure=[notify], on_crashed=[notify])


def _pipeline_run_name() -> str:
    given = flow_run.parameters
    return f"{'-'.join(given['only'] or ['pipeline'])}-{given['profile']}-seed-{given['seed']}"


pipeline = _watched(pipelines.pipeline).with_options(flow_run_name=_pipeline_run_name)
nightly = _watched(nights.nightly)
experiment = _watched(experiments.experiment)
challenger = _watched(challengers.challenger)
solve_folder = _watched(folders.solve_folder)
