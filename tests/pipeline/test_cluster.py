"""Shards on a real Dask scheduler with two worker processes."""

import subprocess
import sys
import time
from functools import partial

import pytest
from distributed import Client, LocalCluster

from flows.hosting.cluster import on_cluster
from tardy_core.warehouse import Workspace
from tests.pipeline.support import background, environment, steady_rows, tiny_run, until

_AS_TASKS = """
import sys, time
from pathlib import Path

from flows.hosting.ephemeral import local_engine
from tardy_core.pipeline.generate import generate
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.settings import Generation
from tardy_core.warehouse import Workspace

workspace = Workspace.open(Path(sys.argv[1]), create=True)
with local_engine(workspace):
    import prefect
    from flows.hosting.cluster import on_cluster

    @prefect.flow
    def generating():
        with on_cluster(sys.argv[2], as_tasks=True) as executor:
            with start_run(workspace, "test", {}, executor) as run:
                generate(run, Generation({5: 9}))

    generating()
    with prefect.get_client(sync_client=True) as client:
        while not (done := [each for each in client.read_task_runs() if each.state.is_final()]):
            time.sleep(0.1)
    print(*(f"{each.name[:5]} {each.state_name}" for each in done))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler, and its workers' processes by name."""
    folder = tmp_path_factory.mktemp("cluster")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        worker += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        workers = {
            name: subprocess.Popen(
                [*worker, f"--name={name}", f"--local-directory={folder}"],
                env=environment() | {"PREFECT_HOME": str(folder), "DO_NOT_TRACK": "1"},
                stderr=subprocess.DEVNULL,
            )
            for name in ("one", "other")
        }
        try:
            with Client(cluster, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=300)
            yield cluster.scheduler, workers
        finally:
            for process in workers.values():
                process.kill()
                process.wait()


def test_a_cluster_that_loses_a_busy_worker_gives_the_same_rows(tmp_path, cluster, resumed):
    scheduler, workers = cluster
    with background(*tiny_run(tmp_path / "workspace"), "--scheduler", scheduler.address) as run:
        until(run, "evaluate")
        while not (busy := [each for each in list(scheduler.workers.values()) if each.processing]):
            assert run.poll() is None
            time.sleep(0.005)
        workers[busy[0].name].kill()
        _, errors = run.communicate(timeout=600)
    assert run.returncode == 0, errors
    assert len(scheduler.workers) == 1
    assert steady_rows(Workspace.open(tmp_path / "workspace")) == steady_rows(resumed[0])


def test_a_lost_connection_is_an_error_that_a_retry_mends(cluster):
    scheduler = cluster[0]

    def shards():
        yield 0, partial(time.sleep, 1)
        for comm in list(scheduler.client_comms.values()):
            scheduler.loop.add_callback(comm.abort)

    with on_cluster(scheduler.address, as_tasks=False) as executor:
        with pytest.raises(ConnectionError, match="lost the Dask scheduler"):
            list(executor(shards()))
        assert list(executor([(0, partial(abs, -7))])) == [(0, 7)]


def test_a_server_that_the_workers_reach_sees_shards_as_task_runs(tmp_path, cluster):
    arguments = [sys.executable, "-c", _AS_TASKS, tmp_path, cluster[0].address]
    done = subprocess.run(arguments, env=environment(), capture_output=True, text=True, timeout=300)
    assert done.stdout == "shard Completed\n", done.stderr
