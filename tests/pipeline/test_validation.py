import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tardy_core.pipeline.datasets import ValidationError
from tardy_core.pipeline.generate import generate
from tardy_core.pipeline.label import label
from tardy_core.pipeline.labelled import paired_files
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.train import train
from tests.pipeline.support import GENERATION, LABELLING, RESAMPLING, TRAINING, rows, validated
from validation.validate import validate

INSTANCES, LABELS = 0, 1


@pytest.fixture
def labelling(run):
    return label(run, generate(run, GENERATION), LABELLING)


def corrupt(file, change):
    """Change the file's first row, and return its id."""
    table = pq.read_table(file)
    first, *others = table.to_pylist()
    pq.write_table(pa.Table.from_pylist([first | change(first), *others], table.schema), file)
    return first["instance_id"]


def failures(run, labelling, at_fault=None):
    with pytest.raises(ValidationError) as raised:
        validate(run, labelling)
    found = dict(
        rows(run.workspace, "SELECT name, failing_rows FROM quality_checks WHERE NOT passed")
    )
    assert all(failing[0] in str(raised.value) for failing in found.values())
    if at_fault:
        assert re.findall(r"delete \S+/(\S+)", str(raised.value)) == [at_fault]
    return found


def all_late(row):
    """A valid schedule of its stated value, falsely said to be optimal."""
    size = row["size"]
    starts = [1_000 + 10 * job for job in range(size)]
    return {"start": starts, "tardy": [True] * size, "objective": size, "lower_bound": size}


def test_sound_data_passes_every_suite(run, labelling):
    validate(run, labelling)
    suites = (
        "SELECT suite, bool_and(passed), min(checked) FROM quality_checks GROUP BY 1 ORDER BY 1"
    )
    assert rows(run.workspace, suites) == [
        ("counts", True, 18),
        ("files", True, 2),
        ("instances", True, 153),
        ("labels", True, 155),
    ]


@pytest.mark.parametrize(
    ("which", "change", "check"),
    [
        (LABELS, lambda row: {"objective": row["objective"] + 1}, "the schedule has the stated"),
        (LABELS, lambda row: {"start": [0] * 5}, "the schedule is valid"),
        (LABELS, lambda row: {"lower_bound": 99}, "the bound is at most"),
        (LABELS, lambda row: {"lower_bound": -1}, "a label is marked proven only"),
        (LABELS, lambda row: {"solver": "oracle"}, "the solver is a known one"),
        (LABELS, all_late, "the solvers agree"),
        (INSTANCES, lambda row: {"duration": [-1] * 5}, "no duration is negative"),
        (INSTANCES, lambda row: {"duration": [11] * 5}, "durations run from 1 to 10"),
        (INSTANCES, lambda row: {"due": [500] * 5}, "slacks are at most"),
        (INSTANCES, lambda row: {"due": row["due"][::-1]}, "the id is the hash"),
        (
            INSTANCES,
            lambda row: {"split": "test" if row["split"] != "test" else "train"},
            "the split follows",
        ),
    ],
)
def test_a_corrupt_row_is_named(run, labelling, which, change, check):
    instance_id = corrupt(file := paired_files(run.workspace, labelling)[0][which], change)
    found = failures(run, labelling, at_fault=file.parent.name)
    (named,) = (ids for name, ids in found.items() if name.startswith(check))
    assert set(named) == {instance_id}


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-20]), "each file can be read"),
        (lambda file: file.unlink(), "each file can be read"),
        (lambda file: pq.write_table(pq.read_table(file).drop_columns("proven"), file), "schema"),
        (lambda file: pq.write_table(pq.read_table(file).slice(1), file), "one label"),
        (lambda file: corrupt(file, lambda row: {"start": [0]}), "one value a job"),
        (lambda file: corrupt(file, lambda row: {"objective": None}), "missing"),
    ],
)
def test_a_damaged_file_is_named(run, labelling, damage, check):
    damage(paired_files(run.workspace, labelling)[0][LABELS])
    [(name, named)] = failures(run, labelling).items()
    assert check in name
    assert named == [f"{labelling}/labels.000000.parquet"]


def test_a_change_that_no_suite_sees_fails_by_its_checksum(run, labelling):
    corrupt(paired_files(run.workspace, labelling)[0][LABELS], lambda row: {"seconds": 7.0})
    assert failures(run, labelling, at_fault=labelling) == {
        "each file is as it was published": [f"{labelling}/labels.000000.parquet"]
    }


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"PAR1")])
def test_damaged_instances_are_blamed_and_the_remedy_works(run, labelling, damage):
    damage(file := paired_files(run.workspace, labelling)[0][INSTANCES])
    failures(run, labelling, at_fault=file.parent.name)
    shutil.rmtree(file.parent)
    assert run.workspace.has(resample(run, [validated(run)], RESAMPLING))


def test_a_wrong_count_names_its_cells(run, labelling):
    corrupt(paired_files(run.workspace, labelling)[0][INSTANCES], lambda row: {"beta": 0.5})
    assert failures(run, labelling) == {
        "each size and cell has its planned count": [
            "size 5, alpha 0.25, beta 0.1",
            "size 5, alpha 0.25, beta 0.5",
        ]
    }


def test_an_instance_in_two_parts_and_two_splits_is_found(run, labelling):
    file = paired_files(run.workspace, labelling)[0][INSTANCES]
    copy = shutil.copytree(file.parent, run.workspace.part("generate-copy")) / file.name
    moved = corrupt(copy, lambda row: {"split": "test" if row["split"] != "test" else "train"})
    found = failures(run, labelling)
    assert found["no instance is in two splits"] == [moved]
    assert len(found["no instance is stored twice"]) == 100


def test_nothing_is_trained_on_a_labelling_that_has_since_failed(run):
    labelling = validated(run)
    sample = resample(run, [labelling], RESAMPLING)
    corrupt(paired_files(run.workspace, labelling)[0][LABELS], all_late)
    with start_run(run.workspace, "later", {}) as later:
        failures(later, labelling)
        with pytest.raises(ValidationError, match="failed its latest validation"):
            train(later, sample, TRAINING)
