"""Gurobi labels and is timed wherever its licence allows."""

import pytest

from dashboards.reports import labellers
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.settings import Entrant, Evaluation, Generation, Labelling
from tests.pipeline.support import rows, validated

pytest.importorskip("gurobipy")


def test_each_label_says_who_made_it_and_why_not_gurobi(run):
    labelling = Labelling(cross_checks=1, gurobi="ilp-waiting", gurobi_per_size=4)
    name = validated(run, Generation({5: 9, 60: 9}), labelling)
    assert sorted(labellers(run.workspace, name)) == [
        "10 labels by tardy, 10 proven; not by Gurobi: past gurobi_per_size or gurobi_max_size.",
        "4 labels by gurobi (ilp-waiting), 4 proven.",
        "4 labels by tardy, 4 proven; not by Gurobi: Gurobi's licence refuses it.",
    ]
    checked = "SELECT size, labeller FROM labels WHERE role = 'cross-check' ORDER BY ALL"
    assert rows(run.workspace, checked) == [(5, "auto"), (5, "ilp"), (60, "auto"), (60, "ilp")]


def test_an_entrant_may_leave_out_what_its_licence_refuses(run):
    name = validated(run, Generation({5: 9, 100: 9}), Labelling())
    evaluate(run, [name], [Entrant("ilp", "gurobi", where_allowed=True)], Evaluation(None))
    assert rows(run.workspace, "SELECT backend, size, instances FROM scores") == [("gurobi", 5, 9)]
