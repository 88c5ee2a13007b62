"""Adds to a plan why each late job is late, and the date that can be promised for it."""

from dataclasses import replace

import polars as pl

from tardy_core.model.options import DEFAULT_TIME_LIMIT
from tardy_core.planning.explanations.promises import bring_forward
from tardy_core.planning.explanations.reasons import find_reasons, in_words
from tardy_core.planning.plan import PINNED_LATE, Plan


def explain(plan: Plan, time_limit: float = DEFAULT_TIME_LIMIT) -> Plan:
    """The plan with its late jobs brought forward to their promised dates, and `why` filled in.

    Args:
        plan: What `make_plan` gave.
        time_limit: Seconds, half for the promises and half for the reasons. What the limit cuts
            short is still true, and is marked as unproven.
    """
    jobs = plan.jobs
    result, earliest = bring_forward(jobs.instance, plan.result, time_limit / 2)
    pinned = jobs.pinned_late.select(window=pl.col("job").cast(pl.Int64), cause=pl.lit(PINNED_LATE))
    reasons = pl.concat([find_reasons(jobs, result, time_limit / 2), pinned], how="diagonal")
    sentence = pl.when(pl.len() > 1).then(pl.format("row {}: {}", "row", "text")).otherwise("text")
    period = pl.col("first").alias("from"), pl.col("last").alias("to")
    window = pl.struct("row", "cause", *period, "competitors", "more")
    by_job = (
        in_words(jobs, reasons)
        .group_by("job")
        .agg(reason=sentence.str.join("; and "), windows=window)
    )
    late = Plan(jobs, result).rows.with_columns(earliest=earliest).filter("tardy")
    promises = late.select("job", "earliest", promise="end")
    why = promises.join(by_job, on="job", maintain_order="left")
    return replace(plan, result=result, why=why)
