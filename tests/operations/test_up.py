"""One `tardy up`, used as an operator would use it. The tests share it, and the last stops it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from queue import Queue
from types import SimpleNamespace
from unittest.mock import patch

import duckdb
import httpx
import psutil
import pytest
import yaml
from playwright.sync_api import expect
from prefect.client.base import PrefectHttpxSyncClient
from prefect.client.schemas.objects import FlowRun
from prefect.settings import temporary_settings
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from flows import challenger
from flows.hosting.abandoned import close_abandoned_runs
from flows.hosting.deployments import PACKAGED, Choices, bind, read_project
from flows.hosting.pools import claim_pool
from tardy_core.errors import TardyError
from tardy_core.learning.store import CHECKPOINT
from tardy_core.warehouse.database import open_workspace
from tests.dashboard.browser import chromium, wait_for
from tests.operations.support import TINY, command, drop_books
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


def trigger(api, name, parameters, /, **more):
    path = f"/deployments/{deployment(api, name)['id']}/create_flow_run"
    return api.post(path, json={"parameters": parameters, **more}).raise_for_status().json()["id"]


def ended(api, run_id):
    def look():
        run = api.get(f"/flow_runs/{run_id}").json()
        return run["state_type"] not in ("SCHEDULED", "PENDING", "RUNNING", "CANCELLING") and run

    return eventually(look)


def artifacts(api, run_id):
    found = api.post("/artifacts/filter", json={"flow_runs": {"id": {"any_": [run_id]}}}).json()
    return {each["key"]: each["data"] for each in found}


@pytest.fixture(scope="module")
def up(first_night, tmp_path_factory, dead_proxy):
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
        env=environment() | dead_proxy,
    ) as process:
        try:
            link, dashboard = (process.stdout.readline().split()[1] for _ in range(2))
            ui, secret = link.split("/?token=")
            with PrefectHttpxSyncClient(  # It retries the 503 of a busy SQLite.
                base_url=f"{ui}/api",
                headers={"Authorization": f"Basic {b64encode(secret.encode()).decode()}"},
                timeout=120,
                trust_env=False,
                raise_on_all_errors=False,
            ) as api:
                yield SimpleNamespace(
                    process=process,
                    workspace=workspace,
                    api=api,
                    ui=ui,
                    link=link,
                    secret=secret,
                    dashboard=dashboard,
                )
        finally:
            process.terminate()


@pytest.fixture
def connected(up):
    """Points this process's own Prefect calls at the server."""
    with temporary_settings({"api.url": f"{up.ui}/api", "api.auth_string": up.secret}):
        yield


@pytest.fixture(scope="module")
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


@pytest.fixture(scope="module")
def notified(up, webhook):
    """The queue of what the notification block sends."""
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
    return received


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


def test_a_triggered_run_solves_a_folder_and_its_failure_notifies(up, notified):
    drop_books(orders := up.workspace.root / "orders", 2)
    (orders / "bad <b>.csv").write_text("duration,due\n-1,5\n")
    run = ended(up.api, trigger(up.api, "solve-folder/solve-folder", {}))
    assert (run["name"], run["state_type"]) == ("solve-orders-auto", "FAILED")
    assert "1 of 3 files failed" in notified.get(timeout=120)["text"]
    assert len(list(orders.glob("schedules/book-*.schedule.csv"))) == 2
    assert r"bad \<b\>" in artifacts(up.api, run["id"])["schedules"]
    assert rows(up.workspace, "SELECT status FROM runs WHERE flow = 'solve-folder'") == [
        ("failed",)
    ]


def test_a_run_found_dead_notifies_unless_it_was_being_cancelled(up, notified, connected):
    runs = [
        trigger(up.api, "pipeline/evaluate", {}, name=name, state={"type": "RUNNING"})
        for name in ("dead", "unwanted")
    ]
    cancelling = {"state": {"type": "CANCELLING"}, "force": True}
    up.api.post(f"/flow_runs/{runs[1]}/set_state", json=cancelling).raise_for_status()
    close_abandoned_runs("tardy")
    assert [ended(up.api, run)["state_type"] for run in runs] == ["CRASHED", "CANCELLED"]
    assert "pipeline dead crashed" in notified.get(timeout=120)["text"]
    assert notified.empty()


