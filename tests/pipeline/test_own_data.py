"""`tardy data`: a researcher's instances come in, go out, and are removed."""

import json
from functools import partial

import polars as pl
import pytest

from flows.overrides import plan_for
from flows.own_dataset import fitted
from tardy_core import InputError, Instance, solve
from tardy_core.generators import FAMILIES
from tardy_core.pipeline.columns import instances_of
from tardy_core.pipeline.datasets import ValidationError
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.label import label
from tardy_core.pipeline.own_data import long_tables
from tardy_core.pipeline.own_data.importing import dataset_named
from tardy_core.pipeline.own_data.records import record_of
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.settings import Entrant, Evaluation, Labelling
from tardy_core.planning import Reading, read_jobs
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query
from tests.core.test_features import EXAMPLES
from tests.operations.support import command
from tests.pipeline.support import TINY, all_stages, column, rows, tardy, validated
from validation.validate import validate

BATCH = FAMILIES["dps-weighted"].generate(7, 12, 1).batch
RECORDS = [{"name": f"i{n:02}"} | record_of(each) for n, each in enumerate(BATCH)]
LONG = pl.DataFrame(RECORDS).rename({"name": "instance"}).explode(pl.exclude("instance"))


@pytest.fixture
def data(workspace, capsys):
    return lambda *arguments: command(capsys, "data", *arguments, "--workspace", workspace.root)


