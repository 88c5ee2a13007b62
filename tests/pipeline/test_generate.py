from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tardy_core import Batch, InputError, Instance
from tardy_core.pipeline.generate import generate, ingest
from tardy_core.pipeline.identity import as_hashes, as_ids, hashes_of
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.settings import Generation
from tardy_core.warehouse import Workspace
from tests.brute import instances
from tests.pipeline.support import rows, validated

MONDAY = datetime(2030, 1, 7, tzinfo=UTC)


def hashes(*each):
    assert hashes_of(each).tolist() == hashes_of(Batch.of(each)).tolist()
    return hashes_of(each).tolist()


def canonical(instance):
    origin = min(instance.release, default=0)
    columns = (instance.release - origin, instance.duration, instance.due - origin, instance.weight)
    return sorted(zip(*columns, strict=True))


@given(instances(), instances(), st.integers(-(10**12), 10**12), st.randoms())
def test_an_id_depends_on_the_jobs_but_not_on_their_order_or_origin(one, other, shift, random):
    order = random.sample(range(len(one)), len(one))
    moved = Instance(
        one.release[order] + shift, one.duration[order], one.due[order] + shift, one.weight[order]
    )
    first, second, third = hashes(one, other, moved)
    assert first == third
    assert (first == second) == (canonical(one) == canonical(other))


def test_ids_are_fixed_for_good():
    # Workspaces hold these ids, and the splits follow from them.
    assert hashes(Instance([0, 0, 4], [4, 3, 2], [5, 6, 7])) == [0x967AACD96E2445EA]


def test_ids_are_their_hashes_in_hexadecimal():
    numbers = np.array([0, 255, 2**64 - 1], np.uint64)
    ids = as_ids(numbers)
    assert ids.to_pylist() == [f"{number:016x}" for number in numbers.tolist()]
    assert as_hashes(pa.chunked_array([ids]).slice(1)).tolist() == numbers[1:].tolist()


def test_cells_are_equal_across_shards_and_splits_are_60_20_20(run, monkeypatch):
    monkeypatch.setattr("tardy_core.pipeline.generate.SHARD_JOBS", 10_000)
    generate(run, Generation({10: 9_000, 12: 18}))
    cells = "SELECT size, count(*) AS n FROM instances GROUP BY size, alpha, beta"
    assert rows(run.workspace, f"SELECT *, count(*) FROM ({cells}) GROUP BY ALL ORDER BY ALL") == [
        (10, 1_000, 9),
        (12, 2, 9),
    ]
    shares = dict(rows(run.workspace, "SELECT split, count(*) / 9018 FROM instances GROUP BY ALL"))
    assert shares == pytest.approx({"train": 0.6, "validation": 0.2, "test": 0.2}, abs=0.02)


def test_a_seed_decides_the_instances(tmp_path):
    def jobs(folder, seed):
        with start_run(Workspace.open(tmp_path / folder, create=True), "test", {}) as run:
            generate(run, Generation({6: 9}, seed=seed))
        return rows(run.workspace, "FROM jobs ORDER BY ALL")

    assert jobs("a", 1) == jobs("b", 1) != jobs("c", 2)


def test_instances_drawn_twice_are_stored_and_labelled_once(run):
    # There are only a few dozen instances of one job.
    for seed in (0, 1, 2):
        validated(run, Generation({1: 900}, seed=seed))
    [(stored, distinct)] = rows(
        run.workspace, "SELECT count(*), count(DISTINCT instance_id) FROM instances"
    )
    assert stored == distinct < 100
    assert rows(run.workspace, "SELECT count(*) FROM labels WHERE role = 'label'") == [(stored,)]
    totals = "SELECT sum(instances), sum(duplicates) FROM datasets"
    assert rows(run.workspace, totals) == [(stored, 2_700 - stored)]


def test_a_users_instance_keeps_the_split_that_it_first_had(run):
    old, new = Instance([0, 1], [2, 2], [2, 4]), Instance([0], [0], [-1], weight=[7])
    ingest(run, Batch.of([old]), ["monday.csv"], ["train"], [MONDAY])
    ingest(run, Batch.of([old, new]), ["again.csv", "new.csv"], ["test"] * 2, [MONDAY] * 2)
    assert rows(run.workspace, "SELECT name, split, source FROM instances ORDER BY name") == [
        ("monday.csv", "train", "inbox"),
        ("new.csv", "test", "inbox"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({},), "counts is empty"),
        (({0: 9},), "a size is 0"),
        (({5: 0},), "the count for size 5 is 0"),
        (({5: 9}, "tesis"), "no family 'tesis'"),
        (({5: 9}, "thesis", -1), "the seed is -1"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Generation(*arguments)