def give_up(up, run_id, reason):
    """Be a night with no more time to wait for this run, and see that it ends as cancelled."""
    sent = FlowRun.model_validate(up.api.get(f"/flow_runs/{run_id}").json())
    with pytest.raises(TardyError, match=reason):
        challenger._await(sent, max_seconds=1e-9)
    eventually(lambda: ended(up.api, run_id)["state_type"] == "CANCELLED")


def test_a_night_cancels_a_challenger_that_no_worker_takes(up, connected):
    later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2100-01-01T00:00:00Z"}}
    parameters = {"sample": "any", "training": {}, "hardware": {}}
    give_up(up, trigger(up.api, challenger.DEPLOYMENT, parameters, state=later), "did not start")


@pytest.mark.slow
def test_a_night_cancels_a_training_that_overruns_and_nobody_hears_of_a_crash(
    up, notified, connected
):
    ((sample,), *_) = rows(up.workspace, "SELECT sample FROM models ORDER BY created_at DESC")
    training = TINY["training"] | {"steps": 100_000, "validations": 10_000}
    endless = {"sample": sample, "training": training, "hardware": TINY["hardware"]}
    running = trigger(up.api, challenger.DEPLOYMENT, endless)
    eventually(lambda: list(up.workspace.root.glob(f"staging/train-*/**/{CHECKPOINT}")))
    give_up(up, running, "did not end")
    assert notified.empty()


def test_another_workspace_on_the_server_gets_its_own_pool_and_deployments(up, connected, tmp_path):
    other = open_workspace(tmp_path, create=True)
    pool = claim_pool(other, own_server=False)
    assert pool.startswith("tardy-")
    assert [claim_pool(each, own_server=False) for each in (up.workspace, other)] == ["tardy", pool]
    bind(project := read_project(PACKAGED, Choices(gpu_pool="gpu")), other.root, pool)
    for each in project["deployments"]:
        assert each["name"].endswith(pool.removeprefix("tardy"))
        assert each["work_pool"]["name"] == ("gpu" if "tags" in each else pool)
        assert each["work_pool"]["job_variables"]["env"]["TARDY_WORKSPACE"] == str(other.root)


def test_the_printed_links_open_in_a_browser(up):
    with chromium() as browser:
        page = browser.new_page()
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda to: to.abort())
        page.goto(up.link)
        page.get_by_role("link", name="Deployments").first.click(timeout=120_000)
        expect(page.get_by_text("generate-and-label").first).to_be_visible(timeout=120_000)
        assert up.secret not in page.url
        page.goto(up.dashboard)
        wait_for(page, "Overview")


def test_nothing_is_served_without_the_secret(up):
    for address in (f"{up.ui}/api/admin/version", up.dashboard.partition("?")[0]):
        assert httpx.get(address, trust_env=False).status_code == 401
    events = f"{up.ui.replace('http', 'ws')}/api/events/out"
    with connect(events, subprotocols=["prefect"], proxy=None) as stream:
        stream.send(json.dumps({"type": "auth", "token": "wrong"}))
        with pytest.raises(WebSocketException, match="Invalid token"):
            stream.recv()


def test_a_command_that_lacks_the_secret_is_told_where_it_is(up, capsys, tmp_path):
    given = {"PREFECT_API_URL": f"{up.ui}/api"}
    with patch.dict(os.environ, given), temporary_settings({"api.url": f"{up.ui}/api"}):
        status, text = command(capsys, "night", "--workspace", tmp_path)
    assert (status, "PREFECT_API_AUTH_STRING" in text, "prefect.secret" in text) == (1, True, True)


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
    ("headers", "refused"),
    [
        ({}, False),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, True),
        ({"Host": "localhost.example.com"}, True),
        ({"Origin": "https://example.com"}, True),
        ({"Origin": "http://127.0.0.1:9"}, True),
        ({"Origin": "null"}, True),
    ],
)
def test_both_servers_answer_only_their_own_pages(up, headers, refused):
    for address in (f"{up.ui}/api/health", up.dashboard):
        assert (up.api.get(address, headers=headers).status_code == 403) == refused