def lines(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def stored(workspace):
    return list(instances_of(query(workspace, "FROM stored.instances ORDER BY name")))


def as_folder(path):
    path.mkdir()
    for (name,), jobs in LONG.group_by("instance"):
        jobs.drop("instance").write_csv(path / f"{name}.csv")


def as_saved_by_hand(path):
    table = LONG.rename({"instance": "Instance ID", "duration": "p", "due": "Due date"})
    path.write_text("Größen\n\n" + table.write_csv(separator=";") + ";;;;\n", "utf-16")


FORMS = {
    "a.jsonl": lambda path: lines(path, RECORDS),
    "floats.jsonl": lambda path: (
        pl.DataFrame(RECORDS).cast({"due": pl.List(float)}).write_ndjson(path)
    ),
    "lists.parquet": pl.DataFrame(RECORDS).write_parquet,
    "long.parquet": LONG.sort(pl.int_range(pl.len()) % 7, maintain_order=True).write_parquet,
    "long.xlsx": LONG.write_excel,
    "by-hand.csv": as_saved_by_hand,
    "large.csv": LONG.write_csv,
    "folder": as_folder,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_instances(name, data, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(long_tables, "_ROWS_AT_ONCE", 10)
    if name == "large.csv":
        monkeypatch.setattr(long_tables, "_LARGEST_SAVED_BY_HAND", 0)
    FORMS[name](tmp_path / name)
    for _ in range(2):
        assert data("import", tmp_path / name, "--name", "mine") == (
            0,
            "mine has 12 instances.\nNext: tardy run --dataset mine\n",
        )
    assert stored(workspace) == list(BATCH)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_an_export_has_splits_and_labels_and_imports_whole(
    suffix, data, workspace, tmp_path, capsys
):
    shops = [*EXAMPLES.values(), BATCH[0]]
    records = [
        record_of(each) | {"name": f"{n:02}", "split": "Val"} for n, each in enumerate(shops)
    ]
    assert data("import", lines(tmp_path / "a.jsonl", records), "--name", "mine")[0] == 0
    assert stored(workspace) == shops
    with start_run(workspace, "test", {}) as run:
        validate(run, label(run, dataset_named(workspace, "mine"), Labelling()))
    file = tmp_path / f"out.{suffix}"
    assert "with labels" in data("export", "mine", file)[1]
    again = ["import", file, "--name", "back", "--workspace", tmp_path / "other"]
    assert command(capsys, "data", *again)[0] == 0
    other = Workspace.open(tmp_path / "other")
    assert stored(other) == shops
    known = rows(other, "SELECT split, known_best, known_bound FROM instances ORDER BY name")
    assert known == [("validation", *[solve(each).objective] * 2) for each in shops]


def test_windows_and_a_folders_known_values_are_read(data, workspace, tmp_path):
    (folder := tmp_path / "set" / "test").mkdir(parents=True)
    (folder / "b.csv").write_text("duration,due,weight\n2,2,0.5\n2,2,1.5\n")
    (folder.parent / "best.csv").write_text("file,optimum\nb,0.5\n")
    windows = [[0, 1, 0, 3, 4], [1, -1, 0, 2, 5], [0, 0, 1, 2, 9]]
    shop = {"name": "a", "machines": 2, "windows": windows, "family": None, "after": [], "x": 1}
    lines(folder / "a.jsonl", [shop])
    assert "Not used: x." in data("import", folder.parent, "--name", "mine")[1]
    own = Instance(
        [0, 0], [3, 2], [4, 5], alternatives=[(0, 1, 2, 9, 0)], machines=2, machine=[1, -1]
    )
    first, second = stored(workspace)
    assert first == own
    assert column(workspace, "SELECT DISTINCT split FROM instances") == ["test"]
    known = "SELECT split, known_best FROM instances WHERE name = 'test/b.csv'"
    assert rows(workspace, known) == [("test", solve(second).objective)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"due": [1]}, "i03: due has shape (1,); it needs 7 values"),
        ({"duration": [-1] * 7}, "i03: duration[0] is -1; it cannot be negative"),
        ({"duration": [1.5] * 7}, "i03: duration[0] is 1.5"),
        ({"duration": None}, "i03: it needs a duration"),
        ({"split": "exam"}, "i03: split is 'exam'; it must be train"),
        ({"best": 1, "bound": 2}, "i03: bound is 2; it must be at most its best"),
        ({"optimum": 1, "best": 0}, "i03: optimum is 1; it must be at most its best"),
        ({"optimum": -3}, "i03: optimum is -3; it must be 0 or more"),
        ({"setups": 3}, "i03: setups is 3; it must be a list"),
        ({"Name": "x"}, "name is written in two ways"),
        ({"deadline": [1] * 7}, "deadline is no field of an instance"),
        ({"due": "soon"}, "changed from array to string in row 3"),
    ],
)
def test_a_wrong_record_is_named_and_nothing_is_stored(change, message, data, workspace, tmp_path):
    records = [*RECORDS[:3], RECORDS[3] | change, *RECORDS[4:]]
    status, text = data("import", lines(tmp_path / "a.jsonl", records), "--name", "mine")
    assert (status, "a.jsonl" in text, message in text) == (2, True, True), text
    assert not workspace.names("import-")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG.drop("instance"), "no column is the instance"),
        (LONG.rename({"duration": "Duration (h)", "due": "Due (min)"}), "different units"),
        (LONG.with_columns(due=pl.lit("2.000")), "due is 2.000; give digits alone"),
        (LONG.with_columns(Machine=1), "Machine would be read as machine"),
        (LONG.with_columns(pl.col("due") + 0.5), "due is"),
        (LONG.with_columns(optimum=pl.int_range(pl.len())), "instance i00 differ in optimum"),
    ],
)
def test_a_wrong_long_table_is_refused(table, message, data, tmp_path):
    table.write_parquet(file := tmp_path / "a.parquet")
    status, text = data("import", file, "--name", "mine")
    assert (status, message in text) == (2, True), text


def test_many_instances_are_never_planned_as_one():
    with pytest.raises(InputError, match="instance seems to name 12 instances"):
        read_jobs(LONG)
    assert read_jobs(LONG, Reading(where="instance=i01")).instance == BATCH[1]
    assert len(read_jobs(LONG, Reading(columns={"instance": ""}))) == 84


def test_known_values_check_the_labels_and_stand_in_for_a_proof(data, workspace, tmp_path):
    hard = FAMILIES["correlated"].generate(150, 9).batch[4]
    optimum = solve(hard, time_limit=1e-6).lower_bound
    data(
        "import",
        lines(tmp_path / "a.jsonl", [record_of(hard) | {"optimum": optimum}]),
        "--name",
        "a",
    )
    data("import", lines(tmp_path / "b.jsonl", [RECORDS[0] | {"optimum": 10**6}]), "--name", "b")
    with start_run(workspace, "test", {}) as run:
        quick = partial(label, run, settings=Labelling(time_limit=1e-6))
        evaluate(run, [quick(dataset_named(workspace, "a"))], [Entrant("edd")], Evaluation(None))
        with pytest.raises(ValidationError, match="that came with the instance"):
            validate(run, quick(dataset_named(workspace, "b")))
    assert rows(
        workspace, "SELECT proven, optimum FROM labels JOIN evaluations USING (instance_id)"
    ) == [(False, optimum)]


