"""An experiment's mean gaps, with 95% intervals that count both the instances and the seeds."""

from collections.abc import Mapping, Sequence
from math import hypot
from typing import Any, NamedTuple, Self

from scipy.special import stdtrit

from tardy_core.pipeline.settings import Entrant
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.definitions import literal
from tardy_core.warehouse.reading import query

_QUANTILE = 0.975
"""Of Student's distribution, for a two-sided 95% interval."""
_BANDS = ("to 40 jobs", "41 to 100", "over 100")
_POOLED = ("all", "less the first")

_BANDED = """
WITH own AS (
    SELECT CASE {entrants} END AS entrant, family, size, evaluation, instance_id, gap, seconds
    FROM evaluations WHERE run_id = {run_id} AND gap IS NOT NULL
)
SELECT *, {bands}[1 + (size > 40)::INTEGER + (size > 100)::INTEGER] AS band FROM own
UNION ALL SELECT *, 'all' FROM own
UNION ALL SELECT own.* REPLACE (own.gap - first.gap AS gap), 'less the first'
FROM own JOIN (FROM own WHERE entrant = 0) AS first USING (evaluation, instance_id)
"""


class Estimate(NamedTuple):
    """A mean gap, with its 95% interval."""

    mean: float
    margin: float
    """Half the width of the interval."""

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From a row of `moments`: Student's margins for instances and seeds, added in squares."""
        margins = (
            stdtrit(row[source] - 1, _QUANTILE) * row[f"stddev_of_{source}"] / row[source] ** 0.5
            for source in ("instances", "seeds")
            if row[source] > 1
        )
        return cls(row["mean_gap"], hypot(*margins))

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f} ± {100 * self.margin:.1f}"


def moments(evaluations: str, keys: str) -> str:
    """SQL for each group's mean gap, and its spread over instances and over seeds.

    `evaluations` is the query for the rows, and `keys` the columns to group by. Each seed is one
    `evaluation`.
    """
    return f"""WITH solved AS ({evaluations}),
means AS (
    SELECT {keys}, instance_id IS NULL AS of_a_seed, avg(gap) AS gap, avg(seconds) AS seconds
    FROM solved GROUP BY {keys}, GROUPING SETS (instance_id, evaluation)
)
SELECT
    {keys},
    avg(gap) FILTER (of_a_seed) AS mean_gap,
    avg(seconds) FILTER (of_a_seed) AS mean_seconds,
    count(*) FILTER (NOT of_a_seed) AS instances,
    stddev(gap) FILTER (NOT of_a_seed) AS stddev_of_instances,
    count(*) FILTER (of_a_seed) AS seeds,
    stddev(gap) FILTER (of_a_seed) AS stddev_of_seeds
FROM means GROUP BY ALL ORDER BY ALL"""


def table(workspace: Workspace, run_id: str, entrants: Sequence[Entrant]) -> list[dict[str, str]]:
    """Gaps in percent, and each entrant's paired difference from the first."""
    cases = " ".join(f"WHEN {_is(each)} THEN {number}" for number, each in enumerate(entrants))
    banded = _BANDED.format(entrants=cases, run_id=literal(run_id), bands=list(_BANDS))
    rows = query(workspace, moments(banded, "family, entrant, band")).to_pylist()
    cells = {(row["family"], row["entrant"], row["band"]): row for row in rows}
    bands = [band for band in (*_BANDS, *_POOLED) if any(row["band"] == band for row in rows)]
    lines = []
    for family in sorted({row["family"] for row in rows}):
        for number, entrant in enumerate(entrants):
            own = {band: cells.get((family, number, band)) for band in bands}
            line = {"name": entrant.name or entrant.method, "back end": entrant.backend or "tardy"}
            line |= {"family": family, "instances": str((own["all"] or {}).get("instances", 0))}
            lines.append(line | {k: str(Estimate.of(v)) if v else "" for k, v in own.items()})
    return lines


def _is(entrant: Entrant) -> str:
    named = f"name = {literal(entrant.name or entrant.method)}"
    return f"{named} AND backend = {literal(entrant.backend)}" if entrant.backend else named
