"""The paper's stages at a small scale, and their tables and figures against plain NumPy."""

import re
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from dashboards.figures.flowshop import FIGURES
from dashboards.flowshop_tables import tables
from tardy_core.flowshop.schedule import makespan
from tardy_core.pipeline.runs import start_run
from tardy_core.studies.flowshop import table_1, tunings, uniformity, unseen
from tardy_core.studies.flowshop.problems import problem
from tardy_core.studies.flowshop.settings import Study
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.reading import query

STUDY = Study(jobs=6, machines=4, observations=12, repeats=3, iterations=5, problems=4)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    workspace = open_workspace(tmp_path_factory.mktemp("paper") / "workspace", create=True)
    with start_run(workspace, "study", STUDY) as run:
        table_1.repeat(run, STUDY)
        tuned = tunings.tune(run, STUDY)
        uniformity.compare(run, tuned)
        unseen.transfer(run, STUDY, tuned)
    return run


def rows(run, sql):
    return pl.DataFrame(query(run.workspace, sql))


def test_every_ratio_is_to_the_true_optimum_and_the_unseen_are_unseen(run):
    trials = rows(run, "FROM flowshop_trials")
    for number, optimum in trials.select("problem", "optimum").unique().rows():
        times = problem(STUDY, number)
        assert optimum == min(makespan(times, np.array(each)) for each in permutations(range(6)))
    assert (trials["makespan"] >= trials["optimum"]).all()
    tuned = rows(run, "FROM flowshop_observations WHERE series = 'problems'")
    assert set(tuned["tuning"]) == {0, 1, 2, 3}
    assert set(trials.filter(series="unseen")["problem"]) == {4, 5, 6, 7}


def test_the_tables_say_what_the_trials_hold(run):
    first, tests, new = map(pl.DataFrame, tables(run.workspace, run.run_id).values())
    assert dict(first.select("method", "runs").rows())["Taylor 3"] == 3
    assert first.filter(method="CPLEX, to optimality")["ratio to the optimum"].item() == 1
    assert len(tests) == 6
    trials = rows(run, "FROM flowshop_trials WHERE series = 'unseen' ORDER BY problem")
    trials = trials.filter(orders=12).with_columns(ratio=pl.col("makespan") / pl.col("optimum"))
    points = 100 * (trials.filter(name="learned")["ratio"] - trials.filter(name="uniform")["ratio"])
    shown = new.filter(pl.col("best of") == 12, parameters="learned").row(0, named=True)
    assert shown["points over uniform"] == pytest.approx(points.mean(), abs=0.005)
    assert shown["± at 95%"] == pytest.approx(1.96 * points.std() / 2, abs=0.005)


@pytest.mark.parametrize(
    ("number", "axes", "constant", "points"),
    [
        (1, ["x0", "x1"], 15, "chosen"),
        (2, ["x0", "x2"], 15, "chosen"),
        (3, ["x1", "x2"], 15, "chosen"),
        (4, ["x0", "x1"], 22, "tuning = 0"),
        (5, ["x0", "x1"], 18, "tuning = 1"),
        (6, ["x0", "x1"], 22, "tuning = 2"),
    ],
)
def test_each_figure_is_smoothed_with_the_papers_constant(run, number, axes, constant, points):
    drawing = FIGURES[f"figure-{number}"].of_run(run.run_id)
    figure = drawing.draw(query(run.workspace, drawing.sql))
    seen = rows(run, f"FROM flowshop_observations WHERE series = 'problems' AND {points}")
    grid = np.column_stack([figure.data[0].x, figure.data[0].y])
    weights = np.exp(-constant * np.linalg.norm(grid[:, None] - seen[axes].to_numpy(), axis=2))
    mean = weights @ seen["value"].to_numpy() / weights.sum(axis=1)
    assert figure.data[0].z == pytest.approx(weights.mean(axis=1) if number <= 3 else mean)
    assert len(figure.data) == (2 if number <= 3 else 1)


def test_table_1_does_without_cplex(no_cplex, tmp_path):
    with start_run(open_workspace(tmp_path / "workspace", create=True), "study", STUDY) as run:
        table_1.repeat(run, STUDY)
    baselines = rows(run, "FROM flowshop_trials WHERE orders IS NULL")
    assert set(baselines["name"]) == {"NEH", "HiGHS, to optimality"}


def test_the_energy_test_tells_clusters_from_chance():
    rng = np.random.default_rng(0)
    even, again, corners = (rng.dirichlet([alpha] * 3, 60) for alpha in (1, 1, 0.1))
    assert uniformity.energy_test(even, corners, rng)[1] < 0.01
    assert uniformity.energy_test(even, again, rng)[1] > 0.05
    distance, _ = uniformity.energy_test(np.zeros((2, 1)), np.full((3, 1), 4.0), rng)
    assert distance == pytest.approx(8)


def test_the_documented_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "bayesian.md").read_text(encoding="utf-8")
    names = {}
    exec(*re.findall(r"```python\n(.*?)```", page, re.DOTALL), names)
    assert sorted(names["result"].order) == list(range(10))
