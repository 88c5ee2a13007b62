"""Nights tune auto on the inbox's tables, and plans use the champion."""

import os
import shutil
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

from benchmarks.plants import PLANTS
from flows.night_profiles import night_for
from tardy_core.model.tuned import FILE, Tuned, read_model
from tardy_core.nightly import champion, data
from tardy_core.nightly.agenda import set_agenda
from tardy_core.nightly.inbox import add_to_inbox, inbox_of, take_in
from tardy_core.nightly.overlap import independent_groups, sketch_of
from tardy_core.nightly.search import tuning
from tardy_core.nightly.search.judging import gain_of, judge
from tardy_core.nightly.search.tables import hard_tables, load
from tardy_core.pipeline.label import label
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.runs import start_run
from tardy_core.planning import Reading, read_jobs
from tardy_core.warehouse import staging
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.tables.nights import VERDICTS
from tests.operations.support import command, drop_books
from tests.pipeline.support import rows, tardy
from validation.validate import validate

RIGS = PLANTS["rigs"]._replace(jobs=200)
QUICK = {"labelling": {"time_limit": 0.02}, "tuning": {"minutes": 0.12, "time_limit": 0.16}}
SETTINGS = """
labelling.time_limit = 0.02
tuning = {minutes = 0.12, time_limit = 0.16}
trial.significance = 0.1
"""
AWFUL = {"hot": 4.0, "cold": 0.3, "most_removed": 40.0, "optimism": 0.1, "time_price": 1.5}


def dated(tables):
    for day, table in enumerate(tables, 1):
        os.utime(table, (86_400 * day,) * 2)


def agenda(workspace, changes=QUICK):
    """A night up to its agenda: whether each method learns, and why."""
    night = night_for("smoke", 0, changes)
    with start_run(workspace, data.NIGHTLY, {}) as run:
        take_in(run)
        for dataset in data.unchecked_inbox(workspace):
            validate(run, label(run, dataset, data.inbox_labelling(night)))
        return {row["method"]: (row["learns"], row["reason"]) for row in set_agenda(run, night)}


@pytest.fixture(scope="module")
def tuned_once(tmp_path_factory):
    """A whole night, from a champion so bad that the challenger is sure to beat it."""
    folder = tmp_path_factory.mktemp("tuned")
    workspace = open_workspace(folder / "workspace", create=True)
    dated(RIGS.write(inbox_of(workspace), 30, 0))
    with start_run(workspace, "test", {}) as run:
        champion.first_champion(run, "auto", lambda: tuning._store_shipped(run))
        with staging(workspace, "train-awful") as part:
            tuning._write(run, part, {"machines": Tuned(AWFUL, 160, 240)}, {"name": "awful"})
    champion.promote(workspace, "train-awful")
    (settings := folder / "night.toml").write_text(SETTINGS)
    done = tardy(
        "night", "--profile", "smoke", "--settings", settings, "--workspace", workspace.root
    )
    assert done.returncode == 0, done.stderr
    return workspace, done.stdout


@pytest.fixture
def tuned(tuned_once, tmp_path):
    return open_workspace(shutil.copytree(tuned_once[0].root, tmp_path / "workspace"))


def test_a_night_tunes_auto_and_says_what_it_gained(tuned_once):
    workspace, said = tuned_once
    assert "Promoted for auto. Plans as good in 0." in said
    assert "% less late weight at 0.16 s" in said
    assert "guided stays as it is: the inbox has no new table for one machine" in said
    ((winner, loser),) = rows(workspace, "SELECT challenger, champion FROM verdicts")
    assert (champion.champion_of(workspace, "auto").model_id, loser) == (winner, "train-awful")
    assert read_model(model_path(workspace, winner))["machines"].parameters["cold"] < AWFUL["cold"]
    tried = "SELECT DISTINCT split FROM paired_runs JOIN instances USING (instance_id) ORDER BY 1"
    assert rows(workspace, tried) == [("test",), ("validation",)]
    assert rows(workspace, "SELECT method, source FROM gap_by_night") == [("auto", "inbox")]
    assert not workspace.names("generate-")


