"""Splits the inbox by time, and rolls the splits forward as files arrive.

Tomorrow's order book is mostly today's, so a random split would test on what was trained on.
"""

from collections import defaultdict

import numpy as np

from tardy_core.model.features import named
from tardy_core.model.tuned import kind_of
from tardy_core.pipeline.runs import Run, now
from tardy_core.pipeline.settings import Split
from tardy_core.warehouse import Part, Workspace
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.tables.nights import SPLIT_MOVES

INBOX, PLAIN = "inbox", "plain"

HELD_OUT_ONE_IN = 5
"""One instance in so many is in the test split, and as many are in the validation split."""

MOST_HELD_OUT = 200
"""In the test split, and in the validation split; the rest of a large inbox is trained on."""

_ORDER: tuple[Split, ...] = ("train", "validation", "test")

_BY_TIME = f"""
SELECT instance_id, split, features FROM instances WHERE source = '{INBOX}'
ORDER BY arrived_at, name
"""


def current_splits(workspace: Workspace) -> dict[str | None, dict[str, Split]]:
    """For `PLAIN`, for each kind of shop and for the rest: each instance's split, oldest first."""
    splits: dict[str | None, dict[str, Split]] = defaultdict(dict)
    for row in query(workspace, _BY_TIME).to_pylist():
        kind = kind_of(named(row["features"])) if row["features"] else PLAIN
        splits[kind][row["instance_id"]] = row["split"]
    return splits


def rolled(splits: list[Split]) -> list[Split]:
    """The latest fifth is for testing and the fifth before it for validation.

    Nothing moves back, as a model may have learnt from it; nor is anything older held out.
    """
    test = min(-(-len(splits) // HELD_OUT_ONE_IN), MOST_HELD_OUT)
    validation = min(len(splits) // HELD_OUT_ONE_IN, MOST_HELD_OUT)
    counts = (len(splits) - validation - test, validation, test)
    places = np.minimum([_ORDER.index(split) for split in splits], np.repeat(range(3), counts))
    return [_ORDER[place] for place in np.minimum.accumulate(places[::-1])[::-1]]


def roll_splits(run: Run, part: Part) -> None:
    """Write the moves that tonight's arrivals call for.

    Each kind rolls by itself, so that none can empty the held-out splits of another.
    """
    moves, stamp = [], {"run_id": run.run_id, "moved_at": now()}
    for before in current_splits(run.workspace).values():
        after = zip(before, rolled(list(before.values())), strict=True)
        moves += [{"instance_id": id_, "split": to} for id_, to in after if to != before[id_]]
    part.write(SPLIT_MOVES, [move | stamp for move in moves])
