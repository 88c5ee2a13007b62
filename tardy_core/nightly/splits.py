"""Splits the inbox by time, and rolls the splits forward as files arrive.

Tomorrow's order book is mostly today's, so a random split would test on what was trained on.
"""

import numpy as np

from tardy_core.pipeline.runs import Run, now
from tardy_core.pipeline.settings import Split
from tardy_core.warehouse import Part, Workspace
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.tables.nights import SPLIT_MOVES

INBOX = "inbox"

HELD_OUT_ONE_IN = 5
"""One instance in so many is in the test split, and as many are in the validation split."""

MOST_HELD_OUT = 200
"""In the test split, and in the validation split; the rest of a large inbox is trained on."""

_ORDER: tuple[Split, ...] = ("train", "validation", "test")

_BY_TIME = f"""
SELECT instance_id, split FROM instances WHERE source = '{INBOX}' AND (len(features) = 0) = ?
ORDER BY arrived_at, name
"""


def current_splits(workspace: Workspace, plain: bool = True) -> dict[str, Split]:
    """The split of each of the inbox's plain instances, or of each of the others; oldest first."""
    rows = query(workspace, _BY_TIME, [plain]).to_pylist()
    return {row["instance_id"]: row["split"] for row in rows}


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

    Plain instances roll by themselves, so that the others cannot empty the networks' test split.
    """
    moves, stamp = [], {"run_id": run.run_id, "moved_at": now()}
    for plain in (True, False):
        before = current_splits(run.workspace, plain)
        after = zip(before, rolled(list(before.values())), strict=True)
        moves += [{"instance_id": id_, "split": to} for id_, to in after if to != before[id_]]
    part.write(SPLIT_MOVES, [move | stamp for move in moves])
