import errno
import signal

import pytest

from tardy_core import TardyError
from tardy_core.pipeline import shards
from tardy_core.pipeline.generate import generate
from tardy_core.pipeline.runs import is_running, start_run
from tardy_core.warehouse import Workspace
from tests.pipeline.children import journal, outcome, start
from tests.pipeline.support import GENERATION, rows, steady_rows

VIEWS = {
    "generate": "instances",
    "label": "labels",
    "validate": "quality_checks",
    "resample": "samples",
    "train": "models",
    "evaluate": "evaluations",
}


def counts(workspace):
    return [rows(workspace, f"SELECT count(*) FROM {view}")[0][0] for view in VIEWS.values()]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    root = tmp_path_factory.mktemp("undisturbed") / "workspace"
    assert outcome(start(root)) == 0
    return Workspace.open(root)


def assert_same(workspace, undisturbed):
    assert steady_rows(workspace) == steady_rows(undisturbed)
    assert counts(workspace) == counts(undisturbed)
    assert not list(workspace.draft("").iterdir())


def test_a_run_killed_in_every_stage_shows_whole_stages_and_repeats_no_work(workspace, undisturbed):
    whole, attempts = counts(undisturbed), 1
    for done, stage in enumerate([*VIEWS, "publish"]):
        for moment in ("kill_in", "kill_publishing")[: 1 if stage == "publish" else 2]:
            assert outcome(start(workspace.root, **{moment: stage})) == -signal.SIGKILL
            assert counts(workspace) == whole[:done] + [0] * (len(VIEWS) - done)
            [(run_id, status)] = rows(workspace, "SELECT run_id, status FROM runs")
            assert status == "unfinished"
            assert not is_running(workspace, run_id)
            attempts += 1
    assert outcome(start(workspace.root)) == 0
    assert rows(workspace, "SELECT status, attempts FROM runs") == [("finished", attempts)]
    assert journal(workspace.root) == journal(undisturbed.root)
    assert_same(workspace, undisturbed)


def test_a_run_that_cannot_write_says_so_and_resumes(workspace, undisturbed):
    # The system refuses files past these sizes: first the instances, then the model, then a chart.
    for file_bytes in (5_000, 15_000, 1_000_000):
        assert outcome(start(workspace.root, file_bytes=file_bytes)) == 1
        assert "there is no room to write" in journal(workspace.root)[-1]
        assert all(
            found in (0, whole)
            for found, whole in zip(counts(workspace), counts(undisturbed), strict=True)
        )
    assert outcome(start(workspace.root)) == 0
    assert rows(workspace, "SELECT status FROM runs") == [("finished",)]
    assert_same(workspace, undisturbed)


def test_a_full_disk_is_recorded_and_leaves_no_half_file(workspace, monkeypatch):
    def half_written(rows, path, compression):
        path.write_bytes(b"ARROW1")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shards.feather, "write_feather", half_written)
    with (
        pytest.raises(TardyError, match="free some space"),
        start_run(workspace, "test", {}) as run,
    ):
        generate(run, GENERATION)
    assert rows(workspace, "SELECT status, message LIKE '%no room%' FROM runs") == [
        ("failed", True)
    ]
    assert not [path for path in workspace.draft("").rglob("*") if path.is_file()]


def test_runs_at_once_share_their_work_and_store_nothing_twice(workspace, undisturbed):
    children = [start(workspace.root, seed=seed) for seed in (0, 0, 1)]
    assert [outcome(child) for child in children] == [0, 0, 0]
    assert rows(workspace, "SELECT status, attempts FROM runs") == [("finished", 1)] * 3
    instances, labels, checks, samples, models, evaluations = counts(undisturbed)
    shared = [2 * instances, 2 * labels, 3 * checks, 2 * samples, 2 * models, 3 * evaluations]
    assert counts(workspace) == shared


def test_a_live_run_is_not_taken_for_a_killed_one(run):
    assert is_running(run.workspace, run.run_id)
    with start_run(run.workspace, "test", {}) as second:
        assert second.run_id != run.run_id
