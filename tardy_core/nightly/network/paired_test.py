"""The paired test: is the challenger better beyond noise, and clearly worse nowhere?"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import permutation_test

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.nightly.settings import Trial
from tardy_core.nightly.verdict import Judgement

WORSE_SIGNIFICANCE = 0.05
"""The chance that noise alone makes any one of the groups look clearly worse."""

_PERMUTATION_BATCH = 500
"""How many permutations are in memory at once."""


class Gaps(NamedTuple):
    """Optimality gaps, with one entry an instance. `champion` is None if there is none yet."""

    source: NDArray[np.object_]
    size: Ints
    champion: Floats | None
    challenger: Floats
    greedy: Floats
    group: Ints
    """Instances that share most of their jobs have the same, and count as one."""

    def by_group(self, values: Floats) -> Floats:
        """The sum of each group's values."""
        return np.asarray(np.bincount(self.group, values), np.float64)


def p_value_of(gains: Floats) -> float:
    """How often so large a total gain arises if each instance's could as well have been a loss."""
    if len(decisive := gains[gains != 0]) < 2:
        return 1.0
    signs = partial(permutation_test, permutation_type="samples", alternative="greater", rng=0)
    test = signs((decisive,), np.sum, batch=_PERMUTATION_BATCH)
    return float(test.pvalue)


def weights_of(gaps: Gaps, trial: Trial) -> Floats:
    """Each source counts equally, so that generated instances cannot outvote the user's.

    One with too few instances to be evidence by itself counts for less.
    """
    source, share = (
        np.unique(gaps.source, return_inverse=True)[1],
        1 / np.bincount(gaps.group)[gaps.group],
    )
    weights: Floats = share / np.maximum(np.bincount(source, share), trial.least_instances)[source]
    return weights


def means(gaps: Gaps, weights: Floats | Flags) -> dict[str, Any]:
    """The columns that `verdicts` and `comparisons` share."""

    def mean(values: Floats | None) -> float | None:
        known = values is not None and weights.any()
        return float(np.average(np.asarray(values), weights=weights)) if known else None

    return {
        "instances": int(np.count_nonzero(weights)),
        "champion_gap": mean(gaps.champion),
        "challenger_gap": mean(gaps.challenger),
        "greedy_gap": mean(gaps.greedy),
    }


def compare(gaps: Gaps) -> list[dict[str, Any]]:
    """A row of `comparisons` for each source, and for each of its sizes."""
    groups = list(_groups(gaps))
    losses = gaps.challenger - (gaps.challenger if gaps.champion is None else gaps.champion)
    return [
        {"source": source, "size": size, **means(gaps, chosen)}
        | {
            "clearly_worse": p_value_of(gaps.by_group(losses * chosen))
            < WORSE_SIGNIFICANCE / len(groups)
        }
        for source, size, chosen in groups
    ]


def judge(gaps: Gaps, comparisons: list[dict[str, Any]], trial: Trial) -> Judgement:
    """The challenger wins if it is better overall, and clearly worse in no row of `compare`."""
    if gaps.champion is None:
        return Judgement(True, "first champion", "There was no champion to beat.")
    if (count := len(np.unique(gaps.group))) < trial.least_instances:
        reason = f"There are too few independent instances: {count}, of {trial.least_instances}."
        return Judgement(False, "not enough evidence", reason)
    p_value = p_value_of(gaps.by_group(weights_of(gaps, trial) * (gaps.champion - gaps.challenger)))
    test = f"(p = {p_value:.2g}, against {trial.significance:g})"
    if p_value >= trial.significance:
        reason = f"The challenger is not better beyond noise {test}."
        return Judgement(False, "not better", reason, p_value)
    if worse := [_named(row) for row in comparisons if row["clearly_worse"]]:
        reason = f"The challenger is better overall, but clearly worse on: {', '.join(worse)}."
        return Judgement(False, "worse at a size", reason, p_value)
    reason = f"The challenger is better beyond noise {test}, and clearly worse at no size."
    return Judgement(True, "better", reason, p_value)


def _groups(gaps: Gaps) -> Iterator[tuple[str, int | None, Flags]]:
    for source in np.unique(gaps.source):
        yield source, None, (chosen := gaps.source == source)
        for size in np.unique(gaps.size[chosen]).tolist():
            yield source, size, chosen & (gaps.size == size)


def _named(row: dict[str, Any]) -> str:
    size = "all sizes" if row["size"] is None else f"{row['size']} jobs"
    return f"{row['source']} of {size}"
