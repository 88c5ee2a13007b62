"""Tells an instance's split: the one that it was stored with, unless `split_moves` has moved it.

The view `instances` has the same rule in SQL.
"""

import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.warehouse import Workspace
from tardy_core.warehouse.tables.nights import SPLIT_MOVES

Moves = dict[str, str]
"""The present split of each instance that has moved, by its id."""


def read_moves(workspace: Workspace) -> Moves:
    """All the workspace's moves. They lead to validation and on to train, whatever the clock."""
    rows = workspace.read(SPLIT_MOVES).sort_by([("split", "descending")])
    return dict(zip(rows["instance_id"].to_pylist(), rows["split"].to_pylist(), strict=True))


def with_moves(rows: pa.Table, moves: Moves) -> pa.Table:
    """Stored rows, with the present split of each `instance_id` as their `split`."""
    place = pc.index_in(rows["instance_id"], pa.array(moves.keys(), pa.string()))
    present = pc.coalesce(pa.array(moves.values(), pa.string()).take(place), rows["split"])
    return rows.set_column(rows.column_names.index("split"), "split", present)
