import os
import shutil
import socket
from unittest.mock import patch

import pytest

from tardy_core.nightly.health import last_night
from tardy_core.planning.tables import folders
from tardy_core.warehouse.database import open_workspace
from tests.operations.support import drop_books
from tests.pipeline.support import background, tardy, until

FIRST_NIGHT = """
generation = {counts = {5 = 90, 8 = 90}, family = "thesis"}
labelling.cross_checks = 1
hardware.accelerator = "cpu"
from_scratch = true

[training]
architecture = {kind = "transformer", width = 32, layers = 2}
steps = 30
batch_size = 64
learning_rate = 2e-3
validations = 3
"""


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "QUIET_SECONDS", 0.0)
    return open_workspace(tmp_path / "workspace", create=True)


@pytest.fixture(scope="session")
def dead_proxy():
    """Settings that send every request to a port where nothing listens."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        yield {"HTTP_PROXY": proxy, "http_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}


@pytest.fixture(scope="session")
def first_night(tmp_path_factory, dead_proxy):
    """A night that was killed as it began to train, and run again after more files had come."""
    folder = tmp_path_factory.mktemp("first-night")
    workspace = open_workspace(folder / "workspace", create=True)
    (settings := folder / "night.toml").write_text(FIRST_NIGHT)
    arguments = "night", "--profile", "smoke", "--settings", settings, "--workspace", workspace.root
    drop_books(workspace.root / "inbox", 20)
    with background(*arguments) as killed:
        until(killed, "train")
        killed.kill()
    between = last_night(workspace)
    drop_books(workspace.root / "inbox", 10, seed=1)
    with patch.dict(os.environ, dead_proxy):
        done = tardy(*arguments)
    assert done.returncode == 0, done.stderr
    return workspace, between, done


@pytest.fixture
def trained(first_night, tmp_path):
    """A copy of that workspace, which has a champion."""
    return open_workspace(shutil.copytree(first_night[0].root, tmp_path / "copy"))
