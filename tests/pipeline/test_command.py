"""`tardy run` as users meet it."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from flows.overrides import plan_for
from flows.profiles import PROFILES
from tardy_cli.main import app
from tardy_core import InputError
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.data import LABELS
from tests.pipeline.support import rows, tardy, tiny_run


def test_a_killed_run_resumes_and_a_user_holding_the_database_sees_it(resumed):
    _, done, before, after = resumed
    assert done.returncode == 0, done.stderr
    assert (before, after) == ([("unfinished", 1, 0)], [("finished", 2, 10)])
    labelled = [line for line in done.stderr.splitlines() if line.startswith("label")]
    assert all(" of 6," in line for line in labelled)  # The test set alone is still to be done.


def test_a_run_ends_with_its_results_charts_and_database(resumed):
    workspace, done, *_ = resumed
    lines = [line.split() for line in done.stdout.splitlines() if line.strip()]
    assert {tuple(line[:2]) for line in lines} >= {
        ("transformer", "cpoptimizer"),
        ("edd", "tardy"),
        ("greedy", "tardy"),
        ("ilp", "highs"),
        ("auto", "tardy"),
    }
    *charts, database = (Path(line[1]) for line in lines[-3:])
    assert database == workspace.database
    assert all("transformer (cpoptimizer)" in chart.read_text() for chart in charts)


def test_a_corrupt_label_stops_the_run_before_training(tmp_path):
    arguments = tiny_run(tmp_path / "workspace")
    assert tardy(*arguments, "--seed", 3, "--stage", "generate", "--stage", "label").returncode == 0
    workspace = Workspace.open(tmp_path / "workspace")
    (file,) = workspace.files(LABELS, workspace.names("label"))
    labels = pq.read_table(file)
    wrong = pc.add(
        labels["objective"], pa.array([row == 7 for row in range(len(labels))]).cast("int64")
    )
    pq.write_table(
        labels.set_column(labels.column_names.index("objective"), "objective", wrong), file
    )

    done = tardy(*arguments, "--seed", 3)

    assert done.returncode == 1
    assert str(labels["instance_id"][7]) in done.stderr
    assert "Traceback" not in done.stderr
    assert not rows(workspace, "FROM models")
    assert rows(workspace, "SELECT flow, status FROM runs ORDER BY started_at") == [
        ("generate+label", "finished"),
        ("pipeline", "failed"),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("training.step = 5", "there is no setting training.step"),
        ('resampling.cap = "many"', "the setting resampling.cap is 'many'"),
        ('generation.family = "tesis"', "there is no family 'tesis'"),
        ('entrants = [{method = "ilp", backend = "cpsat"}]', "ilp has no back end 'cpsat'"),
        ("[training", "is not TOML"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, settings, message):
    (file := tmp_path / "settings.toml").write_text(settings)
    result = CliRunner().invoke(app, ["run", "--settings", file, "--workspace", tmp_path / "new"])
    assert isinstance(result.exception, InputError)
    assert message in str(result.exception)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_is_balanced_and_takes_the_seed_everywhere(profile):
    plan = plan_for(profile, seed=7)
    assert plan == PROFILES[profile].seeded(7)
    assert plan.generation.seed == plan.training.seed == plan.resampling.seed == 7
    learnt = [n for size, n in plan.generation.counts.items() if size <= plan.resampling.max_size]
    assert min(learnt) >= plan.resampling.cap
