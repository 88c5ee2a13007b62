"""Runs an entrant on a shard, scores its checked schedules against the labels, and sums up."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import cache, partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Flags, Ints
from tardy_core.backends.choice import RefusedError
from tardy_core.errors import ScheduleError
from tardy_core.methods import method_named
from tardy_core.model.batch import Batch
from tardy_core.model.checker import faults_of
from tardy_core.model.instance import Instance
from tardy_core.model.result import Results
from tardy_core.pipeline.columns import instances_of, schedule_columns, with_constants
from tardy_core.pipeline.models import ModelFiles
from tardy_core.pipeline.runs import now
from tardy_core.pipeline.settings import Entrant
from tardy_core.solving import solve_many
from tardy_core.warehouse import Part
from tardy_core.warehouse.definitions import OFFLINE, pattern_for
from tardy_core.warehouse.tables.evaluations import CURVE, EVALUATIONS

_SUMMARY = f"""
SELECT
    {", ".join(field.name for field in CURVE)},
    count(*) AS instances,
    count(optimum) AS proven,
    avg(gap) AS mean_gap,
    median(gap) AS median_gap,
    mad(gap) AS mad_gap,
    stddev_samp(gap) AS stddev_gap,
    avg(relative_gap) AS mean_relative_gap,
    avg(excess) AS mean_excess,
    avg(optimal::INTEGER) AS share_optimal,
    avg(seconds) AS mean_seconds,
    median(seconds) AS median_seconds,
    max(seconds) AS max_seconds,
    count(*) FILTER (timed_out) AS time_outs
FROM read_parquet(?, hive_partitioning = false, union_by_name = true)
GROUP BY ALL
ORDER BY ALL
"""


def scored(rows: pa.Table, entrant: Entrant, model: ModelFiles | None, seed: int) -> pa.Table:
    """Rows of `evaluations` for these labelled instances."""
    method = entrant.method
    with model.on_disk() if model else nullcontext() as folder:
        rows, results = _solved(rows, entrant, folder, seed)
    if not len(rows):
        return rows
    _check(rows, instances := instances_of(rows), results, method)
    known = np.asarray(pc.equal(rows["known_best"], rows["known_bound"]).fill_null(False))
    best = np.where(known, rows["known_best"].fill_null(0), rows["objective"])
    proven = known | np.asarray(rows["proven"])
    columns = {name: rows[name] for name in ("instance_id", "size", "family", "source", "split")}
    columns["backend"] = pa.array(results.backend, pa.string())
    columns |= schedule_columns(instances, results)
    entry = {"name": entrant.name or method, "method": method, "model_id": entrant.model}
    table = pa.table(columns | gaps(results.objective, best, proven))
    table = with_constants(table, {**entry, "time_limit": entrant.time_limit})
    return table.cast(pa.schema(map(EVALUATIONS.schema.field, table.column_names)))


def _solved(
    rows: pa.Table, entrant: Entrant, model: Path | None, seed: int
) -> tuple[pa.Table, Results]:
    """The rows that the entrant took, and its results."""
    method, backend, instances = entrant.method, entrant.backend, instances_of(rows)
    solver = partial(solve_many, method=method, time_limit=entrant.time_limit, seed=seed)
    warm_up = partial(_warm_up, method, backend, model if method_named(method).learned else None)
    if not (entrant.where_allowed and backend):
        warm_up()
        return rows, solver(instances, backend=backend, model=model)
    taken = {}
    for index, instance in enumerate(instances):
        with suppress(RefusedError):
            warm_up()
            (taken[index],) = solver([instance], backend=backend, model=model)
    return rows.take(pa.array(taken.keys(), pa.int64())), Results.of([*taken.values()])


def gaps(objective: Ints, best: Ints, proven: Flags) -> dict[str, pa.Array]:
    """How far each objective is from the optimum; NULL where `best` is not proven to be that."""
    excess = objective - best
    return {
        "optimum": pa.array(best, mask=~proven),
        "excess": pa.array(excess, mask=~proven),
        "gap": pa.array(excess / np.maximum(objective, 1), mask=~proven),
        "relative_gap": pa.array(excess / np.maximum(best, 1), mask=~proven | (best == 0)),
        "optimal": pa.array(excess == 0, mask=~proven),
    }


def summary(part: Part) -> pa.Table:
    """Rows of `scores` for the evaluations that the part has been given."""
    with duckdb.connect(config={**OFFLINE, "temp_directory": str(part.scratch)}) as connection:
        pattern = f"{pattern_for(part.folder)}/{EVALUATIONS.pattern}"
        rows = connection.sql(_SUMMARY, params=[pattern]).to_arrow_table()
    return with_constants(rows, {"evaluated_at": now()})


@cache
def _warm_up(method: str, backend: str | None, model: Path | None) -> None:
    """Imports, compiling and loading weights must not count in any instance's time."""
    crowded = Batch.of([Instance([0, 0, 1], [2, 2, 2], [3, 3, 4])])
    solve_many(crowded, method, backend=backend, model=model)


def _check(rows: pa.Table, instances: Sequence[Instance], results: Results, method: str) -> None:
    """Raise at the first schedule that the checker rejects, or that contradicts its label."""
    best, proven = np.asarray(rows["objective"]), np.asarray(rows["proven"])
    for fault, where in (
        *faults_of(instances, results).items(),
        ("it beats a label that was proven optimal", proven & (results.objective < best)),
        ("its bound exceeds a label", results.lower_bound > best),
    ):
        if where.any():
            instance = rows["instance_id"][int(where.argmax())]
            raise ScheduleError(f"{method}'s schedule for instance {instance}: {fault}")
