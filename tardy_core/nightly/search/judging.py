"""Judges the paired runs of a trial for `auto`, and says what the challenger gains."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.stats import t

from tardy_core.arrays import Floats
from tardy_core.model.tuned import Kind
from tardy_core.nightly.settings import Trial
from tardy_core.nightly.splits import INBOX
from tardy_core.nightly.verdict import Contest, Judgement, publish
from tardy_core.pipeline.runs import Run
from tardy_core.warehouse.tables.nights import PAIRED_RUNS

_AT_THE_LIMIT = pl.col("time_limit") == pl.max("time_limit")


class Gain(NamedTuple):
    """What the challenger gains on the champion's plans at the `time_limit`."""

    time_limit: float
    time_share: float | None
    late_weight_saved: float

    def __str__(self) -> str:
        saved = self.late_weight_saved
        weight = f"{100 * abs(saved):.2g}% {'less' if saved > 0 else 'more'} late weight"
        weight = f"{weight if saved else 'the same late weight'} at {self.time_limit:g} s"
        if self.time_share is None:
            return weight
        return f"plans as good in {self.time_share:.2g} of the time; {weight}"


def time_to_reach(late: float, limits: Floats, lates: Floats) -> float:
    """When a search that has these `lates` at these rising `limits` is down to `late`.

    It is the first limit if that is soon enough, and the last if none is.
    """
    falling = np.maximum.accumulate(lates[::-1])
    return float(np.exp(np.interp(late, falling, np.log(limits[::-1]))))


def gain_of(runs: pl.DataFrame) -> Gain:
    """From rows of `paired_runs`. Each table's late weight counts as a share of its own weight."""
    shares = (pl.col("champion", "challenger") / pl.col("weight").clip(1)).sum()
    limits, before, after = runs.group_by("time_limit").agg(shares).sort("time_limit").to_numpy().T
    saved = 1 - after[-1] / before[-1] if before[-1] else -float(after[-1] > 0)
    new, old = (time_to_reach(before[-1], limits, lates) for lates in (after, before))
    return Gain(limits[-1], new / old if saved > 0 and new < old else None, saved)


def judge(runs: pl.DataFrame, significance: float) -> Judgement:
    """It wins if it gains beyond noise over all the time limits, and gains at the longest.

    The noise is at least one unit of weight, as a few whole numbers may well agree by chance.
    """
    gain = (pl.col("champion") - pl.col("challenger")) / pl.col("weight").clip(1)
    gains = runs.group_by("independent_group").agg(gain.mean())["champion"].to_numpy()
    unit = runs.select((1 / pl.col("weight").clip(1)).mean()).item()
    error = max(gains.std(ddof=1), unit) / len(gains) ** 0.5
    p_value, found = float(t.sf(gains.mean() / error, len(gains) - 1)), gain_of(runs)
    tables = runs["instance_id"].n_unique()
    evidence = f"{tables} unseen tables" + f" in {len(gains)} groups" * (len(gains) < tables)
    evidence = f"({evidence}; p = {p_value:.2g}, against {significance:g})"
    if p_value >= significance:
        reason = f"The challenger is not better beyond noise {evidence}."
        return Judgement(False, "not better", reason, p_value)
    if found.late_weight_saved <= 0:
        reason = f"The challenger is better only in shorter solves, with {found} {evidence}."
        return Judgement(False, "not better", reason, p_value)
    return Judgement(True, "better", f"{str(found).capitalize()} {evidence}.", p_value)


def decide(run: Run, settings: Trial, contest: Contest, kind: Kind, part: str) -> None:
    """Judge the trial in this part, and publish the verdict."""
    runs = pl.DataFrame(run.workspace.read(PAIRED_RUNS, [part]))
    gaps = _gaps(runs.filter(_AT_THE_LIMIT))
    scores = gaps | gain_of(runs)._asdict() | {"kind": kind}
    scores["independent_groups"] = runs["independent_group"].n_unique()
    comparison = gaps | {"source": INBOX, "size": None, "clearly_worse": False}
    publish(run, contest, judge(runs, settings.significance), scores, [comparison])


def _gaps(runs: pl.DataFrame) -> dict[str, Any]:
    late = pl.col("champion", "challenger", "greedy")
    gaps = ((late - pl.col("best_known")) / late.clip(1)).mean().name.suffix("_gap")
    return runs.select(gaps, instances=pl.len()).row(0, named=True)
