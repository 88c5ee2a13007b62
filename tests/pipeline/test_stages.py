import shutil
import subprocess
import sys
from statistics import mean, median

import numpy as np
import pytest

from dashboards.reports import results
from flows.overrides import plan_for
from tardy_core import InputError, Instance, ScheduleError
from tardy_core.methods import METHODS
from tardy_core.pipeline import examples, scoring
from tardy_core.pipeline.columns import batch_of
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.generate import generate, ingest
from tardy_core.pipeline.label import label
from tardy_core.pipeline.labelled import labelled
from tardy_core.pipeline.models import ModelFiles, model_files, model_path
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.runs import now
from tardy_core.pipeline.settings import Entrant, Evaluation, Generation, Labelling, Resampling
from tardy_core.pipeline.train import train
from tardy_core.warehouse.damage import DamagedError
from tests.brute import optimum
from tests.pipeline.support import CPU, RESAMPLING, TRAINING, column, rows, validated

HURRIED = Labelling(time_limit=1e-9)
HARD = Generation({5: 45, 150: 18}, "dps-weighted")


@pytest.mark.parametrize(
    ("settings", "solver", "checker"),
    [
        (Labelling(cross_checks=2), "tardy", "gurobi"),
        (Labelling(backend="highs", cross_checks=2), "tardy", "highs"),
        (Labelling("ilp", "highs", cross_checks=2), "highs", "tardy"),
        (Labelling("ilp-waiting", "highs", cross_checks=2), "highs", "tardy"),
    ],
)
def test_each_labeller_finds_the_optimum_and_names_its_solver(run, settings, solver, checker):
    labelling = validated(run, Generation({3: 9, 5: 9}), settings)
    (table,) = labelled(run.workspace, [labelling])
    assert table["objective"].to_pylist() == [optimum(each) for each in batch_of(table)]
    found = "SELECT role, solver, count(*), bool_and(proven) FROM labels GROUP BY ALL ORDER BY ALL"
    assert rows(run.workspace, found) == [
        ("cross-check", checker, 4, True),
        ("label", solver, 18, True),
    ]


def test_an_unproven_label_is_neither_learnt_from_nor_an_optimum(run):
    labelling = validated(run, HARD, HURRIED)
    resample(run, [labelling], Resampling(cap=100))
    evaluate(run, [labelling], [Entrant("edd")], Evaluation(split=None))
    unproven = "(SELECT instance_id FROM labels WHERE lower_bound < objective)"
    [(count,)] = rows(run.workspace, f"SELECT count(*) FROM {unproven}")
    assert count > 0
    assert not rows(run.workspace, f"FROM samples WHERE instance_id IN {unproven}")
    gaps = f"SELECT DISTINCT optimum, gap, optimal FROM evaluations WHERE instance_id IN {unproven}"
    assert rows(run.workspace, gaps) == [(None, None, None)]
    assert rows(run.workspace, "SELECT sum(instances - proven) FROM gap_by_size") == [(count,)]


def test_resampling_caps_each_size_over_all_its_labellings(run):
    labellings = [validated(run, Generation({5: 90, 6: 9, 9: 9}, seed=seed)) for seed in (0, 1)]
    resample(run, labellings, Resampling(cap=40, max_size=8))
    kept = "SELECT size, count(*), count(DISTINCT instance_id) FROM samples GROUP BY ALL ORDER BY 1"
    assert rows(run.workspace, kept) == [(5, 40, 40), (6, 18, 18)]
    counts = "SELECT size, labelled, kept, train + validation + test FROM counts_by_size"
    assert rows(run.workspace, counts) == [(5, 180, 40, 40), (6, 18, 18, 18), (9, 18, 0, 0)]


def test_a_source_can_have_a_cap_of_its_own(run):
    resample(run, [validated(run, Generation({5: 90}))], Resampling(1), caps={"generated": 80})
    assert rows(run.workspace, "SELECT kept FROM counts_by_size") == [(80,)]


