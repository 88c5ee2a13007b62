"""Stage 2: solve every instance, and have another solver check a few of each size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from tardy_core.arrays import Flags
from tardy_core.methods import METHODS
from tardy_core.model.batch import features_of
from tardy_core.model.features import Feature
from tardy_core.model.instance import Instance
from tardy_core.model.result import Results
from tardy_core.pipeline.columns import (
    INSTANCE_COLUMNS,
    features_in,
    instances_of,
    plain,
    rank_by_size,
    schedule_columns,
    with_constants,
)
from tardy_core.pipeline.datasets import read_instances, require
from tardy_core.pipeline.gurobi_labels import by_gurobi
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.settings import MAX_SIZE, Labelling
from tardy_core.pipeline.shards import Shard, cut_rows, joined, load, run_shards
from tardy_core.solving import solve, solve_many
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.data import INSTANCES, LABELS


def labelling_name(dataset: str, settings: Labelling) -> str:
    """The name under which `label` publishes; `dataset_of` reads the data set back from it."""
    return f"label-{key(settings)[:8]}.{dataset}"


def label(run: Run, dataset: str, settings: Labelling) -> str:
    """Store a file of labels for each file of the data set, and return the labelling's name.

    Args:
        run: The run to work in, from `start_run`.
        dataset: A name that `generate` or `ingest` returned.
        settings: The solver, its time limit and the cross-checks.

    Raises:
        InputError: The workspace has no such data set, or the labeller cannot take its features.
    """
    require(run.workspace, dataset)
    name = labelling_name(dataset, settings)
    with staging(run.workspace, name) as part:
        if part:
            files = run.workspace.files(INSTANCES, [dataset])
            used = (features_in(read_instances(file, ["features"])) for file in files)
            settings.refuse_unsupported(set().union(*used))
            checked = list(_to_cross_check(files, settings))
            counts: list[int] = []
            shards = _shards(files, checked, settings, counts)
            total = sum(len(flags) + int(flags.sum()) for flags in checked)
            saved = iter(run_shards(run, part, shards, total))
            names: dict[str, object] = {"labelling": name, "dataset": dataset, "run_id": run.run_id}
            for count in counts:
                pieces = [with_constants(load(next(saved)), names) for _ in range(count)]
                part.write(LABELS, joined(pieces) if pieces else [])
    return name


def _to_cross_check(files: list[Path], settings: Labelling) -> Iterator[Flags]:
    """In each file, which instances are among the first of their size."""
    seen: Counter[int] = Counter()
    for file in files:
        sizes = np.asarray(read_instances(file, ["size"])["size"])
        small = sizes <= (settings.cross_check_max_size or MAX_SIZE)
        yield small & (rank_by_size(sizes, seen) < settings.cross_checks)


def _shards(
    files: list[Path], checked: list[Flags], settings: Labelling, counts: list[int]
) -> Iterator[Shard]:
    """Each file's labels and then its cross-checks; `counts` gets how many shards that took."""
    second = replace(settings, time_limit=settings.cross_check_time_limit, gurobi=None)
    seen: Counter[int] = Counter()
    for file, flags in zip(files, checked, strict=True):
        rows = read_instances(file, ["instance_id", "size", *INSTANCE_COLUMNS])
        rows = rows.append_column("offered", pa.array(_offered(rows, settings, seen)))
        tasks = [("label", settings.labeller, settings, rows)] + [
            ("cross-check", labeller, second, chosen)
            for labeller, chosen in _second_opinions(rows.filter(flags), settings).items()
        ]
        shards = [
            Shard(
                len(piece) * (role == "label" or labeller != settings.labeller),
                partial(_labels, piece, labeller, how, role),
            )
            for role, labeller, how, chosen in tasks
            for piece in cut_rows(chosen, labeller, np.asarray(chosen["offered"]))
        ]
        counts.append(len(shards))
        yield from shards


def _offered(rows: pa.Table, settings: Labelling, seen: Counter[int]) -> Flags:
    """Which go to Gurobi first: the first so many of each size."""
    sizes, most = np.asarray(rows["size"]), settings.gurobi_per_size
    if not settings.gurobi:
        return np.zeros(len(rows), np.bool_)
    early = rank_by_size(sizes, seen) < (np.inf if most is None else most)
    return early & (sizes <= (settings.gurobi_max_size or MAX_SIZE))


def _second_opinions(rows: pa.Table, settings: Labelling) -> dict[str, pa.Table]:
    """Who cross-checks which of these instances."""
    if settings.labeller != "auto":
        return {"auto": rows}
    suits_ilp = plain(rows).copy()
    for index in np.flatnonzero(~suits_ilp):
        suits_ilp[index] = features_in(rows.slice(index, 1)) <= {*METHODS["ilp"].supports}
    offered = rows.filter(rows["offered"])  # Either solver may have made these labels.
    return {"auto": offered, "ilp": rows.filter(suits_ilp), "cp": rows.filter(~suits_ilp)}


def _labels(rows: pa.Table, labeller: str, settings: Labelling, role: str) -> pa.Table:
    """Gurobi's where it was asked for and gave one, and else the labeller's, with a note."""
    instances, offered = instances_of(rows), np.asarray(rows["offered"])
    if not settings.gurobi:
        return _rows_of(rows, instances, _solved(instances, labeller, settings), labeller, role)
    found = by_gurobi(instances, offered, settings)
    notes = pa.array([each if isinstance(each, str) else None for each in found], pa.string())
    taken = np.asarray(notes.is_null())
    own, others = rows.filter(taken), rows.filter(~taken)
    results = Results.of([each for each in found if not isinstance(each, str)])
    pieces = [_rows_of(own, instances_of(own), results, settings.gurobi, role)] if len(own) else []
    if len(others):
        pieces.append(_labels(others, labeller, replace(settings, gurobi=None), role))
    order = np.argsort(np.argsort(~taken, kind="stable"))
    return joined(pieces).take(order).append_column("note", notes)


def _rows_of(
    rows: pa.Table, instances: Sequence[Instance], results: Results, labeller: str, role: str
) -> pa.Table:
    columns = {"instance_id": rows["instance_id"], "size": rows["size"], "proven": results.proven}
    columns["solver"] = pa.array(results.backend, pa.string())
    columns |= schedule_columns(instances, results)
    return with_constants(pa.table(columns), {"role": role, "labeller": labeller})


def _solved(instances: Sequence[Instance], labeller: str, settings: Labelling) -> Results:
    limit, seed, backend = settings.time_limit, settings.seed, settings.backend
    if labeller == "auto" and Feature.REQUIRED in features_of(instances):
        # `ingest` saw that greedy finds a schedule, so no time limit can leave one undecided.
        starts = ((each, solve(each, "greedy")) for each in instances)
        return Results.of([solve(each, "auto", limit, seed, initial=at) for each, at in starts])
    if labeller != "ilp-waiting":
        backend = backend if labeller == "ilp" else None
        return solve_many(instances, labeller, limit, seed, backend=backend)
    from tardy_core.backends.waiting import least_waiting  # Only this labeller needs SciPy.

    return Results.of([least_waiting(each, limit, seed, backend=backend) for each in instances])
