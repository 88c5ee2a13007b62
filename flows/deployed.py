"""The flows as `prefect.yaml` deploys them: a failure calls a notification block if one is set."""

from typing import Any

from prefect import Flow
from prefect.runtime import flow_run

import flows.challenger
import flows.experiments.flow
import flows.nightly
import flows.pipeline
import flows.solve_folder
from flows.notifications import notify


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
