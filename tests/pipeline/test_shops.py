"""Instances with machines, set-ups and several windows go through every stage whole."""

import json
from collections import defaultdict

import numpy as np
import pytest

from dashboards.pages.instances import instance as instance_page
from dashboards.visit import Visit
from flows.night_profiles import night_for
from flows.overrides import plan_for
from tardy_core import InputError, Instance
from tardy_core.pipeline.columns import instances_of
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.generate import generate, ingest
from tardy_core.pipeline.identity import as_ids, hashes_of
from tardy_core.pipeline.label import label
from tardy_core.pipeline.labelled import labelled, paired_files
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.settings import Entrant, Evaluation, Generation, Labelling, Resampling
from tests.brute import optimum, shop
from tests.pipeline.support import rows, validated
from tests.pipeline.test_generate import MONDAY
from tests.pipeline.test_validation import INSTANCES, LABELS, corrupt, failures
from validation.validate import validate

PLAIN = Instance([0, 0], [2, 2], [2, 3])
SHOP = Instance(
    [0, 0, 1],
    [4, 3, 2],
    [9, 6, 7],
    alternatives=[(0, 2, 5, 12, 1)],
    machines=2,
    machine=[0, -1, 1],
    family=[0, 1, 1],
    setups=[[0, 2], [3, 0]],
    downtime=[(0, 5, 6)],
    initial_state=[(1, 0, 0)],
)
FACTORY = Generation({6: 6}, "factory")
ALL = Evaluation(split=None)


def taken_in(run, instances):
    count = len(instances)
    return ingest(run, instances, [*map(str, range(count))], ["test"] * count, [MONDAY] * count)


def id_of(instance):
    return as_ids(hashes_of([instance]))[0].as_py()


def moved(instance, rng, shift):
    """The same with its jobs and rows in another order, and later by `shift`."""
    order = rng.permutation(len(instance))
    columns = ("release", "duration", "due", "weight", "required", "machine", "family")
    fields = {name: getattr(instance, name)[order] for name in columns}
    alternatives = rng.permutation(instance.alternatives) + np.array([0, shift, 0, shift, 0])
    alternatives[:, 0] = np.argsort(order)[alternatives[:, 0]]
    return instance.replace(
        **fields | {name: fields[name] + shift for name in ("release", "due")},
        alternatives=alternatives,
        downtime=rng.permutation(instance.downtime) + np.array([0, shift, shift]),
        initial_state=rng.permutation(instance.initial_state) + np.array([0, 0, shift]),
    )


def test_an_id_ignores_the_order_of_the_jobs_and_the_origin_of_time():
    rng = np.random.default_rng(0)
    for instance in filter(len, map(shop, range(200))):
        assert id_of(moved(instance, rng, rng.integers(-(10**12), 10**12))) == id_of(instance)


def test_an_id_depends_on_every_value_and_is_fixed_for_good():
    variants = [SHOP, SHOP.replace(machines=3), SHOP.replace(required=[1, 0, 0])]
    variants.append(SHOP.replace(setups=[SHOP.setups, SHOP.setups.T]))
    for name in set(SHOP.__slots__) - {"machines", "required"}:
        for place, value in np.ndenumerate(getattr(SHOP, name)):
            changed = getattr(SHOP, name).copy()
            changed[place] = value - 1 if value > 0 else value + 1
            variants.append(SHOP.replace(**{name: changed}))
    assert len({*map(id_of, variants)}) == len(variants)
    assert id_of(SHOP) == "8f4b1b0d5e6cdaa6"
    assert id_of(PLAIN.replace(machine=[0, 0], family=[0, 1], setups=[[0, 0]] * 2)) == id_of(PLAIN)


def test_a_mixed_set_is_stored_labelled_checked_and_evaluated_whole(run):
    given = [PLAIN, SHOP, *(each for each in map(shop, range(16)) if optimum(each) is not None)]
    labelling = label(run, taken_in(run, given), Labelling(cross_checks=2))
    validate(run, labelling)
    (table,) = labelled(run.workspace, [labelling])
    expected = [optimum(given[int(name)]) for name in table["name"].to_pylist()]
    assert table["objective"].to_pylist() == expected == [*map(optimum, instances_of(table))]
    checks = "SELECT name, labeller FROM labels JOIN instances USING (instance_id)"
    checkers = dict(rows(run.workspace, f"{checks} WHERE role = 'cross-check'"))
    assert (checkers["0"], checkers["1"]) == ("ilp", "cp")

    evaluate(run, [labelling], [*map(Entrant, ("auto", "greedy", "cp"))], ALL)
    exact = "SELECT DISTINCT optimal FROM evaluations WHERE method != 'greedy'"
    assert rows(run.workspace, exact) == [(True,)]
    late = """
        SELECT DISTINCT tardy = (start + duration > due), coalesce(w.machine = s.machine, true)
        FROM schedules AS s LEFT JOIN windows AS w USING (instance_id, job, window_id)"""
    assert rows(run.workspace, late) == [(True, True)]

    resample(run, [labelling], Resampling(99))
    kept = "SELECT DISTINCT features FROM samples JOIN instances USING (instance_id)"
    assert rows(run.workspace, kept) == [([],)]


