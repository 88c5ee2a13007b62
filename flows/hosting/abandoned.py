"""Ends the runs that a kill or a power cut left open, which would hold up every night."""

import asyncio
import sys

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, WorkPoolFilter
from prefect.client.schemas.objects import State
from prefect.states import Cancelled, Crashed

from flows.notifications import notify

_OPEN = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
_MESSAGE = "The run was found dead when tardy up started."


def close_abandoned_runs(pool: str) -> None:
    """Mark the pool's open runs as crashed and notify; one being cancelled is just cancelled."""
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(_OPEN),
            work_pool_filter=WorkPoolFilter.model_validate({"name": {"any_": [pool]}}),
        ):
            cancelled = run.state is not None and run.state.is_cancelling()
            state: State[None] = Cancelled() if cancelled else Crashed(message=_MESSAGE)
            client.set_flow_run_state(run.id, state, force=True)
            try:
                asyncio.run(notify(client.read_flow(run.flow_id), run, state))
            except Exception as error:  # As with Prefect's hooks, a faulty block stops nothing.
                print(f"Could not notify that {run.name} crashed: {error}", file=sys.stderr)