def test_a_profile_is_fitted_to_what_a_data_set_allows(data, workspace, tmp_path):
    for family in ("seconds", "factory"):
        records = map(record_of, FAMILIES[family].generate(12, 18).batch)
        data("import", lines(tmp_path / "a.jsonl", records), "--name", family)
    plan, own = fitted(plan_for("demo", 0), workspace, "seconds", {})
    assert [each.method for each in plan.entrants] == ["transformer", "edd", "greedy", "cp", "auto"]
    assert (plan.labelling.cross_checks, plan.resampling.max_size, own.trainable) == (0, 12, True)
    plan, own = fitted(plan_for("demo", 0), workspace, "factory", {})
    assert [each.method for each in plan.entrants] == ["greedy", "cp", "auto"]
    assert plan.stages(None, own) == ["label", "validate", "evaluate", "publish"]


def test_a_run_takes_a_data_set_through_and_its_removal_leaves_nothing(data, workspace, tmp_path):
    shop = record_of(BATCH[0].replace(machines=2)) | {"split": "test"}
    records = [shop, *map(record_of, FAMILIES["thesis"].generate(8, 90).batch)]
    data("import", lines(tmp_path / "a.jsonl", records), "--name", "mine")
    (settings := tmp_path / "tiny.toml").write_text(TINY)
    options = "--profile", "smoke", "--settings", settings, "--workspace", workspace.root
    done = tardy("run", "--dataset", "mine", *options)
    assert done.returncode == 0, done.stderr
    assert "91 labels by tardy, 91 proven." in done.stdout
    assert set(rows(workspace, "SELECT family, split FROM evaluations")) == {("mine", "test")}
    assert column(workspace, "SELECT name FROM scores WHERE size = 7 ORDER BY 1") == [
        "auto",
        "greedy",
    ]
    assert column(workspace, "SELECT source FROM lineage") == ["imported"]
    assert data("list")[1].splitlines()[3].split()[:5] == ["mine", "imported", "mine", "91", "7"]

    before = workspace.names()
    assert "models or results depend" in data("remove", "mine")[1]
    assert "evaluate-" in data("remove", "mine", "--dry-run")[1]
    assert workspace.names() == before
    assert data("remove", "mine", "--with-results")[0] == 0
    assert {name.partition("-")[0] for name in workspace.names()} <= {"run_events", "empty"}


def test_a_set_stays_while_a_later_one_relies_on_its_instances(data, tmp_path):
    data("import", lines(tmp_path / "a.jsonl", RECORDS[:2]), "--name", "a")
    assert (
        "stored already: 2"
        in data("import", lines(tmp_path / "b.jsonl", RECORDS[:3]), "--name", "b")[1]
    )
    assert "shares its instances" in data("remove", "a", "--with-results")[1]
    assert data("remove", "b")[0] == data("remove", "a")[0] == 0


def test_an_evaluation_keeps_its_labels_and_their_checks(data, workspace):
    with start_run(workspace, "first", {}) as first:
        labelling = validated(first)
    with start_run(workspace, "second", {}) as second:
        evaluate(second, [labelling], [Entrant("edd")], Evaluation())
    data("remove", "--run", first.run_id)
    assert [len(workspace.names(kind)) for kind in ("label-", "validate-")] == [1, 1]
    data("remove", "--run", second.run_id)
    assert set(workspace.names()) <= {"empty"}


def test_a_run_goes_with_what_only_it_used(data, workspace):
    runs = []
    for _ in range(2):
        with start_run(workspace, "pipeline", {}) as run:
            all_stages(run)
            assert "is under way" in data("remove", "--run", run.run_id)[1]
        runs.append(run.run_id)
    second = rows(workspace, "FROM scores WHERE run_id = ? ORDER BY ALL", runs[1])
    status, text = data("remove", "--run", runs[0])
    assert (status, "Kept" in text, "train-" in text.partition("Kept")[2]) == (0, True, True)
    assert rows(workspace, "FROM scores ORDER BY ALL") == second
    assert column(workspace, "SELECT status FROM runs ORDER BY run_id") == ["removed", "finished"]
    assert data("remove", "--run", runs[1])[0] == 0
    assert set(workspace.names()) <= {"empty"}
    assert not list((workspace.root / "charts").iterdir())