def test_the_views_show_every_field(run):
    taken_in(run, [SHOP, PLAIN])
    shown = defaultdict(list)
    for view in ("windows", "setups", "downtime", "initial_states", "jobs"):
        for id_, *row in rows(run.workspace, f"FROM {view} ORDER BY ALL"):
            shown[view, id_ == id_of(SHOP)].append(tuple(row))
    square = [(0, 0, 0), (0, 1, 2), (1, 0, 3), (1, 1, 0)]
    assert shown == {
        ("windows", True): [
            (0, 0, 0, 0, 4, 9),
            (0, 3, 1, 2, 5, 12),
            (1, 1, None, 0, 3, 6),
            (2, 2, 1, 1, 2, 7),
        ],
        ("windows", False): [(0, 0, None, 0, 2, 2), (1, 1, None, 0, 2, 3)],
        ("setups", True): [(machine, *row) for machine in (0, 1) for row in square],
        ("downtime", True): [(0, 5, 6)],
        ("initial_states", True): [(1, 0, 0)],
        ("jobs", True): [(0, 0, 4, 9, 1, 0, 0), (1, 0, 3, 6, 1, 0, 1), (2, 1, 2, 7, 1, 0, 1)],
        ("jobs", False): [(0, 0, 2, 2, 1, 0, 0), (1, 0, 2, 3, 1, 0, 0)],
    }
    assert rows(run.workspace, "SELECT machines FROM instances ORDER BY name") == [(2,), (1,)]


def test_the_format_rises_with_the_first_shop_and_not_before(run):
    marker = run.workspace.root / "workspace.json"
    label(run, taken_in(run, [PLAIN]), Labelling())
    with pytest.raises(InputError, match=r"^1: .*required"):
        taken_in(run, [SHOP, PLAIN.replace(required=[1, 1])])
    assert json.loads(marker.read_text()) == {"format": 1}
    taken_in(run, [SHOP])
    taken_in(run, [PLAIN.replace(weight=[1, 2])])
    assert json.loads(marker.read_text()) == {"format": 2}


def test_what_cannot_take_a_set_is_refused_by_name_before_any_work(run):
    labelling = validated(run, FACTORY)
    parts = run.workspace.names()
    with pytest.raises(InputError, match=r"the labeller ilp cannot take .*set-up times"):
        label(run, generate(run, FACTORY), Labelling("ilp"))
    with pytest.raises(InputError, match=r"entrant guided cannot take .*from auto, greedy, cp"):
        evaluate(run, [labelling], [Entrant("auto"), Entrant("guided")], ALL)
    with pytest.raises(InputError, match=r"training cannot take .*several machines"):
        resample(run, [labelling], Resampling(9))
    assert run.workspace.names() == parts
    assert not list(run.workspace.root.glob("staging/*/scratch/*"))


def test_a_plan_or_a_night_is_refused_by_its_family():
    changes = {"generation": {"family": "parallel"}}
    plan = plan_for("smoke", 0, changes)
    assert plan.stages(["label", "generate"]) == ["generate", "label"]
    with pytest.raises(InputError, match="entrant transformer cannot take several machines"):
        plan.stages()
    with pytest.raises(InputError, match="training cannot take several machines"):
        plan.stages(["train"])
    with pytest.raises(InputError, match="training cannot take several machines"):
        night_for("smoke", 0, changes)


@pytest.mark.parametrize(
    ("which", "change", "check"),
    [
        (LABELS, {"machine": [0, 0, 0]}, "the schedule is valid"),
        (LABELS, {"window_id": [0, 1, 9]}, "the schedule is valid"),
        (INSTANCES, {"setups": [[[0, 2], [4, 0]]]}, "the id is the hash"),
        (INSTANCES, {"features": None}, "the id is the hash"),
        (INSTANCES, {"machines": 1}, "its machines, windows and set-ups are valid"),
    ],
)
def test_a_corrupt_shop_is_named(run, which, change, check):
    labelling = label(run, taken_in(run, [SHOP]), Labelling())
    corrupt(paired_files(run.workspace, labelling)[0][which], lambda row: change)
    (named,) = (ids for name, ids in failures(run, labelling).items() if name.startswith(check))
    assert named == [id_of(SHOP)]


def test_the_instance_page_has_a_lane_a_machine(run):
    evaluate(run, [label(run, taken_in(run, [SHOP]), Labelling())], [Entrant("greedy")], ALL)
    *_, found, best = instance_page(Visit(run.workspace, parameters={"instance_id": [id_of(SHOP)]}))
    for chart, role in ((found, "evaluation"), (best, "label")):
        bars = {trace.name: [*zip(trace.y, trace.base, strict=True)] for trace in chart.figure.data}
        stored = "SELECT 'machine ' || machine, start FROM schedules WHERE role = ? ORDER BY ALL"
        assert sorted(bars["on time"] + bars.get("late", [])) == rows(run.workspace, stored, role)
        assert bars["downtime"] == [("machine 0", 5)]
        assert "machine 1" in dict(bars["set-up"])
