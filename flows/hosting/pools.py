"""Gives each workspace on a Prefect server a work pool of its own."""

from collections.abc import Iterable
from uuid import uuid4

from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate, WorkPoolUpdate
from prefect.workers.process import ProcessWorker

from flows.hosting.deployments import POOL
from flows.hosting.ephemeral import prefect_home
from tardy_core.pipeline.runs import key
from tardy_core.system.files import write_text
from tardy_core.warehouse import Workspace

_CLAIM = "Runs in the Tardy workspace "
"""How a claimed pool's description begins."""


def claim_pool(workspace: Workspace, own_server: bool) -> str:
    """The workspace's pool: `POOL` for the server's owner or first comer, or else `POOL-ID`."""
    identity = _identity(workspace)
    claim, other = f"{_CLAIM}{workspace.root} ({identity}).", f"{POOL}-{identity}"
    with get_client(sync_client=True) as client:
        claims = {pool.name: pool.description or "" for pool in client.read_work_pools()}
        taken = claims.get(POOL, "").startswith(_CLAIM) and claims[POOL] != claim
        name = other if not own_server and (taken or other in claims) else POOL
        create_pools([name])
        client.update_work_pool(name, WorkPoolUpdate.model_validate({"description": claim}))
    return name


def create_pools(names: Iterable[str]) -> None:
    """Create those that the server lacks."""
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        for name in set(names) - {pool.name for pool in client.read_work_pools()}:
            pool = WorkPoolCreate(name=name, type=ProcessWorker.type, base_job_template=template)
            client.create_work_pool(pool)


def _identity(workspace: Workspace) -> str:
    """Tells a workspace from its copies, and from one at the same path on another machine."""
    if not (file := prefect_home(workspace) / "id").exists():
        write_text(uuid4().hex, file)
    return key(str(workspace.root), file.read_text())[:6]
