"""Writes a data set, with its splits and labels, in a form that an import reads."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tardy_core.errors import InputError
from tardy_core.model.features import COLUMNS
from tardy_core.pipeline.datasets import read_instances
from tardy_core.pipeline.labelled import labelled_files
from tardy_core.pipeline.own_data.sources import LINES
from tardy_core.pipeline.splits import read_moves, with_moves
from tardy_core.system.files import replacing
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.tables.data import INSTANCES, LABELS, STORED_FEATURES

_FEATURES = "SELECT DISTINCT unnest(features) AS feature FROM instances WHERE dataset = ?"
_BEST_LABELLING = """
SELECT labelling FROM labels WHERE dataset = ? AND role = 'label'
    AND labelling NOT IN (
        SELECT labelling FROM quality_checks
        QUALIFY checked_at = max(checked_at) OVER (PARTITION BY labelling) AND NOT passed
    )
GROUP BY ALL ORDER BY countif(proven) DESC, sum(objective), labelling LIMIT 1
"""
_OF_A_LABEL = {"solver": "solver", "start": "start", "tardy": "tardy"}
_OF_A_SHOPS_LABEL = {"ran_on": "machine", "window_id": "window_id"}


def export_data(workspace: Workspace, dataset: str, file: Path) -> tuple[int, bool]:
    """Write the file whole or not at all; return how many instances, and whether with labels."""
    if (suffix := file.suffix.lower()) not in (".parquet", *LINES):
        raise InputError(f"{file} must end in .parquet or .jsonl")
    count, writer = 0, None
    try:
        with replacing(file) as draft, draft.open("wb") as stream:
            for rows in _records(workspace, dataset):
                count += len(rows)
                if suffix == ".parquet":
                    writer = writer or pq.ParquetWriter(stream, rows.schema, compression="zstd")
                    writer.write_table(rows)
                else:
                    pl.DataFrame(rows).write_ndjson(stream)
            if writer:
                writer.close()
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from None
    return count, "solver" in rows.column_names


def _records(workspace: Workspace, dataset: str) -> Iterator[pa.Table]:
    """With the labelling that proves the most, of those that have not failed validation."""
    used = {*query(workspace, _FEATURES, [dataset])["feature"].to_pylist()}
    used |= {"family"} if "setups" in used else set()
    fields = {each.name.lower(): column.name for each, column in STORED_FEATURES.items()}
    fields = {name: name for name in COLUMNS} | {k: v for k, v in fields.items() if k in used}
    labellings = query(workspace, _BEST_LABELLING, [dataset])["labelling"].to_pylist()
    labels = [each.labels for each in labelled_files(workspace, labellings)]
    moves = read_moves(workspace)
    for number, file in enumerate(workspace.files(INSTANCES, [dataset])):
        rows = with_moves(read_instances(file), moves)
        record = {"name": pc.coalesce(rows["name"], rows["instance_id"])}
        record |= {name: rows[name] for name in ("instance_id", "split")}
        record |= {name: rows[column] for name, column in fields.items()}
        record |= {"best": rows["known_best"], "bound": rows["known_bound"]}
        if labels:
            own = LABELS.filled(read_parquet(labels[number])).slice(0, len(rows))
            record["best"] = pc.min_element_wise(record["best"], own["objective"])
            record["bound"] = pc.max_element_wise(record["bound"], own["lower_bound"])
            columns = _OF_A_LABEL | (_OF_A_SHOPS_LABEL if used else {})
            record |= {name: own[column] for name, column in columns.items()}
        yield pa.table(record)
