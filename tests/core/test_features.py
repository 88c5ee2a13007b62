"""No field of an instance is ignored in silence: it is honoured, or refused by name."""

import copy
import pickle
from dataclasses import FrozenInstanceError, fields, replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings

from tardy_core import (
    Batch,
    ClashError,
    InputError,
    Instance,
    ScheduleError,
    check,
    solve,
    solve_many,
)
from tardy_core.backends.waiting import least_waiting
from tardy_core.methods import METHODS
from tardy_core.model.checker import Fault
from tardy_core.model.features import COLUMNS, Feature
from tardy_core.pipeline.columns import batch_of, instances_of
from tardy_core.pipeline.datasets import read_instances
from tardy_core.pipeline.generate import ingest
from tardy_core.pipeline.identity import hashes_of
from tardy_core.pipeline.runs import Run
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.data import INSTANCES, STORED_FEATURES
from tests.brute import instances, optimum

PLAIN = Instance([0, 0, 0], [2, 2, 2], [2, 4, 4], [4, 1, 2])
"""The lightest job, 1, is tardy."""

EXAMPLES = {
    Feature.REQUIRED: PLAIN.replace(required=[False, True, False]),
    Feature.ALTERNATIVES: PLAIN.replace(alternatives=[(1, 8, 2, 10)]),
    Feature.DOWNTIME: PLAIN.replace(downtime=[(0, 2, 3)]),
    Feature.MACHINES: PLAIN.replace(machines=2),
    Feature.MACHINE: PLAIN.replace(machines=2, machine=[1, 1, 0], downtime=[(1, 0, 1)]),
    Feature.FAMILY: PLAIN.replace(family=[0, 0, 1], setups=[[0, 1], [1, 0]]),
    Feature.SETUPS: PLAIN.replace(family=[0, 0, 0], setups=[[1]]),
    Feature.INITIAL_STATE: PLAIN.replace(initial_state=[(0, -1, 1)]),
    Feature.AFTER: PLAIN.replace(after=[(2, 1)]),
    Feature.PAUSES: PLAIN.replace(
        machines=2, machine=[0, 0, 1], after=[(2, 0)], pauses=[(0, 1, 1)]
    ),
}
"""In each, the feature changes the optimum."""


def test_every_field_is_a_column_or_a_feature_with_an_example():
    named = [*COLUMNS, *(feature.name.lower() for feature in EXAMPLES)]
    assert sorted(field.name for field in fields(Instance)) == sorted(named)
    assert PLAIN.features == []
    for feature in Feature:
        assert feature in EXAMPLES[feature].features
        assert optimum(EXAMPLES[feature]) != optimum(PLAIN)


@pytest.mark.parametrize("feature", Feature)
@pytest.mark.parametrize("method", METHODS)
def test_each_method_honours_a_feature_or_refuses_it_by_name(method, feature):
    instance = EXAMPLES[feature]
    if feature not in METHODS[method].supports:
        with pytest.raises(InputError, match=f"{method} cannot take .*{feature.value}"):
            solve_many([PLAIN, instance], method)
        return
    result = solve_many([PLAIN, instance], method, backend=METHODS[method].backends[-1])[1]
    check(instance, result)
    assert result.lower_bound <= optimum(instance) <= result.objective
    assert result.objective == optimum(instance) or METHODS[method].learned


@pytest.mark.parametrize("feature", Feature)
def test_batches_and_the_warehouse_keep_a_feature_or_refuse_it(feature, tmp_path, monkeypatch):
    run, instance = Run(Workspace.open(tmp_path, create=True), "run"), EXAMPLES[feature]
    about = ["a"], ["test"], [datetime.now(UTC)]
    with pytest.raises(InputError, match=f"a batch cannot take .*{feature.value}"):
        Batch.of([instance])
    if feature in STORED_FEATURES:
        (file,) = run.workspace.files(INSTANCES, [ingest(run, [instance], *about)])
        assert instances_of(read_instances(file)) == [instance]
        with pytest.raises(InputError, match=f"a batch cannot take .*{feature.value}"):
            batch_of(read_instances(file))
        assert len({*hashes_of([PLAIN, *EXAMPLES.values()])}) == 1 + len(EXAMPLES)
        monkeypatch.delitem(STORED_FEATURES, feature)
    with pytest.raises(InputError, match=f"the warehouse cannot take .*{feature.value}"):
        ingest(run, [instance], *about)


def test_the_second_ilp_refuses_downtime():
    with pytest.raises(InputError, match="least_waiting cannot take downtime"):
        least_waiting(EXAMPLES[Feature.DOWNTIME])


@pytest.mark.parametrize("instance", EXAMPLES.values(), ids=[each.name for each in EXAMPLES])
def test_an_instance_and_its_copies_cannot_be_changed(instance):
    for each in instance.replace(), copy.deepcopy(instance), pickle.loads(pickle.dumps(instance)):
        each.windows.due[:] = 0
        assert each == instance != PLAIN
        with pytest.raises(FrozenInstanceError):
            each.weight = [1, 1, 1]
        with pytest.raises(ValueError, match="read-only"):
            each.due[0] = 9


@settings(max_examples=400)
@given(instances(required=True, alternatives=True, downtime=True))
def test_downtime_is_solved_exactly(instance):
    if (best := optimum(instance)) is None:
        with pytest.raises(ClashError) as raised:
            solve(instance)
        required = np.isin(np.arange(len(instance)), raised.value.jobs)
        downtime = instance.downtime[list(raised.value.downtime)]
        assert optimum(instance.replace(required=required, downtime=downtime)) is None
        return
    result = solve(instance)
    check(instance, result)
    assert result.lower_bound == result.objective == best
    assert solve(instance, initial=result).objective == best


def test_the_checker_finds_a_job_in_downtime():
    instance = Instance([0], [2], [9], downtime=[(0, 1, 4), (0, 2, 3), (0, 5, 5)])
    result = solve(instance)
    assert result.start.tolist() == [4]
    with pytest.raises(ScheduleError, match=Fault.IN_DOWNTIME):
        check(instance, replace(result, start=np.array([3])))


@pytest.mark.parametrize("row", [(0, 5, 4), (7, 0, 1), (0, 1), (0, 0, 2**62)])
def test_bad_downtime_is_refused(row):
    with pytest.raises(InputError, match=r"downtime|2\^60"):
        PLAIN.replace(downtime=[row])
