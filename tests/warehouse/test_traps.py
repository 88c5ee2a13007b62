"""The ways in which views over files go wrong, as Tardy's reader and a user's shell see them."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tardy_core import InputError
from tardy_core.warehouse import Workspace, adhoc, reading, staging
from tardy_core.warehouse.database import open_workspace, repair_views
from tardy_core.warehouse.definitions import public_views
from tardy_core.warehouse.tables.models import TRAINING_CURVES as CURVES

STEPS = "SELECT step FROM training_curves ORDER BY step"


def point(step, **changes):
    accuracies = {"tardiness_accuracy": 0.5, "value_accuracy": 0.5}
    return [{"model_id": "m", "step": step, "loss": 12.2, **accuracies, **changes}]


def in_shell(workspace, sql):
    with duckdb.connect(workspace.database, read_only=True) as shell:
        return shell.sql(sql).fetchall()


def seen(workspace, sql=STEPS):
    """A query's rows, on which both ways of reading agree."""
    rows = [tuple(row.values()) for row in reading.query(workspace, sql).to_pylist()]
    assert rows == in_shell(workspace, sql)
    return rows


@contextmanager
def held(workspace):
    """Another process has the file open for writing."""
    script = "import duckdb, sys; shell = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    arguments = [sys.executable, "-c", script, workspace.database]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        yield
        shell.communicate(b"\n")


def test_every_view_of_an_empty_workspace_answers(workspace):
    for view in public_views():
        assert seen(workspace, f"SELECT count(*) FROM {view.name}") == [(0,)]


def test_a_column_that_older_parts_lack_is_not_hidden_and_keeps_its_type(workspace):
    workspace.part("a-old").mkdir()
    old = pa.table({"step": pa.array([1], pa.int32()), "loss": [12]})
    pq.write_table(old, workspace.part("a-old") / CURVES.file_name(0))
    workspace.append(CURVES, point(2))
    sql = "SELECT step, loss, value_accuracy FROM training_curves ORDER BY step"
    assert seen(workspace, sql) == [(1, 12.0, None), (2, 12.2, 0.5)]


@pytest.mark.parametrize("rows", [point(12.2), point(1, surplus=1), [{"step": 1}]])
def test_rows_that_do_not_fit_the_schema_are_not_written(workspace, rows):
    with pytest.raises(ValueError, match=r"truncated|lack or add"):
        workspace.append(CURVES, rows)
    assert seen(workspace) == []


@pytest.mark.parametrize("name", ["w[ab]", "w*", "w?", "it's", "step=7", 'a "b" {c,d} é%'])
def test_an_awkward_path_reads_its_own_parts_alone(tmp_path, name):
    open_workspace(tmp_path / "wa" / "space", create=True).append(CURVES, point(99))
    workspace = open_workspace(tmp_path / name / "space", create=True)
    workspace.append(CURVES, point(1))
    assert seen(workspace) == [(1,)]
    assert workspace.read(CURVES)["step"].to_pylist() == [1]


def test_a_path_that_duckdb_would_misread_is_refused(tmp_path):
    with pytest.raises(InputError, match="backslash"):
        open_workspace(tmp_path / "w\\a", create=True)


def test_stray_files_and_unfinished_stages_are_not_data(workspace):
    folder = workspace.part(workspace.append(CURVES, point(1)))
    real = folder / CURVES.file_name(0)
    for name in (f"._{real.name}", "training_curves.parquet", f"{real.name}.tmp"):
        (folder / name).touch()
    shutil.copy(real, folder / f"{real.stem} (copy).parquet")
    (workspace.parts / ".DS_Store").touch()
    with staging(workspace, "later") as part:
        part.write(CURVES, point(2))
        assert seen(workspace) == [(1,)]
    assert seen(workspace) == [(1,), (2,)]
    assert len(workspace.read(CURVES)) == 2


def test_a_copy_never_reads_the_originals_parts(workspace, tmp_path):
    workspace.append(CURVES, point(1))
    copy = Workspace(shutil.copytree(workspace.root, tmp_path / "copy"))
    workspace.append(CURVES, point(2))
    for sql in (STEPS, "SELECT count(*) FROM training_curves"):
        with pytest.raises(duckdb.Error, match="moved or copied workspace"):
            in_shell(copy, sql)
    assert seen(open_workspace(copy.root)) == [(1,)]


def test_a_moved_workspace_is_repaired_and_keeps_the_users_tables(workspace, tmp_path):
    workspace.append(CURVES, point(1))
    with duckdb.connect(workspace.database) as shell:
        shell.execute(
            "CREATE TABLE mine AS SELECT 7; DROP VIEW jobs; CREATE TABLE jobs AS SELECT 8"
        )
    moved = open_workspace(workspace.root.rename(tmp_path / "moved"))
    assert seen(moved) == [(1,)]
    assert in_shell(moved, "FROM mine, jobs") == [(7, 8)]


def test_the_views_work_by_any_path_and_under_any_alias(workspace, tmp_path, monkeypatch):
    workspace.append(CURVES, point(1))
    (tmp_path / "link").symlink_to(workspace.root)
    monkeypatch.chdir(tmp_path)
    with duckdb.connect() as shell:
        shell.execute("ATTACH 'link/tardy.duckdb' AS other (READ_ONLY)")
        assert shell.sql("SELECT step FROM other.training_curves").fetchall() == [(1,)]


