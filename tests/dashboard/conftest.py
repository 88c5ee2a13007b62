import shutil

import pytest
from playwright.sync_api import expect

from tardy_core.warehouse import Workspace
from tests.dashboard import filling
from tests.dashboard.browser import chromium, served

PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture
def empty(tmp_path):
    return Workspace.open(tmp_path / "empty", create=True)


@pytest.fixture(scope="session")
def after_one_run(tmp_path_factory):
    workspace = Workspace.open(tmp_path_factory.mktemp("one-run"), create=True)
    return workspace, *filling.run_pipeline(workspace)


@pytest.fixture(scope="session")
def filled(after_one_run, tmp_path_factory):
    first, labelling, model = after_one_run
    workspace = Workspace.open(shutil.copytree(first.root, tmp_path_factory.mktemp("all") / "copy"))
    filling.run_experiment(workspace, "5.1", ("gap", "intervals"), labelling, per_size=5)
    filling.run_experiment(workspace, "calibration", ("reliability",), labelling, model=model)
    filling.run_flow_shop_studies(workspace)
    filling.run_night(workspace, seed=0)
    return workspace


@pytest.fixture
def copied(filled, tmp_path):
    return Workspace.open(shutil.copytree(filled.root, tmp_path / "copy"))


@pytest.fixture(scope="module")
def site(filled):
    with served(filled) as link:
        yield link


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab that fails its test if it logs an error, or asks for anything off this machine."""
    faults, own = [], ("http://127.0.0.1:", "file:", "data:", "blob:")
    with browser.new_context(viewport={"width": 1366, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        yield page
        assert not faults
