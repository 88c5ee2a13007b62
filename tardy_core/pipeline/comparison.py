"""Compares two models, methods or runs on the instances that both have solved."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.stats import t

from tardy_core.errors import InputError
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_ENTRANTS = """
SELECT name, method, backend, model_id, time_limit, run_id, list(DISTINCT evaluation) AS evaluations
FROM scores GROUP BY ALL ORDER BY max(evaluated_at) DESC, name, backend
"""
_PAIRED = """
WITH solved AS (
    SELECT instance_id, size, side, avg(objective) AS objective, avg(seconds) AS seconds,
        min(coalesce(optimum, objective)) AS best
    FROM evaluations
    JOIN (SELECT unnest($sides, recursive := true)) AS sides
        ON list_contains(sides.evaluations, evaluations.evaluation)
        AND sides.name = evaluations.name AND sides.backend = evaluations.backend
    GROUP BY ALL
), gaps AS (
    SELECT *, (objective - least(label, known_best, min(best) OVER (PARTITION BY instance_id)))
        / greatest(objective, 1) AS gap
    FROM solved
    LEFT JOIN (SELECT instance_id, min(objective) AS label FROM labels GROUP BY ALL)
        USING (instance_id)
    LEFT JOIN (SELECT instance_id, known_best FROM instances) USING (instance_id)
)
SELECT size, a.gap AS first, b.gap AS second,
    a.seconds AS first_seconds, b.seconds AS second_seconds
FROM (FROM gaps WHERE side = 0) AS a JOIN (FROM gaps WHERE side = 1) AS b USING (instance_id, size)
"""

Entrant = dict[str, Any]


class Comparison(NamedTuple):
    """What the `first` and the `second` side are, and `rows` by size and for all sizes."""

    first: str
    second: str
    rows: list[dict[str, Any]]


def compare(workspace: Workspace, first: str, second: str) -> list[Comparison]:
    """The mean gaps, and the second's less the first's, with its 95% interval and p-value.

    Args:
        workspace: From `open_workspace`.
        first: An entrant's or a method's name, the start of a model's id, a run's id, or
            `RUN/NAME`. Names stand for their entrants in the latest run that has both.
        second: The same. Two runs give a comparison for each entrant that both have.

    Raises:
        InputError: A side names nothing that was evaluated, or the two share no instance.
    """
    entrants = query(workspace, _ENTRANTS).to_pylist()
    runs = {each["run_id"] for each in entrants}
    one, other = (_matching(entrants, side) for side in (first, second))
    if first in runs and second in runs:
        pairs = [(a, b) for a in one for b in other if _alike(a, b)]
        if not any(a["model_id"] for a, _ in pairs):
            pairs += [(a, b) for a in one for b in other if a["model_id"] and b["model_id"]]
    else:
        one, other = (
            _own_model(each, side) if side in runs else each
            for each, side in ((one, first), (other, second))
        )
        together = [(a, b) for a in one for b in other if a["run_id"] == b["run_id"] and a is not b]
        pairs = [each for each in together if each[0]["run_id"] == together[0][0]["run_id"]]
        pairs = pairs or [(one[0], other[0])]
    if first == second or any(a is b for a, b in pairs):
        raise InputError(f"{first} and {second} are the same entrant")
    found = [Comparison(_described(a), _described(b), _rows(workspace, a, b)) for a, b in pairs]
    if not (found := [each for each in found if each.rows]):
        raise InputError(
            f"{first} and {second} have solved no instance in common; runs share their test set "
            "if they have the same family or data set, and some size"
        )
    return found


def _matching(entrants: list[Entrant], side: str) -> list[Entrant]:
    run, _, name = side.rpartition("/")
    among = [each for each in entrants if run in ("", each["run_id"])]
    model = f"train-{name.removeprefix('train-')}"
    found = next(
        filter(
            None,
            (
                [each for each in among if each[column] == name]
                for column in ("run_id", "name", "method")
            ),
        ),
        [each for each in among if name and (each["model_id"] or "").startswith(model)],
    )
    if not found:
        names = ", ".join(sorted({each["name"] for each in entrants})) or "none yet"
        raise InputError(
            f"nothing that was evaluated is called {side!r}; give a run of `tardy status`, a model "
            f"of `tardy models`, or a name: {names}"
        )
    by_model = name not in (found[0]["run_id"], found[0]["name"], found[0]["method"])
    if by_model and len({each["model_id"] for each in found}) > 1:
        raise InputError(f"several models' ids begin with {name!r}; give more of it")
    return found


def _own_model(entrants: list[Entrant], run: str) -> list[Entrant]:
    """Beside a method or a model, a run stands for its one model."""
    learned = [each for each in entrants if each["model_id"]]
    if len({each["model_id"] for each in learned}) != 1:
        names = ", ".join(sorted({each["name"] for each in entrants}))
        raise InputError(f"say which entrant of {run}, as in {run}/NAME; it has {names}")
    return learned


def _alike(one: Entrant, other: Entrant) -> bool:
    return (one["name"], one["backend"]) == (other["name"], other["backend"])


def _described(entrant: Entrant) -> str:
    backend = entrant["backend"] if entrant["backend"] != "tardy" else None
    facts = backend, entrant["model_id"], f"{entrant['time_limit']:g} s", entrant["run_id"]
    return f"{entrant['name']} ({', '.join(filter(None, facts))})"


def _rows(workspace: Workspace, *entrants: Entrant) -> list[dict[str, Any]]:
    sides = [
        {"side": side} | {name: each[name] for name in ("name", "backend", "evaluations")}
        for side, each in enumerate(entrants)
    ]
    paired = pl.DataFrame(query(workspace, _PAIRED, {"sides": sides})).sort("size")
    by_size = [{"size": each["size"][0]} | _tested(each) for each in paired.partition_by("size")]
    return by_size and [*by_size, {"size": None} | _tested(paired)]


def _tested(paired: pl.DataFrame) -> dict[str, Any]:
    """Student's paired test. Differences that are all the same, and not 0, have no interval."""
    differences, count = (paired["second"] - paired["first"]).to_numpy(), len(paired)
    row = paired.drop("size").mean().row(0, named=True)
    row |= {"instances": count, "difference": float(differences.mean())}
    if not differences.any():
        return row | {"margin": 0.0, "p_value": 1.0}
    if not np.ptp(differences):
        return row | {"margin": None, "p_value": None}
    error = differences.std(ddof=1) / count**0.5
    p_value = 2 * t.sf(abs(row["difference"]) / error, count - 1)
    return row | {"margin": float(t.ppf(0.975, count - 1) * error), "p_value": float(p_value)}
