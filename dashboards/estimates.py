"""An experiment's mean gaps, with 95% intervals that count both the instances and the seeds."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import polars as pl
from scipy.stats import t

from tardy_core.pipeline.settings import Entrant
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

BANDS = {"to 40 jobs": (1, 40), "41 to 100": (41, 100), "over 100": (101, 10**9)}

_GAPS = """
SELECT evaluation, instance_id, name, method, backend, family, size, gap, seconds
FROM evaluations WHERE run_id = ? AND gap IS NOT NULL
"""


class Estimate(NamedTuple):
    mean: float
    margin: float
    """Half the width of the interval."""

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f} ± {100 * self.margin:.1f}"


def gaps(workspace: Workspace, run_id: str) -> pl.DataFrame:
    """A run's schedules for instances with a proven optimum. Each seed is one `evaluation`."""
    return pl.DataFrame(query(workspace, _GAPS, [run_id]))


def estimate(rows: pl.DataFrame) -> Estimate:
    """Student's margins over the instances' means and over the seeds' means, added in squares."""
    margins = []
    for source in ("instance_id", "evaluation"):
        means = rows.group_by(source).agg(pl.mean("gap"))["gap"].to_numpy()
        if len(means) > 1:
            margins.append(t.ppf(0.975, len(means) - 1) * means.std(ddof=1) / len(means) ** 0.5)
    return Estimate(float(rows["gap"].to_numpy().mean()), hypot(*margins))


def table(workspace: Workspace, run_id: str, entrants: Sequence[Entrant]) -> list[dict[str, str]]:
    """Gaps in percent, and each entrant's paired difference from the first."""
    solved, lines = gaps(workspace, run_id), []
    for (family,), rows in solved.sort("family").group_by("family", maintain_order=True):
        first = _of(entrants[0], rows)
        for entrant in entrants:
            own = _of(entrant, rows)
            paired = own.join(first, on=["evaluation", "instance_id"])
            columns = {
                band: own.filter(pl.col("size").is_between(*ends))
                for band, ends in BANDS.items()
                if solved["size"].is_between(*ends).any()
            }
            columns["all"] = own
            columns["less the first"] = paired.with_columns(pl.col("gap") - pl.col("gap_right"))
            line = {"name": entrant.name or entrant.method, "back end": entrant.backend or "tardy"}
            line |= {"family": family, "instances": str(own["instance_id"].n_unique())}
            lines.append(line | {k: str(estimate(v)) if len(v) else "" for k, v in columns.items()})
    return lines


def _of(entrant: Entrant, rows: pl.DataFrame) -> pl.DataFrame:
    named = rows.filter(name=entrant.name or entrant.method)
    return named.filter(backend=entrant.backend) if entrant.backend else named
