"""Instances to measure on: drawn from a family, or read from the folder of reference data."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

from tardy_core import Instance
from tardy_core.generators import FAMILIES

SEED = 2027
"""The solver's constants were chosen on other seeds."""


class Case(NamedTuple):
    instance: Instance
    best: int | None = None
    """The least objective that the reference data knows."""


def drawn(family: str, *sizes: int, each_cell: int = 1, count: int | None = None) -> list[Case]:
    count = count or each_cell * len(FAMILIES[family].cells)
    batches = (FAMILIES[family].generate(size, count, SEED).batch for size in sizes)
    return [Case(instance) for batch in batches for instance in batch]


def stored(shared: Path | None, name: str, smallest: int = 0, largest: int = 10**6) -> list[Case]:
    if shared is None:
        return []
    rows = map(json.loads, (shared / "data/tardy" / f"{name}.jsonl").read_text().splitlines())
    return [
        Case(Instance(row["release"], row["duration"], row["due"], row["weight"]), row["best"])
        for row in rows
        if smallest <= len(row["due"]) <= largest
    ]


def antenna_weeks(shared: Path | None) -> list[Case]:
    if shared is None:
        return []
    from tardy_core.planning import Reading, read_jobs

    folder, cases = shared / "data/antenna-weeks", []
    for row in csv.DictReader((folder / "best.csv").read_text().splitlines()):
        reading = Reading(alternatives=True, downtime=folder / f"{row['name']}-downtime.csv")
        cases.append(
            Case(read_jobs(folder / f"{row['name']}.csv", reading).instance, int(row["best"]))
        )
    return cases