def test_solve_takes_the_champion_by_default_and_says_so(tuned, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TARDY_WORKSPACE", raising=False)
    (table,) = RIGS.write(tmp_path / "orders", 1, 1)
    winner = champion.champion_of(tuned, "auto").model_id

    def said(*options):
        status, text = command(capsys, "solve", table, "--time-limit", 0.05, *options)
        assert status == 0
        return text

    with patch("tardy_core.shop.auto.Portfolio.finish") as search:
        assert f"Solved with the workspace's champion, {winner}." in said("--machines", 6)
    stored = read_model(model_path(tuned, winner))["machines"].parameters
    assert search.call_args.args[0]._asdict() == stored
    assert "tuned on shops with machines, and this is one machine" in said()
    (tuned.part(winner) / "model" / FILE).write_text("{}")
    assert "The workspace's champion is not used" in said("--machines", 6)
    assert agenda(tuned)["auto"][1].startswith("its champion cannot be read")
    for _ in range(2):
        assert command(capsys, "models", "rollback")[0] == 0
    assert "champion" not in said("--machines", 6)


def test_a_tuning_that_gained_goes_on_and_one_that_did_not_waits_for_new_tables(tuned):
    assert agenda(tuned)["auto"][0]
    (verdict,) = tuned.names("verdict-")
    (row,) = tuned.read(VERDICTS, [verdict]).to_pylist()
    later = row["decided_at"].replace(microsecond=999_999)
    tuned.append(VERDICTS, [row | {"promoted": False, "decided_at": later}])
    with patch("tardy_core.planning.tables.folders.QUIET_SECONDS", 0.0):
        assert agenda(tuned)["auto"] == (
            False,
            "no table that it cannot prove has come since its last tuning",
        )
        RIGS.write(inbox_of(tuned), 1, 5)
        assert agenda(tuned)["auto"][0]
    assert not agenda(tuned, QUICK | {"tuning": {"minutes": 0}})["auto"][0]


def test_a_killed_tuning_goes_on_from_its_last_round(tuned):
    night, (hard,) = night_for("smoke", 0, QUICK), hard_tables(tuned)

    def killed(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with start_run(tuned, "test", {"killed": True}) as run:
        with pytest.raises(KeyboardInterrupt):
            tuning.tune(replace(run, report=killed), night, hard, 3)
        with patch("tardy_core.learning.tuning.Tuner.rounds", return_value=[]) as rounds:
            contest = tuning.tune(run, night, hard, 3)
    values, spent = rounds.call_args.args
    assert spent >= 1
    assert read_model(model_path(tuned, contest.challenger))["machines"].parameters == values


def test_with_nothing_to_learn_a_night_says_so_and_ends(tmp_path):
    done = tardy("night", "--workspace", tmp_path)
    assert done.returncode == 0
    assert "Nothing to learn.\nauto stays as it is: the inbox has no shop" in done.stdout
    assert not open_workspace(tmp_path).names("generate-")


def test_a_network_is_retrained_on_new_tables_or_as_the_settings_say(workspace):
    assert not agenda(workspace)["guided"][0]
    assert agenda(workspace, {"retrain": "always"})["guided"][0]
    assert agenda(workspace, {"training": {"architecture": {"kind": "lstm"}}})["lstm"][0]
    drop_books(inbox_of(workspace), 2)
    assert agenda(workspace)["guided"] == (True, "the inbox has new tables for one machine: 2")
    assert not agenda(workspace, {"retrain": "never"})["guided"][0]


def daily_books(days, jobs=600, named=True):
    """Each day a tenth of the jobs are done, and as many come."""
    orders = RIGS.draw(np.random.default_rng(0), jobs * (days + 10) // 10).sort("release")
    books = [orders.slice(day * jobs // 10, jobs) for day in range(days)]
    return books if named else [book.drop("job") for book in books]


@pytest.mark.parametrize("named", [True, False])
def test_books_of_successive_days_count_as_one(named):
    books = daily_books(20, named=named)
    groups = independent_groups([sketch_of(read_jobs(book)) for book in books])
    assert groups == sorted(groups)
    assert len(set(groups)) in (4, 5)


def test_numbered_rows_are_not_the_same_jobs_and_shifted_times_are():
    books = [
        RIGS.draw(np.random.default_rng(seed), 600).with_columns(duration=30) for seed in range(3)
    ]
    books.append(books[1].with_columns(pl.col("release", "due") + 1440))
    assert independent_groups([sketch_of(read_jobs(each)) for each in books]) == [0, 1, 2, 1]


def test_each_kind_of_shop_is_split_by_itself(workspace):
    steps = PLANTS["machining"]._replace(jobs=20).write(inbox_of(workspace), 5, 1)
    for number in range(5):
        (table := inbox_of(workspace) / f"{number}.csv").write_text(
            f"machine,duration,due\nA,1,{number}\nB,1,1"
        )
        steps.append(table)
    dated(steps)
    with start_run(workspace, data.NIGHTLY, {}) as run:
        take_in(run)
    splits = [
        split for (split,) in rows(workspace, "SELECT split FROM instances ORDER BY arrived_at")
    ]
    assert splits == ["train", "train", "train", "validation", "test"] * 2


def test_a_trial_waits_for_independent_tables_and_none_like_them_is_learnt_from(workspace):
    inbox = inbox_of(workspace)
    (inbox / "settings.toml").write_text("machines = 5")

    def drop(days):
        for day in days:
            books[day].write_csv(table := inbox / f"{day:02}.csv")
            os.utime(table, (86_400 * (day + 1),) * 2)

    books = daily_books(35, 200)
    drop(range(10))
    learns, reason = agenda(workspace)["auto"]
    assert not learns
    assert "waits for more tables than the 10" in reason
    drop(range(10, 35))
    assert agenda(workspace)["auto"][0]
    (hard,) = hard_tables(workspace)
    assert [each.group for each in hard.held_out][:4] == [0, 1, 2, 0]
    names = dict(rows(workspace, "SELECT instance_id, name FROM instances"))
    assert max(names[each] for each in hard.training) == "16.csv"  # The trial has 21 and later.


def test_steps_enter_the_inbox_whole_and_so_does_a_table_that_was_read_elsewhere(workspace):
    reading = Reading(start="2027-03-09", calendar="daily 06:00-22:00; Saw=Mon-Fri 08:00-16:00")
    jobs = read_jobs("examples/routings.csv", reading)
    assert len(jobs.instance.pauses)
    saved = add_to_inbox(workspace, "../März <b>.csv", jobs)
    assert (saved.parent, saved) == (inbox_of(workspace), add_to_inbox(workspace, "M rz b", jobs))
    saved.with_name(f"cut-{saved.name}").write_text(saved.read_text()[:99])
    agenda(workspace)
    fates = rows(workspace, "SELECT outcome, reason FROM inbox_files ORDER BY name")
    assert fates[0] == ("taken", None)
    assert fates[1][1].startswith("it is not an instance that the Solve page saved")
    ((stored,),) = rows(workspace, "SELECT instance_id FROM instances")
    assert load(workspace, [stored])[0] == jobs.instance
    arcs = rows(workspace, "SELECT job, predecessor FROM predecessors")
    assert arcs == list(map(tuple, jobs.instance.after.tolist()))
    assert rows(workspace, "SELECT count(*) FROM pauses") == [(len(jobs.instance.pauses),)]


def paired(before, after, groups, noise=0.0, seed=0):
    """Twelve tables, whose late weights at 1, 4 and 16 s are these, apart from noise."""
    rng, table = np.random.default_rng(seed), np.arange(12).repeat(3)
    shared = rng.normal(0, noise, groups)[table % groups]
    sides = {"champion": np.tile(before, 12), "challenger": np.tile(after, 12) + shared}
    facts = {"instance_id": table, "independent_group": table % groups, "weight": 1000}
    return pl.DataFrame(sides | facts | {"time_limit": np.tile([1.0, 4, 16], 12)})


def test_the_gain_is_told_in_a_planners_words():
    runs = paired([120, 110, 100], [113, 103, 97], 12, noise=0.01)
    assert str(gain_of(runs)) == "plans as good in 0.5 of the time; 3% less late weight at 16 s"
    assert judge(runs, 0.01).outcome == "better"
    assert str(gain_of(paired([100] * 3, [100, 100, 99], 12))) == "1% less late weight at 16 s"


def test_neither_noise_nor_a_gain_in_short_solves_alone_is_promoted():
    same = [120, 110, 100]
    assert sum(judge(paired(same, same, 4, 3, seed), 0.01).wins for seed in range(200)) <= 5
    assert not judge(paired(same, same, 12), 0.01).wins
    assert not judge(paired(same, [120, 110, 99], 3), 0.01).wins
    judgement = judge(paired(same, [100, 101, 101], 12, noise=0.01), 0.01)
    assert not judgement.wins
    assert "only in shorter solves, with 1% more late weight at 16 s" in judgement.reason