def test_a_stage_names_the_one_that_must_come_first(run):
    with pytest.raises(InputError, match="run the stage generate first"):
        label(run, "generate-0123", Labelling())
    labelling = label(run, generate(run, Generation({5: 9})), Labelling())
    with pytest.raises(InputError, match="run the stage validate first"):
        resample(run, [labelling], RESAMPLING)


def test_training_gets_the_training_split_in_pieces_that_mix_sizes(run, tmp_path, monkeypatch):
    monkeypatch.setattr("tardy_core.pipeline.generate.SHARD_JOBS", 300)
    monkeypatch.setattr(examples, "PIECE_JOBS", 200)
    labelling = validated(run)
    sample = resample(run, [labelling], Resampling(99))
    data = examples.training_data(run.workspace, sample, tmp_path)
    pieces = [load() for load in data.shards]
    assert len(pieces) > 2
    assert all(set(piece.batch.sizes) == {5, 8} for piece in pieces)
    for split, given in (("train", pieces), ("validation", [data.validation])):
        tables = labelled(run.workspace, [labelling], split)
        stored = [each for table in tables for each in batch_of(table)]
        assert sorted(repr(each) for piece in given for each in piece.batch) == sorted(
            map(repr, stored)
        )
        assert sum(piece.tardy.sum() for piece in given) == sum(map(optimum, stored))


def test_a_model_traces_back_to_its_parent_and_travels_without_its_folder(run):
    sample = resample(run, [validated(run)], RESAMPLING)
    parent = train(run, sample, TRAINING, hardware=CPU)
    child = train(run, sample, TRAINING, "challenger", parent, CPU)
    traced = "SELECT name, parent, sample, min_size, max_size FROM models WHERE model_id = ?"
    assert rows(run.workspace, traced, child) == [("challenger", parent, sample, 5, 8)]
    files = model_files(run.workspace, child)
    shutil.rmtree(model_path(run.workspace, child))
    with files.on_disk() as folder:
        assert sorted(file.name for file in folder.iterdir()) == [
            "checksums.json",
            "model.json",
            "weights.safetensors",
        ]


def test_a_worker_with_other_weights_at_the_same_path_uses_those_that_it_was_sent(tmp_path):
    (tmp_path / "weights").write_bytes(b"older")
    with ModelFiles(tmp_path, {"weights": b"sent"}).on_disk() as folder:
        assert (folder / "weights").read_bytes() == b"sent"


def test_a_learned_entrant_with_no_model_names_the_shipped_weights(run):
    labelling = label(run, generate(run, Generation({5: 9})), Labelling())
    name = evaluate(run, [labelling], [Entrant("lstm", "tardy"), Entrant("edd")], Evaluation(None))
    named = "SELECT DISTINCT e.method, m.name FROM {} e LEFT JOIN models m USING (model_id)"
    for view in ("evaluations", "scores"):
        assert set(rows(run.workspace, named.format(view))) == {("lstm", "shipped"), ("edd", None)}
    assert set(results(run.workspace, [name])["model"].to_pylist()) == {"shipped", None}


@pytest.mark.parametrize("kind", ["transformer", "lstm", "guided"])
def test_a_profile_evaluates_the_model_that_it_trains(kind):
    plan = plan_for("smoke", 0, {"training": {"architecture": {"kind": kind, "width": 24}}})
    learned = [each for each in plan.entrants_with("train-new") if METHODS[each.method].learned]
    assert [(each.method, each.model) for each in learned] == [(kind, "train-new")]


def test_labels_are_not_paired_with_a_set_that_was_made_anew_with_other_rows(run):
    first, second = (Instance([0], [1], [due]) for due in (1, 2))

    def take_in(*instances):
        count = len(instances)
        return ingest(run, instances, ["x"] * count, ["test"] * count, [now()] * count)

    labelling = label(run, dataset := take_in(first, second), Labelling())
    run.workspace.remove([dataset])
    take_in(first)
    take_in(first, second)  # The first is a duplicate this time.
    with pytest.raises(DamagedError, match=f"part {labelling} .* labels other instances"):
        evaluate(run, [labelling], [Entrant("edd")], Evaluation())


