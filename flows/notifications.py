"""Tells of a failed or crashed run, through the notification block that a variable names."""

from inspect import isawaitable
from typing import Any

from prefect import Flow, get_client
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.client.schemas import objects
from prefect.variables import Variable

from tardy_core.errors import InputError

NOTIFY = "tardy_notify"
"""The Prefect variable that names the block, as in `slack-webhook/planning`."""


async def notify(
    flow: Flow[..., Any] | objects.Flow, flow_run: objects.FlowRun, state: objects.State[Any]
) -> None:
    """Prefect's hook on a failed or crashed run: call the block that `NOTIFY` names, if any."""
    if not (slug := await Variable.aget(NOTIFY)) or await _was_cancelled(flow_run):
        return
    block: object = await Block.aload(str(slug))
    if not isinstance(block, NotificationBlock):
        raise InputError(f"the variable {NOTIFY} is {slug!r}; name a notification block")
    subject = f"Tardy: {flow.name} {flow_run.name} {str(state.name).lower()}"
    if isawaitable(sending := block.notify(f"{subject}. {state.message}", subject)):
        await sending


async def _was_cancelled(flow_run: objects.FlowRun) -> bool:
    """Prefect calls a cancelled run crashed if it is slow to answer, or has not yet begun."""
    async with get_client() as client:
        states = await client.read_flow_run_states(flow_run.id)
    earlier = (state for state in states if not state.is_final())
    return max(earlier, key=lambda state: state.timestamp).is_cancelling()
