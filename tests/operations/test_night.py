import signal
from dataclasses import replace
from datetime import timedelta

import pytest

from flows import licence
from flows.night_profiles import night_for
from tardy_core.errors import InputError, TardyError
from tardy_core.learning.settings import GUIDE
from tardy_core.nightly import champion, data, health
from tardy_core.nightly.limits import night_lock, with_deadline
from tardy_core.nightly.network import incumbent
from tardy_core.nightly.network.trial import decide, trial
from tardy_core.pipeline.generate import generate
from tardy_core.pipeline.label import label
from tardy_core.pipeline.runs import now, start_run
from tardy_core.pipeline.train import train
from tests.operations.support import TINY, command
from tests.pipeline.support import column, rows
from validation.validate import validate

NIGHT = night_for("smoke", 0, TINY)
METHOD = NIGHT.method


def champion_id(workspace):
    return champion.champion_of(workspace, METHOD).model_id


def untrained(run, seed=0):
    ((sample,),) = rows(run.workspace, "SELECT DISTINCT sample FROM samples")
    training = replace(NIGHT.training, steps=1, validations=1, learning_rate=1e-9, seed=seed)
    return train(run, sample, training, hardware=NIGHT.hardware)


def test_a_killed_night_shows_as_interrupted_and_resumes_with_no_repeated_work(first_night):
    workspace, between, done = first_night
    assert health.failed(between)
    assert between["status"] == "interrupted"
    stages = {line.split()[0] for line in done.stderr.splitlines() if "%" in line}
    assert stages == {"train", "evaluate"}
    assert rows(workspace, "SELECT status, attempts FROM runs") == [("finished", 2)]
    once = "SELECT count(*), count(DISTINCT instance_id) FROM labels WHERE role = 'label'"
    assert rows(workspace, once) == [(200, 200)]
    assert rows(workspace, "SELECT outcome, promoted FROM verdicts") == [("first champion", True)]
    assert len(list(workspace.root.glob("inbox/*.csv"))) == 10  # These wait for the next night.


def test_the_trial_is_on_the_latest_and_unseen_instances(first_night):
    workspace = first_night[0]
    tried = "SELECT DISTINCT instance_id FROM evaluations"
    latest = rows(workspace, f"SELECT name FROM instances SEMI JOIN ({tried}) USING (instance_id)")
    assert {name for (name,) in latest} == {None, *(f"book-0-0{n}.csv" for n in range(1, 5))}
    learnt = "SELECT instance_id FROM samples WHERE split != 'test'"
    assert rows(workspace, f"{tried} INTERSECT {learnt}") == []
    assert rows(workspace, "SELECT train FROM counts_by_size WHERE source = 'inbox'") == [(12,)]


def test_nights_use_gurobi_only_with_the_users_own_licence(first_night, monkeypatch):
    checkers = "SELECT DISTINCT solver FROM labels WHERE role = 'cross-check'"
    assert column(first_night[0], checkers) == ["highs"]
    with pytest.raises(InputError, match="a licence of your own"):
        licence.for_production(replace(NIGHT.labelling, backend="gurobi"))
    monkeypatch.setattr(licence, "WHEEL_VARIABLES", 1_999)  # As if this licence took more.
    assert licence.for_production(NIGHT.labelling) == NIGHT.labelling


def test_training_leaves_sigterm_to_prefect(trained):
    handlers = set()

    def report(*_):
        handlers.add(signal.getsignal(signal.SIGTERM))

    with start_run(trained, "test", {}, report=report) as run:
        untrained(run)
    assert handlers == {signal.getsignal(signal.SIGTERM)}


def test_drift_is_reported(first_night):
    drifted = rows(first_night[0], "SELECT feature FROM drift WHERE drifted")
    assert ("variation of weights",) in drifted  # The generator's weights are all 1.


@pytest.mark.parametrize("outcome", ["better", "pinned", "champion changed"])
def test_a_winner_is_promoted_only_if_the_champion_may_change(trained, outcome):
    winner = champion_id(trained)
    ((fresh,),) = rows(trained, "SELECT DISTINCT labelling FROM samples WHERE source != 'inbox'")
    lenient = replace(NIGHT, trial=replace(NIGHT.trial, significance=0.2))
    with start_run(trained, data.NIGHTLY, outcome) as run:
        champion.promote(trained, loser := untrained(run))
        evaluation = trial(run, NIGHT, fresh, loser, winner)
        if outcome == "pinned":
            champion.pin(trained, loser)
        if outcome == "champion changed":
            champion.promote(trained, untrained(run, seed=1))
        decide(run, lenient, evaluation, loser, winner)
    assert health.last_night(trained)["outcome"] == outcome
    assert (champion_id(trained) == winner) == (outcome == "better")
    assert rows(trained, "SELECT model_id FROM champions") == [(champion_id(trained),)]