def test_a_second_one_names_the_taken_port_or_the_first(up):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        second = tardy("up", *ANY_PORTS[:3], port, "--workspace", up.workspace.root)
    assert (second.returncode, f"port {port} is taken" in second.stderr) == (1, True)
    assert "running already" in tardy("up", *ANY_PORTS, "--workspace", up.workspace.root).stderr


@pytest.mark.slow
def test_plain_prefect_deploy_and_a_second_tardy_up_use_a_given_server(up, tmp_path):
    given = environment() | {"PREFECT_API_URL": f"{up.ui}/api", "PREFECT_HOME": str(tmp_path)}
    given["PREFECT_API_AUTH_STRING"] = (up.workspace.root / "prefect.secret").read_text()
    shutil.copy(PACKAGED, tmp_path)
    deploy = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
    subprocess.run(deploy, cwd=tmp_path, env=given | {"DO_NOT_TRACK": "1"}, check=True)
    assert deployment(up.api, "nightly/nightly")["schedules"][0]["schedule"]["cron"] == "0 2 * * *"
    program = [Path(sys.executable).with_name("tardy"), "up", *ANY_PORTS]
    with subprocess.Popen(program, cwd=tmp_path, env=given, stdout=subprocess.PIPE) as second:
        try:
            ui, _, _, pool = (second.stdout.readline().decode().split()[-1] for _ in range(4))
            drop_books(orders := tmp_path / "workspace" / "orders", 1)
            name = f"solve-folder/solve-folder{pool.removeprefix('tardy')}"
            assert ended(up.api, trigger(up.api, name, {}))["state_type"] == "COMPLETED"
        finally:
            second.terminate()
    assert ui == up.ui
    assert list(orders.glob("schedules/*.csv"))
    assert second.returncode == 0


def test_it_listens_on_loopback_and_ctrl_c_during_a_run_leaves_no_process(up):
    trigger(up.api, "pipeline/generate-and-label", {"profile": "smoke"})
    process = psutil.Process(up.process.pid)
    children = eventually(lambda: process.children(recursive=True))
    listening = [each for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert not any(up.secret in " ".join(each.cmdline()) for each in (process, *children))
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait(120) == 0
    assert not any(child.is_running() for child in children)


def test_the_secret_is_written_in_one_private_file_alone(up):
    files = filter(Path.is_file, up.workspace.root.rglob("*"))
    (file,) = (each for each in files if up.secret.encode() in each.read_bytes())
    assert (file.name, file.stat().st_mode & 0o777) == ("prefect.secret", 0o600)
    assert (up.workspace.root / "prefect").stat().st_mode & 0o777 == 0o700


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["PREFECT_SERVER_API_AUTH_STRING", "PREFECT_API_AUTH_STRING"])
def test_the_users_own_auth_string_wins_and_is_not_printed(tmp_path, setting):
    program = [Path(sys.executable).with_name("tardy"), "up", *ANY_PORTS]
    given = environment() | {setting: "me:mine"}
    with subprocess.Popen(program, cwd=tmp_path, env=given, stdout=subprocess.PIPE) as process:
        try:
            version = f"{process.stdout.readline().decode().split()[1]}/api/admin/version"
            answers = [httpx.get(version, auth=auth) for auth in (None, ("me", "mine"))]
        finally:
            process.terminate()
    assert [each.status_code for each in answers] == [401, 200]


def test_it_refuses_a_system_without_posix_signals(monkeypatch, capsys, tmp_path):
    monkeypatch.delattr(signal, "SIGHUP")
    status, text = command(capsys, "up", *ANY_PORTS, "--workspace", tmp_path / "workspace")
    assert (status, "WSL" in text, list(tmp_path.iterdir())) == (1, True, [])


def test_training_goes_to_the_gpu_pool():
    deployments = read_project(PACKAGED, Choices(gpu_pool="a100"))["deployments"]
    there = {each["name"] for each in deployments if each["work_pool"]["name"] == "a100"}
    assert there == {"train", "challenger"}
