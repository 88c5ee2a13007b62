"""Finds the inbox's tables that `auto` cannot prove at once, and parts them for a tuning."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from tardy_core.model.features import named
from tardy_core.model.instance import Instance
from tardy_core.model.tuned import KINDS, Kind, kind_of
from tardy_core.nightly.data import inbox_labellings
from tardy_core.nightly.overlap import independent_groups, share_most, stored_sketches
from tardy_core.nightly.settings import LEAST_GROUPS
from tardy_core.pipeline.columns import INSTANCE_COLUMNS, instances_of
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_MOST_TABLES, _MOST_JOBS = 120, 500_000
"""A tuning learns from the latest tables, up to so many, with up to so many jobs in all."""

_UNPROVEN = """
SELECT instance_id, size, features, split, objective, created_at
FROM instances
JOIN (
    SELECT instance_id, min(objective) AS objective FROM labels
    WHERE list_contains(?, labelling) GROUP BY ALL HAVING NOT bool_or(proven)
) USING (instance_id)
JOIN (SELECT dataset, created_at FROM datasets) USING (dataset)
ORDER BY arrived_at DESC, name DESC
"""
_WHOLE = f"""
SELECT {", ".join(INSTANCE_COLUMNS)} FROM stored.instances
WHERE NOT duplicate AND instance_id IN (SELECT unnest($ids))
ORDER BY list_position($ids, instance_id)
"""

_Row = dict[str, Any]


class HeldOut(NamedTuple):
    """A table for the trial, with its independent `group` and the late weight of its `label`."""

    instance_id: str
    group: int
    label: int


class HardTables(NamedTuple):
    """The unproven tables of one `kind`: their `total`, and when the `latest` was stored."""

    kind: Kind
    total: int
    latest: datetime
    training: list[str]
    held_out: list[HeldOut]
    """One of each group first, so that any number from the front has as many groups as can be."""

    @property
    def enough(self) -> bool:
        """Whether there is something to learn from, and enough to try it on."""
        return bool(self.training) and len({each.group for each in self.held_out}) >= LEAST_GROUPS


def hard_tables(workspace: Workspace) -> list[HardTables]:
    """For each kind of shop that has any; the kind with the most comes first."""
    rows = query(workspace, _UNPROVEN, [inbox_labellings(workspace)]).to_pylist()
    sketches, found = stored_sketches(workspace), []
    for row in rows:
        row["kind"] = kind_of(named(row["features"]))
        row["sketch"] = sketches.get(row["instance_id"], ())
    for kind in KINDS:
        if own := [row for row in rows if row["kind"] == kind]:
            held = [row for row in own if row["split"] != "train"]
            training = _training([row for row in own if row["split"] == "train"], held)
            latest = max(row["created_at"] for row in own)
            found.append(HardTables(kind, len(own), latest, training, _held_out(held)))
    return sorted(found, key=lambda tables: -tables.total)


def load(workspace: Workspace, ids: Sequence[str]) -> Sequence[Instance]:
    """The stored instances with these ids, in their order."""
    return instances_of(query(workspace, _WHOLE, {"ids": list(ids)}))


def _training(rows: list[_Row], held: list[_Row]) -> list[str]:
    """The latest, but for those that share most of their jobs with one that is held out."""
    chosen: list[str] = []
    jobs = 0
    for row in rows:
        if len(chosen) == _MOST_TABLES or jobs > _MOST_JOBS:
            break
        if not any(share_most(row["sketch"], other["sketch"]) for other in held):
            chosen.append(row["instance_id"])
            jobs += row["size"]
    return chosen


def _held_out(rows: list[_Row]) -> list[HeldOut]:
    seen: Counter[int] = Counter()
    ranked = []
    for row, group in zip(rows, independent_groups([row["sketch"] for row in rows]), strict=True):
        ranked.append((seen[group], group, HeldOut(row["instance_id"], group, row["objective"])))
        seen[group] += 1
    return [table for *_, table in sorted(ranked)]
