"""Computes what the suites check: a row of facts for each instance and for each label."""

from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Ints, offsets_of, sums
from tardy_core.errors import InputError
from tardy_core.model.checker import Fault, faults_of
from tardy_core.model.features import COLUMNS
from tardy_core.pipeline.columns import (
    INSTANCE_COLUMNS,
    flat,
    instance_of,
    instances_of,
    plain,
    results_of,
)
from tardy_core.pipeline.datasets import read_instances
from tardy_core.pipeline.identity import Hashes, as_ids, hashes_of, plain_hashes, splits_of
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.reading import Snapshot, query
from tardy_core.warehouse.tables.data import LABELS

_REPEATED = """
SET memory_limit = '400MB'; SET threads = 2;  -- Past this, DuckDB spills into the workspace.
SELECT instance_id, count(*) AS copies, count(DISTINCT split) AS splits
FROM instances
WHERE instance_id IN (SELECT instance_id FROM instances GROUP BY ALL HAVING count(*) > 1)
GROUP BY ALL
"""


def repeated(workspace: Workspace) -> pa.Table:
    """The instances that the whole workspace holds more than once; there should be none.

    Checksums wait unless a file cannot be read, so that the suites can name a changed row.
    """
    try:
        with Snapshot(workspace).connect(_REPEATED) as connection:
            return connection.sql(_REPEATED).to_arrow_table()
    except duckdb.Error:
        return query(workspace, _REPEATED)


def instance_facts(file: Path, repeats: pa.Table) -> pa.Table:
    """A row for each instance of the file; `repeats` is what `repeated` returned."""
    rows = read_instances(file)
    sizes = np.asarray(rows["size"])
    offsets = offsets_of(sizes)
    release, duration, due, weight = (flat(rows[name]) for name in COLUMNS)
    slack, work = due - release - duration, sums(duration, offsets)
    alpha, beta = (rows[name].to_numpy() for name in ("alpha", "beta"))
    hashes, well_formed = plain_hashes(offsets, release, duration, due, weight), plain(rows).copy()
    others = np.flatnonzero(~well_formed)
    for index, row in zip(others, rows.take(others).to_pylist(), strict=True):
        if (whole := _whole_hash(row)) is not None:
            (hashes[index],), well_formed[index] = whole, True
    repeat = pc.index_in(rows["instance_id"], repeats["instance_id"].combine_chunks())

    def least(values: Ints) -> Ints:
        found = np.zeros(len(sizes), np.int64)
        found[sizes > 0] = np.minimum.reduceat(values, offsets[:-1][sizes > 0])
        return found

    odd = (duration < 1) | (duration > 10) | (weight != 1)
    return pa.table(
        {
            "row": rows["instance_id"],
            "split": rows["split"],
            "least_release": least(release),
            "least_duration": least(duration),
            "least_weight": least(weight),
            "least_slack": least(slack),
            "well_formed": well_formed,
            "id_matches": pc.equal(rows["instance_id"], as_ids(hashes)),
            "split_follows": pc.equal(rows["split"], splits_of(hashes)),
            "copies": repeats["copies"].take(repeat).fill_null(1),
            "splits": repeats["splits"].take(repeat).fill_null(1),
            "thesis_durations": sums(odd.astype(np.int64), offsets) == 0,
            "thesis_releases": -least(-release) <= alpha * work,
            "thesis_slacks": -least(-slack) <= beta * work,
        }
    )


def _whole_hash(row: dict[str, Any]) -> Hashes | None:
    """None unless the row is a valid instance, with just the features that it lists."""
    try:
        instance = instance_of(row)
    except InputError:
        return None
    used = {feature.name.lower() for feature in instance.features}
    return hashes_of([instance]) if used == {*row["features"]} else None


def label_facts(paths: tuple[Path, Path]) -> pa.Table:
    """A row for each label and cross-check in a pair of `paired_files`.

    Two solvers agree if neither's bound exceeds the other's objective: so equal, if proven.
    """
    instances = read_instances(
        paths[0], ["instance_id", "known_best", "known_bound", *INSTANCE_COLUMNS]
    )
    labels = LABELS.filled(read_parquet(paths[1]))
    owner = np.asarray(
        pc.index_in(labels["instance_id"], instances["instance_id"].combine_chunks())
    )
    objective, bound = np.asarray(labels["objective"]), np.asarray(labels["lower_bound"])
    solved = instances_of(instances.take(owner))
    found = faults_of(solved, results_of(solved, labels))
    found.pop(Fault.BOUND, None)  # It has a check of its own.
    misstated = found.pop(Fault.TARDY_FLAG) | found.pop(Fault.OBJECTIVE)
    best_objective, best_bound = objective[: len(instances)].copy(), bound[: len(instances)].copy()
    np.minimum.at(best_objective, owner, objective)
    np.maximum.at(best_bound, owner, bound)
    known = instances.select(["known_best", "known_bound"]).take(owner)
    at_odds = pc.less(objective, known["known_bound"]), pc.greater(bound, known["known_best"])
    return pa.table(
        {
            "row": labels["instance_id"],
            "solver": labels["solver"],
            "seconds": labels["seconds"],
            "objective": objective,
            "lower_bound": bound,
            "valid": ~np.logical_or.reduce(list(found.values())),
            "of_stated_value": ~misstated,
            "proof_matches": np.asarray(labels["proven"]) == (objective == bound),
            "best_objective": best_objective[owner],
            "best_bound": best_bound[owner],
            "as_known": pc.invert(pc.or_kleene(*at_odds)).fill_null(True),
        }
    )
