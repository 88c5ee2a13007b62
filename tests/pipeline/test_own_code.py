"""A researcher's own method, family and network, and comparing them with others."""

import sys
import tomllib
from dataclasses import replace
from types import ModuleType

import pytest
from scipy.stats import ttest_rel

from dashboards.export import export_page
from flows.night_profiles import night_for
from flows.overrides import as_toml, plan_for
from flows.profiles import PROFILES
from tardy_core import InputError, Instance, ScheduleError, solve
from tardy_core.generators import FAMILIES
from tardy_core.learning import store
from tardy_core.pipeline.comparison import compare
from tardy_core.pipeline.generate import dataset_name
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.settings import Generation
from tardy_core.system.own_code import imported
from tardy_core.warehouse import Workspace
from tests.operations.support import command
from tests.pipeline.support import column, rows, tardy
from tests.pipeline.test_docs import examples
from validation.validate import validate


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """The manual's example, run twice with other counts and seeds; then its module is gone."""
    folder = tmp_path_factory.mktemp("bench")
    (folder / "mine.py").write_text(*examples("own.md", "python"))
    (folder / "mine.toml").write_text(*examples("own.md", "toml"))
    usual = "run", "--profile", "smoke", "--settings", "mine.toml"
    other = (
        "--seed",
        1,
        "--set",
        "generation.counts={10=200, 12=40}",
        "--set",
        "evaluation.per_size=30",
    )
    loggers = "--set", 'loggers=["tensorboard", "mlflow", "csv"]'
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("TARDY_WORKSPACE", raising=False)
        for done in (tardy(*usual), tardy(*usual, *other, *loggers)):
            assert done.returncode == 0, done.stderr
    (folder / "mine.py").write_text("raise SystemExit('stored data caused an import')")
    return Workspace.open(folder / "workspace")


def test_all_three_stand_in_the_warehouse_and_nothing_stored_imports_them(
    bench, monkeypatch, tmp_path
):
    named = set(rows(bench, "SELECT method, family, model_id IS NOT NULL FROM gap_by_size"))
    methods = {"mine:Pooling": True, "mine:by_due_date": False, "greedy": False}
    assert named == {(name, "mine:three_lengths", learnt) for name, learnt in methods.items()}
    monkeypatch.chdir(bench.root.parent)
    monkeypatch.syspath_prepend(bench.root.parent)
    model = bench.part(bench.names("train-")[0]) / "model"
    with pytest.raises(InputError, match="must be named to be imported"):
        store.load(model)
    with pytest.raises(InputError, match="for the method mine:Pooling, not for transformer"):
        solve(Instance([0], [1], [1]), "transformer", model=model)
    for labelling in bench.names("label-"):
        validate(Run(bench, "again"), labelling)
    export_page(bench, page := tmp_path / "all.html")
    assert "mine:by_due_date" in page.read_text()


def test_runs_share_their_tests_and_are_compared_in_pairs(bench, capsys):
    runs = column(bench, "SELECT run_id FROM runs ORDER BY started_at")
    found = {each.first.split()[0]: each.rows for each in compare(bench, *runs)}
    assert [(row["size"], row["instances"]) for row in found["greedy"]] == [(10, 18), (None, 18)]
    assert (found["greedy"][-1]["difference"], found["greedy"][-1]["p_value"]) == (0, 1)
    models = column(bench, "SELECT model_id FROM models ORDER BY created_at")
    by_model = compare(bench, models[0][:10], models[1])[0].rows
    assert by_model[-1] == pytest.approx(found["mine:Pooling"][-1])

    gaps = "SELECT gap FROM evaluations WHERE run_id = '{}' AND name = '{}' ORDER BY instance_id"
    ours, theirs = (
        column(bench, gaps.format(runs[1], name)) for name in ("mine:by_due_date", "greedy")
    )
    test, row = ttest_rel(theirs, ours), compare(bench, "mine:by_due_date", "greedy")[0].rows[-1]
    assert row["p_value"] == pytest.approx(test.pvalue)
    assert row["difference"] + row["margin"] == pytest.approx(test.confidence_interval().high)
    said = command(capsys, "compare", "mine:by_due_date", "greedy", "--workspace", bench.root)[1]
    assert "B has the smaller gap" in said
    with pytest.raises(InputError, match="or a name: greedy, mine:Pooling"):
        compare(bench, "gredy", "greedy")


