import os
from datetime import datetime
from pathlib import Path

import pytest

from tardy_core.errors import InputError
from tardy_core.nightly.health import last_night, night_lines
from tardy_core.nightly.inbox import inbox_of, take_in
from tardy_core.pipeline.columns import instances_of
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.label import label
from tardy_core.pipeline.labelled import labelled
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.settings import Entrant, Evaluation, Labelling, Resampling
from tardy_core.planning import read_jobs
from tardy_core.planning.tables import folders
from tests.brute import optimum
from tests.dashboard.filling import run_night
from tests.operations.support import drop_books
from tests.pipeline.support import rows
from tests.releases.record import NIGHT
from validation.validate import validate

TABLE = "job,release,duration,due\nA,0,4,5\nB,0,3,6\n"


def outcomes(workspace):
    with start_run(workspace, "nightly", {}) as run:
        return {row["name"]: row["outcome"] for row in take_in(run)}


def contents(folder):
    return sorted(file.read_bytes() for file in folder.rglob("*.csv"))


def test_bad_files_are_set_aside_with_their_reasons_and_the_rest_go_on(workspace):
    inbox = inbox_of(workspace)
    (inbox / "march").mkdir()
    files = {
        "march/good.csv": TABLE,
        "negative.csv": TABLE.replace("4,5", "-4,5"),
        "clash.csv": "job,duration,due,required\nA,4,5,yes\nB,3,6,yes\n",
        "empty.csv": "job,release,duration,due\n",
    }
    for name, text in files.items():
        (inbox / name).write_text(text)
    before = contents(inbox)
    assert outcomes(workspace) == dict.fromkeys(files, "rejected") | {"march/good.csv": "taken"}
    assert contents(inbox) == before
    reasons = {file.name: file.read_text() for file in (inbox / "rejected").rglob("*.txt")}
    assert 'row 2: duration is "-4"' in reasons["negative.csv.reason.txt"]
    assert "A, B" in reasons["clash.csv.reason.txt"]
    assert rows(workspace, "SELECT name, size FROM instances") == [("march/good.csv", 2)]
    assert outcomes(workspace) == {}


def test_shops_are_stored_and_labelled_whole_and_the_networks_learn_from_the_rest(workspace):
    inbox = inbox_of(workspace)
    (inbox / "settings.toml").write_text('changeovers = "changes.csv"\nalternatives = true')
    (inbox / "changes.csv").write_text("from,to,duration\nred,blue,2\nblue,red,3\n")
    head = "job,machine,family,release,duration,due,required\n"
    jobs = [
        "A,L1,red,0,4,5,yes\n",
        "A,L2,red,2,5,8,yes\n",
        "B,,blue,0,3,6,no\n",
        "C,L2,red,0,4,7,no\n",
    ]
    (inbox / "shop.csv").write_text(head + "".join(jobs))
    (inbox / "reversed.csv").write_text(head + "".join(jobs[::-1]))
    (inbox / "clash.csv").write_text(head + "A,L1,red,0,2,2,yes\nB,L1,blue,0,2,5,yes\n")
    tables = [
        read_jobs(inbox / name, folders.reading_of(inbox)) for name in ("shop.csv", "reversed.csv")
    ]
    assert outcomes(workspace) == {
        "shop.csv": "taken",
        "reversed.csv": "taken",
        "clash.csv": "rejected",
    }
    assert not night_lines(last_night(workspace))
    assert not list((inbox / "taken").rglob("*.txt"))

    for name in ("settings.toml", "changes.csv"):
        (inbox / name).unlink()
    (inbox / "machines.csv").write_text("job,machine,duration,due\nA,L1,4,5\nB,L2,3,6\n")
    run_night(workspace, 0, NIGHT)
    whole = "SELECT labelling FROM labels JOIN instances USING (instance_id, size) WHERE size = 3"
    ((labelling,),) = rows(workspace, whole)
    (stored,) = labelled(workspace, [labelling])
    assert instances_of(stored)[0] in [each.instance for each in tables]
    assert stored["objective"].to_pylist() == [optimum(tables[0].instance)]
    used = """SELECT machines, count(*), count(*) FILTER (split = 'test'),
        countif(instance_id IN (SELECT instance_id FROM samples)),
        countif(instance_id IN (SELECT instance_id FROM evaluations))
        FROM instances WHERE source = 'inbox' GROUP BY ALL ORDER BY ALL"""
    assert rows(workspace, used) == [(1, 20, 4, 20, 4), (2, 2, 2, 0, 0)]


def test_a_file_waits_while_it_is_being_copied(workspace, monkeypatch):
    inbox = inbox_of(workspace)
    for name in ("growing.csv", "download.csv.part", ".hidden.csv"):
        (inbox / name).write_text(TABLE)

    def grow(seconds):
        (inbox / "growing.csv").write_text(TABLE + "C,1,1,9\n")

    with (inbox / "stalled.csv").open("w") as stalled, monkeypatch.context() as patch:
        patch.setattr(folders.time, "sleep", grow)
        print(TABLE, file=stalled, flush=True)
        assert set(outcomes(workspace).values()) == {"waiting"}
    assert outcomes(workspace) == {
        "growing.csv": "taken",
        "stalled.csv": "taken",
        "download.csv.part": "waiting",
    }


