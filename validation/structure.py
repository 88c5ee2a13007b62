"""Computes facts about whole files: whether they are fit to be read, and what they count."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.model.features import COLUMNS
from tardy_core.pipeline.families import FAMILIES
from tardy_core.warehouse import Table
from tardy_core.warehouse.damage import DamagedError
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.tables.data import INSTANCES, LABELS


def file_facts(paths: tuple[Path, Path]) -> pa.Table:
    """A row for a file of instances, and one for its labels. Each fault is blamed once."""
    instances, first = _read(paths[0], INSTANCES)
    labels, second = _read(paths[1], LABELS)
    if instances is not None:
        first["aligned"] = _one_value_a_job(instances, COLUMNS)
    if instances is not None and labels is not None:
        schedule = ("start", "tardy", "machine", "window_id")
        second["aligned"] = _one_value_a_job(labels, schedule) and _paired(
            instances.filter(pc.invert(instances["duplicate"])), labels
        )
    return pa.Table.from_pylist([first, second])


def _read(path: Path, table: Table) -> tuple[pa.Table | None, dict[str, object]]:
    """The file's rows if they are sound, and its facts."""
    facts: dict[str, object] = {"row": f"{path.parent.name}/{path.name}"}
    facts |= dict.fromkeys(("readable", "schema", "complete", "aligned"), True)
    try:
        rows = table.filled(read_parquet(path))
    except DamagedError:
        return None, facts | {"readable": False}
    if not all(field in list(rows.schema) for field in table.schema):
        return None, facts | {"schema": False}
    if any(_lacks_values(rows[name], name in table.optional) for name in table.schema.names):
        return None, facts | {"complete": False}
    return rows, facts


def _lacks_values(column: pa.ChunkedArray, optional: bool) -> bool:
    nested = pa.types.is_list(column.type) and pc.list_flatten(column).null_count
    return bool(nested or (column.null_count and not optional))


def _one_value_a_job(rows: pa.Table, names: Iterable[str]) -> bool:
    fits = (pc.equal(pc.list_value_length(rows[name]), rows["size"]) for name in names)
    return all(pc.all(each, min_count=0).as_py() for each in fits)


def _paired(instances: pa.Table, labels: pa.Table) -> bool:
    """Whether the labels follow the instances' order, and each cross-check has its instance."""
    place = pc.index_in(labels["instance_id"], instances["instance_id"].combine_chunks())
    return bool(
        labels["instance_id"].slice(0, len(instances)).equals(instances["instance_id"])
        and len(labels.filter(pc.field("role") == "label")) == len(instances)
        and instances["size"].take(place).equals(labels["size"])
    )


def count_facts(files: Iterable[Path], settings: str) -> pa.Table:
    """For each size and cell of a generated set, the instances planned and those stored.

    `settings` is the set's `Generation`, as the JSON that `datasets` holds.
    """
    generation = json.loads(settings)
    cells = generation.get("cells") or FAMILIES[generation["family"]].cells
    planned = {
        (int(size), float(alpha), float(beta)): len(range(index, count, len(cells)))
        for size, count in generation["counts"].items()
        for index, (alpha, beta) in enumerate(cells)
    }
    stored: Counter[tuple[int, float, float]] = Counter()
    keys = ["size", "alpha", "beta"]
    for file in files:
        counts = read_parquet(file, keys).group_by(keys).aggregate([([], "count_all")])
        for row in counts.to_pylist():
            stored[row["size"], row["alpha"], row["beta"]] += row["count_all"]
    return pa.Table.from_pylist(
        [
            {
                "row": "size {}, alpha {}, beta {}".format(*cell),
                "planned": planned.get(cell, 0),
                "stored": stored[cell],
            }
            for cell in planned | stored
        ]
    )
