"""One `tardy up`, used as an operator would use it. The tests share it, and the last stops it."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from queue import Queue
from types import SimpleNamespace

import duckdb
import psutil
import pytest
import yaml
from prefect.client.base import PrefectHttpxSyncClient

from flows.hosting.deployments import PACKAGED, Choices, read_project
from tardy_core.warehouse.database import open_workspace
from tests.operations.support import TINY, drop_books
from tests.pipeline.support import environment, rows, tardy

EVERY_TEN_SECONDS = "* * * * * */10"
ANY_PORTS = "--prefect-port", "0", "--dashboard-port", "0"


def eventually(look):
    deadline = time.monotonic() + 600
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return found


def deployment(api, name):
    return api.get(f"/deployments/name/{name}").raise_for_status().json()


def trigger(api, name, parameters):
    path = f"/deployments/{deployment(api, name)['id']}/create_flow_run"
    return api.post(path, json={"parameters": parameters}).raise_for_status().json()["id"]


def ended(api, run_id):
    def look():
        run = api.get(f"/flow_runs/{run_id}").json()
        return run["state_type"] not in ("SCHEDULED", "PENDING", "RUNNING") and run

    return eventually(look)


def artifacts(api, run_id):
    found = api.post("/artifacts/filter", json={"flow_runs": {"id": {"any_": [run_id]}}}).json()
    return {each["key"]: each["data"] for each in found}


@pytest.fixture(scope="module")
def up(first_night, tmp_path_factory):
    folder = tmp_path_factory.mktemp("up")
    workspace = open_workspace(shutil.copytree(first_night[0].root, folder / "workspace"))
    project = yaml.safe_load(PACKAGED.read_text())
    nightly = next(each for each in project["deployments"] if each["name"] == "nightly")
    nightly["parameters"] = {"changes": TINY}
    (file := folder / "mine.yaml").write_text(yaml.safe_dump(project))
    options = "--cron", EVERY_TEN_SECONDS, "--profile", "smoke", "--gpu-pool", "tardy"
    program = Path(sys.executable).with_name("tardy")
    with subprocess.Popen(
        [program, "up", *ANY_PORTS, *options, "--deployments", file, "--workspace", workspace.root],
        stdout=subprocess.PIPE,
        text=True,
        env=environment(),
    ) as process:
        try:
            ui, dashboard = (process.stdout.readline().split()[1] for _ in range(2))
            with PrefectHttpxSyncClient(  # It retries the 503 of a busy SQLite.
                base_url=f"{ui}/api", timeout=120, trust_env=False, raise_on_all_errors=False
            ) as api:
                yield SimpleNamespace(
                    process=process, workspace=workspace, api=api, ui=ui, dashboard=dashboard
                )
        finally:
            process.terminate()


@pytest.fixture
def webhook():
    received = Queue()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def test_the_schedule_fires_a_night_whose_rows_show_in_duckdb(up):
    nightly = deployment(up.api, "nightly/nightly")

    def runs(*states):
        chosen = {"deployment_id": {"any_": [nightly["id"]]}, "state": {"type": {"any_": states}}}
        return up.api.post("/flow_runs/filter", json={"flow_runs": chosen}).json()

    (night,) = eventually(lambda: runs("RUNNING"))
    eventually(lambda: runs("CANCELLED"))  # The next one met it.
    up.api.post(f"/deployments/{nightly['id']}/pause_deployment").raise_for_status()
    night = ended(up.api, night["id"])
    assert night["state_type"] == "COMPLETED", night["state"]["message"]
    assert night["auto_scheduled"]
    assert night["name"].startswith("night-")
    shown = artifacts(up.api, night["id"])
    assert {"inbox", "checks", "drift", "verdict"} <= set(shown)
    assert "greedy" in shown["verdict"]
    with duckdb.connect(up.workspace.database, read_only=True) as user:
        tonight = """
            SELECT parent = champion, flow, verdicts.run_id
            FROM verdicts JOIN models ON challenger = model_id
            JOIN runs ON runs.run_id = models.run_id
            WHERE champion IS NOT NULL
        """
        ((from_champion, trained_by, run_id),) = user.sql(tonight).fetchall()
        assert (from_champion, trained_by) == (True, "challenger")
        labelled = "SELECT count(*) FROM labels WHERE run_id = ? AND dataset LIKE 'ingest%'"
        assert user.execute(labelled, [run_id]).fetchall() == [(10,)]  # Only what was new.
        assert user.sql("SELECT count(*) FROM dropped_datasets").fetchall() == [(1,)]


def test_a_triggered_run_solves_a_folder_and_its_failure_notifies(up, webhook):
    address, received = webhook
    schema = up.api.get("/block_types/slug/custom-webhook").json()["id"]
    wanted = {"block_schemas": {"block_type_id": {"any_": [schema]}}}
    block = {
        "name": "ops",
        "block_type_id": schema,
        "block_schema_id": up.api.post("/block_schemas/filter", json=wanted).json()[0]["id"],
        "data": {"name": "ops", "url": address, "json_data": {"text": "{{body}}"}},
    }
    up.api.post("/block_documents/", json=block).raise_for_status()
    variable = {"name": "tardy_notify", "value": "custom-webhook/ops"}
    up.api.post("/variables/", json=variable).raise_for_status()
    drop_books(orders := up.workspace.root / "orders", 2)
    (orders / "bad <b>.csv").write_text("duration,due\n-1,5\n")
    run = ended(up.api, trigger(up.api, "solve-folder/solve-folder", {}))
    assert (run["name"], run["state_type"]) == ("solve-orders-auto", "FAILED")
    assert "1 of 3 files failed" in received.get(timeout=120)["text"]
    assert len(list(orders.glob("schedules/book-*.schedule.csv"))) == 2
    assert r"bad \<b\>" in artifacts(up.api, run["id"])["schedules"]
    assert rows(up.workspace, "SELECT status FROM runs WHERE flow = 'solve-folder'") == [
        ("failed",)
    ]


def test_every_parameter_is_described(up):
    deployments = up.api.post("/deployments/filter").json()
    names = {"pipeline", "nightly", "generate-and-label", "train", "evaluate", "experiment"}
    assert {each["name"] for each in deployments} == names | {"solve-folder", "challenger"}
    for each in deployments:
        assert each["description"]
        assert all(
            p["description"] for p in each["parameter_openapi_schema"]["properties"].values()
        )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_both_servers_answer_only_their_own_pages(up, headers, status):
    for address in (f"{up.ui}/api/health", up.dashboard):
        assert up.api.get(address, headers=headers).status_code == status


def test_a_second_one_names_the_taken_port_or_the_first(up):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        second = tardy("up", *ANY_PORTS[:3], port, "--workspace", up.workspace.root)
    assert (second.returncode, f"port {port} is taken" in second.stderr) == (1, True)
    assert "running already" in tardy("up", *ANY_PORTS, "--workspace", up.workspace.root).stderr


@pytest.mark.slow
def test_plain_prefect_deploy_and_a_second_tardy_up_use_a_given_server(up, tmp_path):
    given = environment() | {"PREFECT_API_URL": f"{up.ui}/api", "PREFECT_HOME": str(tmp_path)}
    shutil.copy(PACKAGED, tmp_path)
    deploy = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
    subprocess.run(deploy, cwd=tmp_path, env=given | {"DO_NOT_TRACK": "1"}, check=True)
    assert deployment(up.api, "nightly/nightly")["schedules"][0]["schedule"]["cron"] == "0 2 * * *"
    command = [Path(sys.executable).with_name("tardy"), "up", *ANY_PORTS]
    with subprocess.Popen(command, cwd=tmp_path, env=given, stdout=subprocess.PIPE) as second:
        first_line = second.stdout.readline().decode()
        second.terminate()
    assert up.ui in first_line
    assert second.returncode == 0


def test_it_listens_on_loopback_and_ctrl_c_during_a_run_leaves_no_process(up):
    trigger(up.api, "pipeline/generate-and-label", {"profile": "smoke"})
    process = psutil.Process(up.process.pid)
    children = eventually(lambda: process.children(recursive=True))
    listening = [each for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait(120) == 0
    assert not any(child.is_running() for child in children)


def test_training_goes_to_the_gpu_pool():
    deployments = read_project(PACKAGED, Choices(gpu_pool="a100"))["deployments"]
    there = {each["name"] for each in deployments if each["work_pool"]["name"] == "a100"}
    assert there == {"train", "challenger"}
