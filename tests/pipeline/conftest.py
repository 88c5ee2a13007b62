import os

import duckdb
import pytest

from tardy_core.pipeline.runs import start_run
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.database import open_workspace
from tests.pipeline.support import background, tardy, tiny_run, until


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path / "workspace", create=True)


@pytest.fixture
def run(workspace):
    with start_run(workspace, "test", {}) as run:
        yield run


@pytest.fixture(scope="session")
def resumed(tmp_path_factory):
    """A run that was killed as it began to train, and run again while a user held the database."""
    workspace = open_workspace(tmp_path_factory.mktemp("resumed") / "workspace", create=True)
    arguments = tiny_run(workspace.root)
    with duckdb.connect(workspace.database) as user:
        with background(*arguments) as killed:
            until(killed, "train")
            killed.kill()
        with pytest.raises(ProcessLookupError):  # It leaves no process behind.
            os.killpg(killed.pid, 0)
        state = "SELECT status, attempts, (SELECT count(*) FROM gap_by_size) FROM runs"
        before = user.sql(state).fetchall()
        done = tardy(*arguments)
        return workspace, done, before, user.sql(state).fetchall()
