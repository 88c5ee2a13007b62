from dataclasses import replace

import numpy as np
import pytest

from tardy_core import Batch, InputError, Instance, ScheduleError, check, solve
from tardy_core.generators import FAMILIES


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        (([0], [-3], [5]), r"duration\[0\] is -3"),
        (([0, 0.5], [1, 1], [5, 5]), r"release\[1\] is 0.5"),
        (([0], [1], [float("nan")]), "due.*nan"),
        (([0], [1], [float("inf")]), "due.*inf"),
        (([0], ["1"], [5]), "duration.*'1'"),
        (([0], [1], [2**63]), "64-bit"),
        (([0, 0], [1], [5]), "release.*1 values"),
        (([0], [1], [5], [-1]), r"weight\[0\] is -1"),
        (([0], [1], [5], [2**53]), "2\\^53"),
        (([0, 0], [2**62, 2**62], [5, 5]), "2\\^60"),
        (([2**63 - 5], [9], [2**63 - 1]), "2\\^63"),
        (([0], [1], [5], None, [2]), "required"),
        (([0], [1], [5], None, None, [(1, 0, 1, 5)]), "alternatives"),
        ((np.array(["2027-01-01"], "datetime64[ns]"), [1], [5]), "dates"),
    ],
)
def test_bad_instances_are_refused_by_name(columns, named):
    with pytest.raises(InputError, match=named):
        Instance(*columns)


def test_large_integers_beside_whole_floats_stay_exact():
    assert Instance([2**59 + 1, 2.0], [1, 1], [0, 0]).release.tolist() == [2**59 + 1, 2]


def test_an_instance_keeps_its_own_copy():
    due = np.array([5])
    instance = Instance([0], [1], due)
    due[0] = 0
    assert instance.due[0] == 5


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"start": np.array([0, 1, 4])}, "overlap"),
        ({"start": np.array([-1, 2, 4])}, "release"),
        ({"start": np.array([0, 2])}, "3 jobs"),
        (
            {"start": np.array([9, 2, 4]), "tardy": np.array([1, 0, 1]) > 0, "objective": 2},
            "required",
        ),
        ({"tardy": np.zeros(3, bool)}, "flag"),
        ({"objective": 0, "lower_bound": 0}, "objective"),
        ({"lower_bound": 2}, "bound"),
        ({"window": np.array([1, 0, 2])}, "window"),
    ],
)
def test_the_checker_finds_each_fault(change, named):
    instance = Instance([0, 2, 0], [2, 2, 3], [2, 4, 4], required=[True, False, False])
    result = solve(instance)
    check(instance, result)
    with pytest.raises(ScheduleError, match=named):
        check(instance, replace(result, **change))


def test_a_batch_gives_back_its_instances():
    parts = [Instance([1], [2], [3], [4]), Instance([], [], []), Instance([5, 6], [7, 8], [9, 9])]
    batch = Batch.of(parts)
    assert list(batch) == parts
    assert list(batch.take([2, 0])) == [parts[2], parts[0]]
    assert list(batch[1:]) == parts[1:]


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_families_repeat_from_a_seed_and_fill_their_cells_equally(family):
    count = 2 * len(family.cells)
    drawn, again, other = (family.generate(12, count, seed) for seed in (1, 1, 2))
    assert list(drawn.batch) == list(again.batch) != list(other.batch)
    assert sorted(zip(drawn.alpha, drawn.beta, strict=True)) == sorted(2 * family.cells)
    for _, release, duration, due in (each.windows for each in drawn.batch):
        assert (release + duration <= due).all()
    assert {feature for each in drawn.batch for feature in each.features} == {*family.features}
    assert [len(each) for size in (0, 1) for each in family.generate(size, 1).batch] == [0, 1]


def test_the_thesis_family_fills_its_stated_ranges():
    batch, alpha, beta = FAMILIES["thesis"].generate(50, 900)
    release, duration, due = (
        c.reshape(900, 50) for c in (batch.release, batch.duration, batch.due)
    )
    assert set(duration.ravel()) == set(range(1, 11))
    for values, share in ((release, alpha), (due - release - duration, beta)):
        scaled = values / (share * duration.sum(axis=1))[:, None]
        assert (scaled.min(), scaled.max()) == (0, 1)
        assert scaled.mean() == pytest.approx(0.5, abs=0.02)