def test_the_loggers_get_each_validation(bench, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow import MlflowClient
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    (folder,) = bench.root.glob("logs/tensorboard/*/version_0")
    curve = "SELECT validation_gap FROM training_curves WHERE model_id = '{}' ORDER BY step"
    gaps = pytest.approx(column(bench, curve.format(folder.parent.name)))
    assert [
        each.value for each in EventAccumulator(str(folder)).Reload().Scalars("validation_gap")
    ] == gaps
    client = MlflowClient(f"sqlite:///{bench.root}/logs/mlflow/mlflow.db")
    (run,) = client.search_runs([client.get_experiment_by_name("tardy").experiment_id])
    assert [
        each.value for each in client.get_metric_history(run.info.run_id, "validation_gap")
    ] == gaps


@pytest.mark.parametrize(
    ("starts", "message"),
    [([0, 0], "m's schedule: .*overlap"), ([0], "must return 2 starts"), ([0, -5], "m's schedule")],
)
def test_a_wrong_schedule_of_an_own_method_is_refused(starts, message, monkeypatch):
    monkeypatch.setitem(sys.modules, name := f"wrong{len(message)}", ModuleType(name))
    sys.modules[name].m = lambda instance, options: starts
    with pytest.raises(ScheduleError, match=message):
        solve(Instance([0, 0], [2, 2], [2, 2]), f"{name}:m")
    with pytest.raises(InputError, match="cannot take several machines"):
        solve(Instance([0, 0], [2, 2], [2, 2], machines=2), f"{name}:m")


def test_a_family_is_drawn_anew_only_once_it_draws_other_instances(monkeypatch):
    monkeypatch.setitem(sys.modules, "edited", module := ModuleType("edited"))
    names = []
    for family in (FAMILIES["dps"], replace(FAMILIES["dps"], summary="reworded"), FAMILIES["shop"]):
        module.family = family
        imported.cache_clear()
        names.append(dataset_name(Generation({5: 9}, "edited:family")))
    assert names[0] == names[1] != names[2]
    with pytest.raises(InputError, match="edited:other cannot be imported"):
        dataset_name(Generation({5: 9}, "edited:other"))


def test_a_chosen_labeller_is_not_overruled_by_the_profiles_gurobi():
    assert plan_for("demo", 0).labelling.gurobi == "ilp"
    assert plan_for("demo", 0, {"labelling": {"labeller": "ilp-waiting"}}).labelling.gurobi is None


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("settings_for", [plan_for, night_for])
def test_the_settings_that_are_shown_can_be_given_back(profile, settings_for):
    settings = settings_for(profile, 3)
    assert settings_for(profile, 0, tomllib.loads(as_toml(settings))) == settings


@pytest.mark.parametrize(
    ("assignment", "said"),
    [
        ("training.steps=500", "# Updates of the weights.\ntraining.steps = 500\n"),
        ("generation.family=shop", 'generation.family = "shop"'),
        ("resampling.max_size=none", "# resampling.max_size is not set"),
        ("training.step=5", "did you mean training.steps?"),
        ("width=5", "did you mean training.architecture.width?"),
        ("hardware.gpu=1", "choose from accelerator, devices, strategy"),
        ("steps", "it takes NAME=VALUE"),
    ],
)
def test_one_setting_is_changed_or_a_name_suggested(assignment, said, capsys):
    assert said in command(capsys, "run", "--show-settings", "--set", assignment)[1]
