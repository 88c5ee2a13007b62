"""Instances, their labels, the checks on both, and the samples that networks learn from."""

import pyarrow as pa

from tardy_core.model.features import Feature
from tardy_core.warehouse.schema import FLAG, INTEGER, INTEGERS, MOMENT, REAL, TEXT, Table, column
from tardy_core.warehouse.tables.runs import RUN_ID

INSTANCE_ID = column(
    "instance_id", TEXT, "A hash of the instance that ignores the jobs' order and time's origin."
)
SIZE = column("size", INTEGER, "The number of jobs in an instance.")
FAMILY = column("family", TEXT, "The generator's family, an import's name, or the source.")
SOURCE = column("source", TEXT, "generated, test set, imported, or another such as inbox.")
SPLIT = column("split", TEXT, "train, validation or test, as it was when this row was written.")
DATASET = column("dataset", TEXT, "The part that holds the instances.")
LABELLING = column("labelling", TEXT, "The part that holds the labels.")
SAMPLE = column("sample", TEXT, "The part that lists the sample's instances.")

SCHEDULE = [
    column("objective", INTEGER, "The weight of the tardy jobs; their count, without weights."),
    column("lower_bound", INTEGER, "Proven by the same solve: no schedule has less tardy weight."),
    column("seconds", REAL, "Wall time spent on this instance."),
    column("timed_out", FLAG, "Whether the time limit cut the solve short."),
    column("start", INTEGERS, "A start for each job; job j of `jobs` is at start[j + 1]."),
    column("tardy", pa.list_(FLAG), "For each job, whether it ends after its due date."),
    column("machine", INTEGERS, "Each job's machine; NULL means 0 for all.", optional=True),
    column(
        "window_id", INTEGERS, "Each job's row of `windows`; NULL means its own.", optional=True
    ),
]

DATASETS = Table(
    "datasets",
    "One row for each set of instances that was generated or taken in.",
    [
        DATASET,
        RUN_ID,
        SOURCE,
        FAMILY,
        column("instances", INTEGER, "How many instances it added."),
        column("duplicates", INTEGER, "How many more it left out, as they were stored already."),
        column("settings", TEXT, "The counts, family and seed of a generated set, as JSON."),
        column("created_at", MOMENT, "When it was made."),
    ],
)

_ROWS = pa.list_(INTEGERS)

STORED_FEATURES = {
    feature: column(name, kind, comment, optional=True)
    for feature, name, kind, comment in (
        (Feature.REQUIRED, "required", pa.list_(FLAG), "Whether each job must be on time."),
        (Feature.ALTERNATIVES, "alternatives", _ROWS, "[job, release, duration, due, machine]."),
        (Feature.MACHINES, "machines", INTEGER, "The number of machines."),
        (Feature.MACHINE, "machine", INTEGERS, "The machine of each job's own window; -1 is any."),
        (Feature.FAMILY, "job_family", INTEGERS, "Each job's row and column in the set-ups."),
        (Feature.SETUPS, "setups", pa.list_(_ROWS), "One square table, or one for each machine."),
        (Feature.DOWNTIME, "downtime", _ROWS, "[machine, start, end]."),
        (Feature.INITIAL_STATE, "initial_state", _ROWS, "[machine, family, time]."),
        (Feature.AFTER, "predecessors", _ROWS, "[job, predecessor]."),
        (Feature.PAUSES, "pauses", _ROWS, "[machine, time, length]."),
    )
}
"""Those that an instance's id depends on, each with its column. It is NULL for a plain instance."""

INSTANCES = Table(
    "instances",
    "Every instance that was drawn or taken in, with its jobs as lists.",
    [
        INSTANCE_ID,
        SIZE,
        FAMILY,
        SOURCE,
        SPLIT,
        column("alpha", REAL, "How far the generator spread the releases.", optional=True),
        column("beta", REAL, "How wide the generator made the windows.", optional=True),
        column("name", TEXT, "The name of a user's instance, such as its file.", optional=True),
        column("arrived_at", MOMENT, "When a user's instance arrived.", optional=True),
        DATASET,
        RUN_ID,
        column("duplicate", FLAG, "Stored before; no stage and no other view reads this row."),
        column("release", INTEGERS, "The earliest start of each job."),
        column("duration", INTEGERS, "How long each job holds the machine."),
        column("due", INTEGERS, "The latest end at which each job is on time."),
        column("weight", INTEGERS, "What each job costs if it is tardy."),
        column("features", pa.list_(TEXT), "The further fields that it uses.", optional=True),
        *STORED_FEATURES.values(),
        column("known_best", INTEGER, "The least tardy weight that an import gave.", optional=True),
        column("known_bound", INTEGER, "The lower bound that it gave.", optional=True),
    ],
)

LABELS = Table(
    "labels",
    "Solved instances: in each labelling, one label an instance and cross-checks of a few.",
    [
        INSTANCE_ID,
        SIZE,
        column("role", TEXT, "label, or cross-check for another solver's answer to the same."),
        column("solver", TEXT, "tardy, gurobi, highs, cpoptimizer or cpsat."),
        column("labeller", TEXT, "auto (the solver), ilp, ilp-waiting (the second ILP) or cp."),
        column("proven", FLAG, "Whether the bound meets the objective; only then is it optimal."),
        *SCHEDULE,
        LABELLING,
        DATASET,
        RUN_ID,
        column("note", TEXT, "Why Gurobi, if it was asked for, did not make it.", optional=True),
    ],
)

DATA_DOCS = "data_docs.html"

QUALITY_CHECKS = Table(
    "quality_checks",
    "One row for each check, each time that a labelling was validated.",
    [
        RUN_ID,
        LABELLING,
        column("suite", TEXT, "What was checked: files, instances, counts or labels."),
        column("name", TEXT, "What must hold."),
        column("passed", FLAG, "Whether it held for every row."),
        column("checked", INTEGER, "How many rows were checked."),
        column("failed", INTEGER, "How many of them failed."),
        column("failing_rows", pa.list_(TEXT), "The first 100 that failed: ids, files or cells."),
        column("checked_at", MOMENT, "When the validation ended."),
        column("data_docs", TEXT, f"The part whose {DATA_DOCS} reports it.", optional=True),
    ],
)

SAMPLES = Table(
    "samples",
    "The instances that resampling kept, each plain and with a proven label.",
    [
        SAMPLE,
        INSTANCE_ID,
        SIZE,
        SOURCE,
        SPLIT,
        LABELLING,
        column("file", INTEGER, "The number of the labelling's file that holds the label."),
    ],
)

COUNTS_BY_SIZE = Table(
    "counts_by_size",
    "For each sample, size and source: the instances before and after resampling.",
    [
        SAMPLE,
        RUN_ID,
        SIZE,
        SOURCE,
        column("labelled", INTEGER, "Instances before resampling."),
        column("proven", INTEGER, "Those whose label is proven optimal."),
        column("kept", INTEGER, "Instances after resampling."),
        column("train", INTEGER, "Those kept in the training split."),
        column("validation", INTEGER, "Those kept in the validation split."),
        column("test", INTEGER, "Those kept in the test split."),
    ],
)
