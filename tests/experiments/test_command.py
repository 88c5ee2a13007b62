"""Every experiment through the real command, with the scale `quick` made tiny."""

import os
import subprocess
import sys

import pytest

from dashboards.flowshop_tables import TABLES
from flows.experiments.catalogue import EXPERIMENTS, NAMES, design
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

TINY = """
from flows.experiments.scales import SCALES, Scale
from tardy_cli.main import main
from tardy_core.learning.settings import Architecture, Training
from tardy_core.studies.flowshop.settings import Study

training = Training(Architecture(width=8, layers=1, heads=1), steps=2, validations=1)
study = Study(jobs=5, machines=3, observations=12, repeats=2, problems=3)
SCALES["quick"] = Scale(0.003, training, test_sizes=(10, 14), tests=9, time_limit=0.1, study=study)
main()
"""


def tardy_experiment(*arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    command = [sys.executable, "-c", TINY, "experiment", *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=env | {"OMP_NUM_THREADS": "1"}, timeout=900
    )


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    root = tmp_path_factory.mktemp("experiments") / "workspace"
    done = tardy_experiment(*NAMES, "--workspace", root)
    assert done.returncode == 0, done.stderr[-3000:]
    return Workspace.open(root), done.stdout


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_has_its_rows_its_table_and_greedy_on_every_figure(ran, name):
    workspace, printed = ran
    plan, pattern = design(name), f"experiment-{name}-quick-*"
    curves = "SELECT DISTINCT name, backend FROM gap_by_size WHERE run_id GLOB ?"
    assert len(query(workspace, curves, [pattern])) == len(plan.entrants)
    assert f"{plan.title}: mean gap" in printed
    (folder,) = (workspace.root / "charts").glob(pattern)
    for figure in plan.figures:
        page = folder / f"{figure}.html"
        assert str(page) in printed
        assert '"name":"greedy' in page.read_text(encoding="utf-8")


def test_the_flow_shop_paper_has_its_tables_and_six_figures(ran):
    workspace, printed = ran
    assert [printed.count(title) for title in TABLES] == [1, 1, 1]
    pages = list((workspace.root / "charts").glob("experiment-flowshop-*/*.html"))
    assert len([page for page in pages if str(page) in printed]) == 6


def test_experiments_share_models_and_never_test_on_what_they_train_on(ran):
    workspace, _ = ran
    runs = "SELECT count(DISTINCT run_id) FROM evaluations WHERE name = 'net-100' GROUP BY model_id"
    assert query(workspace, runs).columns[0].to_pylist() == [5]
    assert not len(query(workspace, "FROM evaluations JOIN samples USING (instance_id)"))


def test_the_amounts_are_unbalanced_until_they_are_capped(ran):
    most = """
    SELECT max(labelled), min(labelled), max(kept) FROM counts_by_size
    WHERE run_id GLOB 'experiment-5.2-*' GROUP BY sample ORDER BY 3
    """
    rows = zip(*(column.to_pylist() for column in query(ran[0], most).columns), strict=True)
    assert list(rows) == [(300, 2, 27), (300, 2, 60), (300, 2, 150)]


def test_an_unknown_name_is_refused_before_anything_is_made(tmp_path):
    done = tardy_experiment("5.1", "5.9", "--workspace", tmp_path / "new")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "choose from 5.1, 5.2" in done.stderr
