"""Converts instances and results to Arrow columns and back; plain ones with no loop over them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tardy_core.arrays import Flags, Ints, offsets_of
from tardy_core.model.batch import Batch
from tardy_core.model.features import COLUMNS, Feature, named, refuse_unsupported
from tardy_core.model.instance import Instance
from tardy_core.model.result import Results
from tardy_core.warehouse.tables.data import INSTANCES, STORED_FEATURES

INSTANCE_COLUMNS = [*COLUMNS, "features", *(field.name for field in STORED_FEATURES.values())]
"""The columns of `instances` that hold an `Instance`."""


def lists(offsets: Ints, values: NDArray[Any]) -> pa.ListArray:
    """A column of lists: row i holds `values[offsets[i]:offsets[i + 1]]`."""
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)


def flat(column: pa.ChunkedArray) -> NDArray[Any]:
    """A column of lists, laid end to end."""
    return np.asarray(pc.list_flatten(column))


def plain(rows: pa.Table) -> Flags:
    """Which of these stored instances use no feature."""
    return np.asarray(rows["features"].is_null())


def features_in(rows: pa.Table) -> set[Feature]:
    """The features that any of these stored instances uses."""
    return {*named(pc.list_flatten(rows["features"]).unique().tolist())}


def instance_columns(instances: Sequence[Instance]) -> dict[str, Any]:
    """`size` and `INSTANCE_COLUMNS`, a row an instance; for a batch, none of the features'."""
    if isinstance(instances, Batch):
        jobs = {name: lists(instances.offsets, getattr(instances, name)) for name in COLUMNS}
        return {"size": instances.sizes, **jobs}
    schema = pa.schema(map(INSTANCES.schema.field, ["size", *INSTANCE_COLUMNS]))
    rows = pa.Table.from_pylist(list(map(row_of, instances)), schema)
    return dict(zip(schema.names, rows.columns, strict=True))


def row_of(instance: Instance) -> dict[str, Any]:
    """The instance's `size`, and those of the `INSTANCE_COLUMNS` that are not NULL."""
    row = {"size": len(instance)} | {name: getattr(instance, name) for name in COLUMNS}
    if features := instance.features:
        row["features"] = [feature.name.lower() for feature in features]
        for feature, field in STORED_FEATURES.items():
            row[field.name] = np.asarray(getattr(instance, feature.name.lower())).tolist()
        if instance.setups.ndim == 2 and instance.setups.size:
            row["setups"] = [row["setups"]]
    return row


def instance_of(row: Mapping[str, Any]) -> Instance:
    """The instance in a row that has the `INSTANCE_COLUMNS`."""
    fields = {name: row[name] for name in COLUMNS}
    if row["features"] is not None:
        stored = {each.name.lower(): row[field.name] for each, field in STORED_FEATURES.items()}
        fields |= {name: value for name, value in stored.items() if value is not None}
        if len(fields.get("setups", ())) == 1:
            (fields["setups"],) = fields["setups"]
    return Instance(**fields)


def instances_of(rows: pa.Table) -> Sequence[Instance]:
    """The instances in rows that have the `INSTANCE_COLUMNS`: a batch, if they are all plain."""
    if plain(rows).all():
        return batch_of(rows)
    return list(map(instance_of, rows.select(INSTANCE_COLUMNS).to_pylist()))


def batch_of(rows: pa.Table) -> Batch:
    """Stored instances as a batch; a feature that it would lose is refused by name."""
    refuse_unsupported(features_in(rows), Batch.supports, "a batch")
    sizes = np.asarray(pc.list_value_length(rows["duration"]))
    return Batch(offsets_of(sizes), *(flat(rows[name]) for name in COLUMNS))


def schedule_columns(instances: Sequence[Instance], results: Results) -> dict[str, Any]:
    """The columns that `labels` and `evaluations` share, with a row for each result."""
    jobs = {"start": results.start, "tardy": results.tardy}
    if not isinstance(instances, Batch):
        jobs |= {"machine": results.machine, "window_id": results.window}
    return {
        "objective": results.objective,
        "lower_bound": results.lower_bound,
        "seconds": results.seconds,
        "timed_out": results.timed_out,
        **{name: lists(results.offsets, values) for name, values in jobs.items()},
    }


def results_of(instances: Sequence[Instance], rows: pa.Table) -> Results:
    """The schedules in rows of `labels`, one for each instance, as the checker takes them."""
    sizes = np.asarray(rows["size"])
    results = Results.empty(offsets_of(sizes))
    results.objective[:], results.lower_bound[:] = rows["objective"], rows["lower_bound"]
    results.start[:], results.tardy[:] = flat(rows["start"]), flat(rows["tardy"])
    results.window[:] = np.arange(sizes.sum()) - np.repeat(results.offsets[:-1], sizes)
    for name, values in (("machine", results.machine), ("window_id", results.window)):
        values[np.repeat(np.asarray(rows[name].is_valid()), sizes)] = flat(rows[name])
    if isinstance(instances, Batch):
        results.end[:] = results.start + instances.duration
    else:
        for instance, result in zip(instances, results, strict=True):
            ran = instance.windows.duration.take(result.window, mode="clip")
            result.end[:] = result.start + ran
    return results


def with_constants(rows: pa.Table, constants: dict[str, object]) -> pa.Table:
    """The rows with further columns, each the same all the way down."""
    for name, value in constants.items():
        rows = rows.append_column(name, pa.repeat(value, len(rows)))
    return rows


def rank_by_size(sizes: Ints, seen: Counter[int]) -> Ints:
    """How many instances of its size came before each, those in `seen` too; they join `seen`."""
    rank = np.empty(len(sizes), np.int64)
    for size in np.unique(sizes).tolist():
        where = np.flatnonzero(sizes == size)
        rank[where] = seen[size] + np.arange(len(where))
        seen[size] += len(where)
    return rank