def test_models_promotes_rolls_back_and_pins_and_solve_follows(trained, capsys, tmp_path):
    def models(*arguments):
        return command(capsys, "models", *arguments, "--workspace", trained.root)

    first = champion_id(trained)
    with start_run(trained, "test", {}) as run:
        second = untrained(run)
    assert models("rollback") == (2, f"tardy: {METHOD} has no earlier champion to roll back to\n")
    assert models("promote", "../..")[0] == 2
    assert models("promote", second[6:12])[0] == models("pin")[0] == 0
    assert "champion, pinned" in models()[1]
    assert "past champion" in models("list")[1]
    assert models("rollback")[0] == models("promote", first)[0] == 2
    (table := tmp_path / "jobs.csv").write_text("duration,due\n4,5\n3,6\n")
    solve = "solve", table, "--method", METHOD, "--workspace", trained.root
    assert second in command(capsys, *solve)[1]
    assert models("unpin")[0] == models("rollback")[0] == 0
    assert first in command(capsys, *solve)[1]
    actions = column(trained, "SELECT action FROM promotions ORDER BY number")
    assert actions == ["promoted", "promoted", "pinned", "unpinned", "rolled back"]
    assert "ingest-" in models("show", first)[1]


def test_by_default_a_night_goes_on_from_the_shipped_weights_of_guided(workspace):
    changes = {
        "generation": {"counts": {20: 170}},
        "training": {"steps": 3, "validations": 1, "architecture": {"width": 12}},
    }
    night = night_for("demo", 0, changes)
    with start_run(workspace, data.NIGHTLY, {}) as run:
        validate(run, fresh := label(run, generate(run, night.generation), night.labelling))
        first, parent, training = incumbent.starting_point(run, night)
        challenger = train(run, data.balance(run, night), training, None, parent, NIGHT.hardware)
        decide(run, night, trial(run, night, fresh, first, challenger), first, challenger)
    assert (parent, training.architecture) == (first, GUIDE)
    champions = "SELECT name, models.method FROM models JOIN champions USING (model_id)"
    assert rows(workspace, champions) == [("shipped", "guided")]
    gaps = dict(rows(workspace, "SELECT name, avg(gap) FROM evaluations GROUP BY name"))
    assert max(gaps["champion"], gaps["challenger"]) < gaps["noisy-greedy"] < gaps["greedy"]


def test_a_night_goes_on_once_from_the_pipelines_latest_model(trained):
    before = champion_id(trained)
    with start_run(trained, "resample+train", {}) as run:
        latest = untrained(run)
    ((sample, fresh),) = rows(
        trained, "SELECT DISTINCT sample, labelling FROM samples WHERE source != 'inbox'"
    )
    with start_run(trained, data.NIGHTLY, {}) as run:
        first, parent, training = incumbent.starting_point(run, NIGHT)
        assert (first, parent) == (before, latest)
        challenger = train(
            run, sample, replace(training, steps=1, validations=1), None, parent, NIGHT.hardware
        )
        decide(run, NIGHT, trial(run, NIGHT, fresh, first, challenger), first, challenger)
        assert incumbent.starting_point(run, NIGHT).parent == champion_id(trained)


def test_retention_drops_only_what_older_nights_generated(trained):
    with start_run(trained, "pipeline", {}) as run:
        generate(run, replace(NIGHT.generation, seed=1))
    with start_run(trained, data.NIGHTLY, {}) as run:
        generate(run, replace(NIGHT.generation, seed=2))
        before = set(trained.names())
        (dropped,) = data.retain(run, NIGHT)
    assert all(name.endswith(dropped) for name in before - set(trained.names()))
    traced = "SELECT source, kept, dataset_settings LIKE '%seed%' FROM lineage ORDER BY source"
    assert rows(trained, traced) == [("generated", False, True), ("inbox", True, False)]


def test_nights_neither_overlap_nor_pile_up(trained):
    with night_lock(trained, now()) as first, night_lock(trained, now()) as second:
        assert first is None
        assert "another night is running" in second
    with night_lock(trained, now() - timedelta(days=1)) as missed:
        assert "has run since" in missed


def test_status_exits_1_after_a_night_that_ran_out_of_budget(trained, capsys):
    status, text = command(capsys, "status", "--workspace", trained.root)
    assert status == 0
    assert champion_id(trained) in text
    assert "greedy" in text
    hurried = replace(NIGHT, budget_minutes=1e-9)
    with pytest.raises(TardyError), start_run(trained, data.NIGHTLY, hurried) as run:
        generate(with_deadline(run, hurried), hurried.generation)
    status, text = command(capsys, "status", "--workspace", trained.root)
    assert status == 1
    assert "ran out in the stage generate" in text
