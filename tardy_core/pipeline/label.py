"""Stage 2: solve every instance, and have another solver check a few of each size."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from tardy_core.arrays import Flags
from tardy_core.model.batch import Batch
from tardy_core.model.features import COLUMNS
from tardy_core.model.result import Results
from tardy_core.pipeline.columns import batch_of, rank_by_size, schedule_columns, with_constants
from tardy_core.pipeline.datasets import read_instances, require
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.settings import MAX_SIZE, Labelling
from tardy_core.pipeline.shards import Shard, cut_rows, load, run_shards
from tardy_core.solving import solve_many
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
        InputError: The workspace has no such data set.
    """
    require(run.workspace, dataset)
    name = labelling_name(dataset, settings)
    with staging(run.workspace, name) as part:
        if part:
            files = run.workspace.files(INSTANCES, [dataset])
            checked = list(_to_cross_check(files, settings))
            counts: list[int] = []
            shards = _shards(files, checked, settings, counts)
            total = sum(len(flags) + int(flags.sum()) for flags in checked)
            saved = iter(run_shards(run, part, shards, total))
            names: dict[str, object] = {"labelling": name, "dataset": dataset, "run_id": run.run_id}
            for count in counts:
                pieces = [with_constants(load(next(saved)), names) for _ in range(count)]
                part.write(LABELS, pa.concat_tables(pieces) if pieces else [])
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
    second = Labelling(
        labeller="ilp" if settings.labeller == "auto" else "auto",
        backend=settings.backend,
        time_limit=settings.cross_check_time_limit,
        seed=settings.seed,
    )
    for file, flags in zip(files, checked, strict=True):
        rows = read_instances(file, ["instance_id", "size", *COLUMNS])
        shards = [
            Shard(len(piece), partial(_labels, piece, how, role))
            for role, how, chosen in (
                ("label", settings, rows),
                ("cross-check", second, rows.filter(flags)),
            )
            for piece in cut_rows(chosen, how.labeller)
        ]
        counts.append(len(shards))
        yield from shards


def _labels(rows: pa.Table, settings: Labelling, role: str) -> pa.Table:
    results = _solved(batch_of(rows), settings)
    columns = {"instance_id": rows["instance_id"], "size": rows["size"], "proven": results.proven}
    columns |= {"solver": pa.array(results.backend, pa.string()), **schedule_columns(results)}
    return with_constants(pa.table(columns), {"role": role, "labeller": settings.labeller})


def _solved(batch: Batch, settings: Labelling) -> Results:
    limit, seed, backend = settings.time_limit, settings.seed, settings.backend
    if settings.labeller == "auto":
        return solve_many(batch, "auto", limit, seed)
    if settings.labeller == "ilp":
        return solve_many(batch, "ilp", limit, seed, backend=backend)
    from tardy_core.backends.waiting import least_waiting  # Only this labeller needs SciPy.

    return Results.of([least_waiting(each, limit, seed, backend=backend) for each in batch])
