"""Fits a profile's plan to an imported data set, as far as the user's settings leave it open."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from flows.profiles import OwnData, Plan
from tardy_core.backends.milp.time_indexed import MAX_COEFFICIENTS
from tardy_core.methods import method_named
from tardy_core.model.features import Feature, named
from tardy_core.pipeline.own_data.importing import dataset_named
from tardy_core.pipeline.settings import Entrant
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query

_LARGEST_TRAINED, _LARGEST_PREDICTED, _LARGEST_FOR_CP = 200, 1000, 150

_FACTS = f"""
WITH own AS (
    SELECT size, features, split,
        list_sum([(greatest(due[job] - release[job] - duration[job], 0) + 1.0) * duration[job]
            for job in range(1, size + 1)]) > {MAX_COEFFICIENTS} AS too_fine
    FROM stored.instances WHERE dataset = ? AND NOT duplicate
)
SELECT
    list_distinct(flatten(list(DISTINCT coalesce(features, [])))) AS features,
    max(size) AS largest,
    if(min(size) FILTER (too_fine) = min(size), 0, min(size) FILTER (too_fine) - 1) AS for_ilp,
    count(DISTINCT split) FILTER (
        features IS NULL AND size <= {_LARGEST_TRAINED} AND split != 'test'
    ) = 2 AS trainable,
    bool_or(features IS NULL) AS has_plain,
    bool_or(split = 'test') AS has_tests
FROM own
"""


def fitted(
    plan: Plan, workspace: Workspace, name: str, changes: dict[str, Any]
) -> tuple[Plan, OwnData]:
    """The plan with the sizes, entrants and cross-checks that this data set allows."""
    dataset = dataset_named(workspace, name)
    (facts,) = query(workspace, _FACTS, [dataset]).to_pylist()
    features, for_ilp = named(facts["features"]), facts["for_ilp"]
    wanted: dict[str, dict[str, Any]] = {
        "resampling": {"max_size": min(facts["largest"], _LARGEST_TRAINED)},
        "evaluation": {"split": "test" if facts["has_tests"] else None},
        "labelling": {
            "cross_check_max_size": _least(for_ilp, _LARGEST_FOR_CP if features else None)
        },
    }
    wanted["labelling"] |= {"cross_checks": 0} if for_ilp == 0 else {}
    groups = {
        group: replace(getattr(plan, group), **values | changes.get(group, {}))
        for group, values in wanted.items()
    }
    able = _able(plan.entrants, features, facts["has_plain"], for_ilp)
    entrants = plan.entrants if "entrants" in changes else able
    own = OwnData(dataset, tuple(features), facts["trainable"])
    return replace(plan, **groups, entrants=entrants), own


def _able(
    entrants: Collection[Entrant], features: list[Feature], has_plain: bool, for_ilp: int | None
) -> tuple[Entrant, ...]:
    """`for_ilp` is the largest size that the ILP can state: 0 if none, and None if all."""
    able = []
    for each in entrants:
        method = method_named(each.method)
        most = for_ilp if each.method == "ilp" else _LARGEST_PREDICTED if method.learned else None
        takes_all = {*features} <= {*method.supports}
        if (takes_all or has_plain) and most != 0:
            choosy = each.where_allowed or not takes_all
            able.append(replace(each, max_size=_least(each.max_size, most), where_allowed=choosy))
        elif each.method == "ilp" and each.backend != "gurobi":
            able.append(
                Entrant("cp", "cpsat", None, None, each.time_limit, _LARGEST_FOR_CP, each.per_size)
            )
    return tuple(able)


def _least(*sizes: int | None) -> int | None:
    return min(filter(None, sizes), default=None)
