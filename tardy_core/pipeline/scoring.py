"""Runs an entrant on a shard, scores its checked schedules against the labels, and sums up."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import ScheduleError
from tardy_core.methods import METHODS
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
    instances = instances_of(rows)
    method, backend = entrant.method, entrant.backend
    with model.on_disk() if model else nullcontext() as folder:
        _warm_up(method, backend, folder if METHODS[method].learned else None)
        limit = entrant.time_limit
        results = solve_many(instances, method, limit, seed, backend=backend, model=folder)
    _check(rows, instances, results, method)
    best, proven = np.asarray(rows["objective"]), np.asarray(rows["proven"])
    columns = {name: rows[name] for name in ("instance_id", "size", "family", "source", "split")}
    columns["backend"] = pa.array(results.backend, pa.string())
    columns |= schedule_columns(instances, results)
    entry = {"name": entrant.name or method, "method": method, "model_id": entrant.model}
    table = pa.table(columns | gaps(results.objective, best, proven))
    table = with_constants(table, {**entry, "time_limit": entrant.time_limit})
    return table.cast(pa.schema(map(EVALUATIONS.schema.field, table.column_names)))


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
