import os
import shutil
import subprocess

import pytest

from tardy_core.nightly.health import last_runs
from tardy_core.pipeline.runs import start_run
from tardy_core.warehouse import Workspace, adhoc, checksums, reading
from tardy_core.warehouse.damage import DamagedError
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.tables.models import TRAINING_CURVES as CURVES
from tardy_core.warehouse.tables.runs import RUN_EVENTS
from tests.operations.support import command
from tests.warehouse.test_traps import STEPS, point

READERS = [
    lambda workspace: workspace.read(CURVES),
    lambda workspace: reading.query(workspace, STEPS),
    lambda workspace: list(adhoc.as_csv(workspace, "SELECT count(*) FROM stored.TRAINING_CURVES")),
]


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path / "workspace", create=True)


@pytest.fixture
def file(workspace):
    (file,) = workspace.files(CURVES, [workspace.append(CURVES, point(1))])
    return file


def flip(file, place=-40):
    """Flip a bit in place, and put the file's time back."""
    stat, content = file.stat(), bytearray(file.read_bytes())
    content[place] ^= 1
    file.write_bytes(content)
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))


@pytest.mark.parametrize(
    "damage",
    [
        flip,
        lambda file: file.unlink(),
        lambda file: shutil.copy(file, file.with_name(CURVES.file_name(1))),
        lambda file: flip(file.with_name(checksums.CHECKSUMS), 0),
        lambda file: file.with_name(checksums.CHECKSUMS).write_bytes(b"\xff"),
    ],
)
def test_every_reader_names_a_damaged_part_and_other_tables_still_answer(workspace, file, damage):
    damage(file)
    for read in READERS:
        with pytest.raises(DamagedError, match=f"the part {file.parent.name} is damaged"):
            read(workspace)
    assert last_runs(workspace, 1) == []


def test_a_file_is_read_once_in_all_processes_and_again_when_touched(workspace, file, monkeypatch):
    hashed, sha256_of = [], checksums.sha256_of
    monkeypatch.setattr(checksums, "sha256_of", lambda f: hashed.append(f) or sha256_of(f))
    monkeypatch.setattr(checksums, "SETTLED_SECONDS", 0)
    for read in READERS:
        read(workspace)
        checksums._recorded.cache_clear()  # As in another process.
    assert hashed == [file]
    flip(file)
    with pytest.raises(DamagedError):
        workspace.read(CURVES)


def test_sha256sum_checks_a_part(file):
    done = subprocess.check_output(["sha256sum", "-c", checksums.CHECKSUMS], cwd=file.parent)
    assert done.decode() == f"{file.name}: OK\n"


def test_a_moved_workspace_opens_although_a_views_first_file_is_damaged(workspace, tmp_path):
    (file,) = workspace.files(CURVES, [workspace.append(CURVES, point(1), "a-first")])
    file.write_bytes(b"PAR1")
    moved = open_workspace(workspace.root.rename(tmp_path / "moved"))
    assert len(adhoc.first_rows(moved, "SHOW TABLES", 1)) == 1


def test_status_names_a_truncated_event_and_works_after_the_remedy(workspace, capsys):
    with start_run(workspace, "test", {}):
        (file,) = workspace.files(RUN_EVENTS, workspace.names(RUN_EVENTS.name))
    file.write_bytes(file.read_bytes()[:100])
    status, output = command(capsys, "status", "--workspace", workspace.root)
    assert (status, f"delete {file.parent} and run again" in output) == (1, True)
    shutil.rmtree(file.parent)
    assert command(capsys, "status", "--workspace", workspace.root)[0] == 0