def test_a_held_file_stops_nothing_and_is_repaired_later(workspace, tmp_path):
    copy = Workspace(shutil.copytree(workspace.root, tmp_path / "copy"))
    with held(copy):
        open_workspace(copy.root).append(CURVES, point(1))
        assert not repair_views(copy)
        assert reading.query(copy, STEPS)["step"].to_pylist() == [1]
    assert seen(open_workspace(copy.root)) == [(1,)]


def test_a_users_changes_survive_their_crash_and_a_repair(workspace):
    script = (
        "import duckdb, os, sys; shell = duckdb.connect(sys.argv[1]); "
        "shell.execute('CREATE TABLE mine AS SELECT 7'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, workspace.database], check=True)
    moved = open_workspace(workspace.root.rename(workspace.root.with_name("moved")))
    assert seen(moved) == []
    assert in_shell(moved, "FROM mine") == [(7,)]


def test_a_file_held_by_this_very_process_stops_nothing(workspace):
    with duckdb.connect(workspace.database) as shell:
        shell.execute("CREATE TABLE mine AS SELECT 7; CHECKPOINT")
        open_workspace(workspace.root).append(CURVES, point(1))
        assert shell.sql(STEPS).fetchall() == [(1,)]
        shell.execute("INSERT INTO mine VALUES (8)")
    assert in_shell(open_workspace(workspace.root), "FROM mine") == [(7,), (8,)]


def test_a_sound_file_is_left_alone_and_a_dropped_view_or_file_comes_back(workspace):
    written = workspace.database.stat().st_mtime_ns
    assert open_workspace(workspace.root).database.stat().st_mtime_ns == written
    with duckdb.connect(workspace.database) as shell:
        shell.execute("DROP VIEW training_curves")
    assert seen(open_workspace(workspace.root)) == []
    workspace.database.unlink()
    assert seen(open_workspace(workspace.root)) == []


def storage_version(workspace):
    return in_shell(workspace, "SELECT tags['storage_version'] FROM duckdb_databases()")[0][0]


def test_the_file_and_its_views_suit_duckdb_1(workspace):
    assert storage_version(workspace) == "v1.0.0+"
    # DuckDB 2 stores if() as a call of a function that 1.x lacks.
    assert not [view.name for view in public_views() if re.search(r"(?i)\bif ?\(", view.select)]


@pytest.mark.parametrize(("kind", "version"), [("INTEGER", "v1.0.0+"), ("VARIANT", "v2.0.0+")])
def test_a_file_of_duckdb_2_is_converted_if_the_users_tables_allow(workspace, kind, version):
    workspace.database.unlink()
    with duckdb.connect(workspace.database) as shell:
        shell.execute(f"CREATE TABLE mine AS SELECT 7::{kind} AS n")
    workspace.database.chmod(0o600)
    workspace.append(CURVES, point(1))
    assert repair_views(workspace)
    assert (storage_version(workspace), seen(workspace)) == (version, [(1,)])
    files = list(workspace.root.glob("*.duckdb"))
    assert len(files) == (2 if kind == "INTEGER" else 1)  # The original is kept.
    for file in files:
        assert file.stat().st_mode & 0o777 == 0o600
        with duckdb.connect(file, read_only=True) as shell:
            assert shell.sql("SELECT n::INTEGER FROM mine").fetchall() == [(7,)]


def test_a_reader_sees_one_moment(workspace):
    workspace.append(CURVES, point(1))
    with reading.connect(workspace) as connection:
        workspace.append(CURVES, point(2))
        assert connection.sql(STEPS).fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("module", "read"),
    [
        (reading, lambda workspace: reading.query(workspace, STEPS)),
        (adhoc, lambda workspace: adhoc.first_rows(workspace, STEPS, 9)),
    ],
)
def test_a_reader_starts_again_if_parts_are_deleted_under_it(workspace, monkeypatch, module, read):
    workspace.append(CURVES, point(1))
    doomed, connect = [workspace.append(CURVES, point(2))], reading.connect

    def connect_then_delete(*arguments):
        connection = connect(*arguments)
        workspace.remove(doomed)
        doomed.clear()
        return connection

    monkeypatch.setattr(module, "connect", connect_then_delete)
    assert read(workspace)["step"].to_pylist() == [1]


@pytest.mark.parametrize(
    ("marker", "message"), [('{"format": 3}', "has format 3.*upgrade Tardy"), ("", "is damaged")]
)
def test_a_newer_or_damaged_workspace_is_refused(workspace, marker, message):
    (workspace.root / "workspace.json").write_text(marker)
    with pytest.raises(InputError, match=message):
        open_workspace(workspace.root, create=True)


def test_only_old_scraps_are_swept(workspace):
    old, new = workspace.scrap(), workspace.scrap()
    old.mkdir()
    new.mkdir()
    os.utime(old, (0, 0))
    workspace.sweep()
    assert (old.exists(), new.exists()) == (False, True)


def test_a_file_is_no_place_for_a_workspace(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="cannot keep a workspace at"):
        open_workspace(tmp_path / "notes", create=True)
    assert (tmp_path / "notes").read_text() == "mine"
