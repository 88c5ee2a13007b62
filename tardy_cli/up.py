"""`tardy up`: run Prefect's server, a worker, the deployments and the dashboard, until Ctrl-C."""

import os
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flows.profiles import Profile
from tardy_cli.shared.options import DASHBOARD_PORT, DEFAULT_WORKSPACE, Port, Workspace
from tardy_core.errors import TardyError

if TYPE_CHECKING:
    from flows.hosting.deployments import Project
    from tardy_core import warehouse

PREFECT_PORT = 4200


def up(
    prefect_port: Port = PREFECT_PORT,
    dashboard_port: Port = DASHBOARD_PORT,
    cron: Annotated[
        str | None, typer.Option(help="When nights run, in local time; by default at 02:00.")
    ] = None,
    profile: Annotated[
        Profile | None, typer.Option(help="The nights' profile; by default demo.")
    ] = None,
    gpu_pool: Annotated[
        str | None, typer.Option(help="Send training to this work pool, whose worker you start.")
    ] = None,
    deployments: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Your own copy of Tardy's prefect.yaml."),
    ] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Start Prefect (or use PREFECT_API_URL), a worker, the deployments and the dashboard."""
    from flows.hosting.deployments import PACKAGED, Choices, read_project
    from tardy_core.system.loopback import listen
    from tardy_core.warehouse.database import open_workspace

    for number in _stop_signals():
        signal.signal(number, signal.default_int_handler)
    project = read_project(deployments or PACKAGED, Choices(cron, profile, gpu_pool))
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for_prefect = None
        if not os.environ.get("PREFECT_API_URL"):
            for_prefect = stack.enter_context(listen(prefect_port, "--prefect-port"))
        for_dashboard = stack.enter_context(listen(dashboard_port, "--dashboard-port"))
        opened = open_workspace(workspace, create=True)
        stack.enter_context(_exclusively(opened))
        typer.echo(f"Starting in {opened.root}; this takes up to half a minute.", err=True)
        _operate(opened, project, for_prefect, for_dashboard)
    typer.echo("Stopped.", err=True)


def _operate(
    workspace: "warehouse.Workspace",
    project: "Project",
    for_prefect: socket.socket | None,
    for_dashboard: socket.socket,
) -> None:
    from dashboards.app import dashboard_on
    from flows.hosting.server import prefect_server
    from tardy_core.nightly.inbox import inbox_of

    os.environ["TARDY_WORKSPACE"] = str(workspace.root)
    with prefect_server(workspace, for_prefect) as ui:
        from flows.hosting.worker import work_until_stopped

        pool = _deploy(workspace, project, own_server=for_prefect is not None)
        with dashboard_on(for_dashboard, workspace.root) as dashboard:
            where = (
                f"Prefect:   {ui}\nDashboard: {dashboard}\nInbox:     {inbox_of(workspace)}\n"
                f"Work pool: {pool}\nCtrl-C stops all of it."
            )
            work_until_stopped(pool, _stop_signals(), lambda: typer.echo(where))


def _deploy(workspace: "warehouse.Workspace", project: "Project", own_server: bool) -> str:
    """Make the server ready for the workspace's runs, and return the pool that they go to."""
    from flows.hosting.abandoned import close_abandoned_runs
    from flows.hosting.deployments import bind, register
    from flows.hosting.ephemeral import prefect_home
    from flows.hosting.pools import claim_pool, create_pools

    pool = claim_pool(workspace, own_server)
    if own_server:
        close_abandoned_runs(pool)
    bind(project, workspace.root, pool)
    create_pools(each["work_pool"]["name"] for each in project["deployments"])
    register(project, prefect_home(workspace))
    return pool


def _stop_signals() -> tuple[int, ...]:
    """The worker and its runs are stopped by POSIX signals, so Windows is refused."""
    if not hasattr(signal, "SIGHUP"):
        raise TardyError("tardy up needs Linux or macOS; on Windows, run it under WSL")
    return signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@contextmanager
def _exclusively(workspace: "warehouse.Workspace") -> Iterator[None]:
    from filelock import Timeout

    try:
        held = workspace.lock("up").acquire(blocking=False)
    except Timeout:
        raise TardyError(f"tardy up is running already in {workspace.root}") from None
    with held:
        yield