def test_the_three_gaps():
    found, best = np.array([0, 2, 4, 3]), np.array([0, 0, 3, 2])
    gaps = scoring.gaps(found, best, proven=np.array([True, True, True, False]))
    assert gaps["gap"].to_pylist() == [0, 1, 1 / 4, None]
    assert gaps["relative_gap"].to_pylist() == [None, None, 1 / 3, None]
    assert gaps["excess"].to_pylist() == [0, 2, 1, None]


def test_entrants_solve_the_same_test_instances_and_summaries_match_their_rows(run):
    entrants = [Entrant("edd"), Entrant("ilp", "highs", max_size=5, per_size=2), Entrant("auto")]
    evaluate(run, [validated(run)], entrants, Evaluation(per_size=7))
    counts = "SELECT name, backend, size, instances FROM time_by_size WHERE name != 'auto'"
    assert rows(run.workspace, counts) == [
        ("edd", "tardy", 5, 7),
        ("edd", "tardy", 8, 7),
        ("ilp", "highs", 5, 2),
    ]
    used = "SELECT count(DISTINCT instance_id), list(DISTINCT split) FROM evaluations"
    assert rows(run.workspace, used) == [(14, ["test"])]
    gaps = column(run.workspace, "SELECT gap FROM evaluations WHERE name = 'edd' AND size = 8")
    summary = (
        "SELECT mean_gap, median_gap, mad_gap FROM gap_by_size WHERE name = 'edd' AND size = 8"
    )
    expected = (mean(gaps), median(gaps), median(abs(gap - median(gaps)) for gap in gaps))
    assert rows(run.workspace, summary) == [pytest.approx(expected)]


def test_a_time_out_is_stored_as_one(run):
    labelling = label(run, generate(run, Generation({60: 2})), Labelling())
    evaluate(run, [labelling], [Entrant("ilp", "highs", time_limit=1e-6)], Evaluation(split=None))
    assert rows(run.workspace, "SELECT instances, time_outs FROM time_by_size") == [(2, 2)]


def test_a_schedule_that_fails_the_checker_is_not_stored(run, monkeypatch):
    labelling = label(run, generate(run, Generation({8: 9})), Labelling())
    honest = scoring.solve_many

    def all_at_once(*arguments, **options):
        results = honest(*arguments, **options)
        results.start[:] = 0
        return results

    monkeypatch.setattr(scoring, "solve_many", all_at_once)
    with pytest.raises(ScheduleError, match=r"greedy's schedule for instance \w{16}: a job starts"):
        evaluate(run, [labelling], [Entrant("greedy")], Evaluation(split=None))
    assert not rows(run.workspace, "FROM evaluations")


def test_two_entrants_cannot_share_a_curve(run):
    with pytest.raises(InputError, match="2 entrants are called 'auto'"):
        evaluate(run, [], [Entrant("auto"), Entrant("auto", time_limit=1)], Evaluation())


_BARE = """
import sys
from importlib.machinery import PathFinder
from pathlib import Path

class Absent(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in sys.argv[3:] else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Absent
from tardy_core.learning.settings import *
from tardy_core.pipeline import generate, label, runs, train
from tardy_core.pipeline.settings import *
from tardy_core.warehouse import Workspace

with runs.start_run(Workspace.open(Path(sys.argv[1])), "bare", {}) as run:
    label.label(run, generate.generate(run, Generation({7: 9})), Labelling())
    train.train(run, sys.argv[2], Training(steps=2), hardware=Hardware("cpu"))
"""


def test_generating_labelling_and_training_run_on_a_bare_machine(run):
    sample = resample(run, [validated(run)], RESAMPLING)
    absent = "prefect duckdb pandas polars pydantic great_expectations plotly highspy ortools"
    subprocess.run(
        [sys.executable, "-c", _BARE, run.workspace.root, sample, *absent.split()], check=True
    )
    assert rows(run.workspace, "SELECT count(*) FROM labels WHERE size = 7") == [(9,)]
    assert rows(run.workspace, "SELECT steps FROM models") == [(2,)]