def test_the_settings_file_says_how_to_read_and_a_bad_one_rejects_nothing(workspace):
    inbox = inbox_of(workspace)
    (inbox / "odd.csv").write_text("job,xx,yy\nA,4,5\nB,3,9\n")
    (inbox / "stops.csv").write_text("start,end\n4,6\n")
    (inbox / "settings.toml").write_text("colums = 1")
    with pytest.raises(InputError, match=r"settings\.toml"):
        outcomes(workspace)
    (inbox / "settings.toml").write_text(
        'columns = {duration = "xx", due = "yy"}\ndowntime = "stops.csv"'
    )
    assert outcomes(workspace) == {"odd.csv": "taken"}
    stored = rows(workspace, "SELECT release, duration, due, weight FROM jobs ORDER BY job")
    assert stored == [(0, 4, 5, 1), (0, 3, 9, 1), (4, 2, 6, 3)]  # The downtime outweighs the jobs.


@pytest.mark.parametrize("settings", ["", 'zone = "Asia/Tokyo"'])
def test_a_dated_table_with_no_releases_starts_when_it_was_written(workspace, settings):
    (inbox_of(workspace) / "settings.toml").write_text(settings)
    file = inbox_of(workspace) / "old.csv"
    file.write_text("job,duration (h),due\nA,1,2020-03-04 12:00\n")
    written = datetime.fromisoformat("2020-03-04 09:00" + ("+09:00" if settings else ""))
    os.utime(file, (written.timestamp(),) * 2)
    assert outcomes(workspace) == {"old.csv": "taken"}
    assert rows(workspace, "SELECT (due - release) / duration FROM jobs") == [(3,)]


def test_the_split_follows_the_files_times_and_a_known_table_is_not_stored_again(workspace):
    by_time = "SELECT split FROM instances ORDER BY arrived_at"
    drop_books(inbox_of(workspace), 5)
    outcomes(workspace)
    assert [split for (split,) in rows(workspace, by_time)] == [
        *["train"] * 3,
        "validation",
        "test",
    ]
    drop_books(inbox_of(workspace), 5)
    drop_books(inbox_of(workspace), 5, seed=1)
    assert len(outcomes(workspace)) == 10
    expected = ["train"] * 6 + ["validation"] * 2 + ["test"] * 2
    assert [split for (split,) in rows(workspace, by_time)] == expected
    assert len(contents(inbox_of(workspace) / "taken")) == 15


def test_every_stage_follows_the_splits_as_they_move(workspace):
    drop_books(inbox_of(workspace), 5)
    outcomes(workspace)
    with start_run(workspace, "test", {}) as run:
        validate(run, labelling := label(run, *workspace.names("ingest-"), Labelling()))
        for expected in (["test", "train", "validation"], ["train"]):
            present = dict(rows(workspace, "SELECT instance_id, split FROM instances"))
            sample = resample(run, [labelling], Resampling(99))
            kept = rows(
                workspace, "SELECT instance_id, split FROM samples WHERE sample = ?", sample
            )
            assert sorted({split for _, split in kept}) == expected
            assert dict(kept).items() <= present.items()
            name = evaluate(run, [labelling], [Entrant("edd")], Evaluation("test"))
            tested = "SELECT instance_id, split FROM evaluations WHERE evaluation = ?"
            assert rows(workspace, tested, name) == [each for each in kept if each[1] == "test"]
            drop_books(inbox_of(workspace), 5, seed=1)
            outcomes(workspace)


def test_a_night_stopped_while_moving_files_moves_the_rest_but_not_a_newer_one(
    workspace, monkeypatch
):
    inbox, rename = inbox_of(workspace), Path.rename
    drop_books(inbox, 3)

    def interrupted(path, target):
        if path.name == "book-0-02.csv":
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", interrupted)
        with pytest.raises(KeyboardInterrupt):
            outcomes(workspace)
    (inbox / "book-0-01.csv").write_text(TABLE)
    assert len(outcomes(workspace)) == 3
    assert [file.name for file in inbox.glob("*.csv")] == ["book-0-01.csv"]
    assert outcomes(workspace) == {"book-0-01.csv": "taken"}
    assert rows(workspace, "SELECT count(*) FROM instances") == [(4,)]


def test_a_name_that_is_not_unicode_is_taken_once(workspace):
    (inbox_of(workspace) / os.fsdecode(b"m\xe4rz.csv")).write_text(TABLE)
    assert list(outcomes(workspace).values()) == ["taken"]
    assert outcomes(workspace) == {}
