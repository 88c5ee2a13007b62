"""Adds to a plan why each late job is late, and the date that can be promised for it."""

from dataclasses import replace

import polars as pl

from tardy_core.model.options import DEFAULT_TIME_LIMIT
from tardy_core.planning.explanations.reasons import TOO_SHORT, find_reasons, in_words
from tardy_core.planning.explanations.routes import by_route, route_reasons
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.plan import PINNED_LATE, Plan

_MOST_TOLD = 6
"""With several machines, a job's reason tells of at most so many of its windows and machines."""


def explain(plan: Plan, time_limit: float = DEFAULT_TIME_LIMIT) -> Plan:
    """The same plan with `why` filled in. Each late job that runs is promised for its end.

    Args:
        plan: What `make_plan` gave.
        time_limit: Seconds. A reason that is not found in that time is marked as unproven.
    """
    jobs, result = plan.jobs, plan.result
    held = jobs.held_late.select(
        window=result.window[jobs.held_late["job"]],
        machine=result.machine[jobs.held_late["job"]],
        cause=pl.when("overdue").then(pl.lit(TOO_SHORT)).otherwise(pl.lit(PINNED_LATE)),
    )
    routed = by_route(plan)
    found = find_reasons(jobs, result, plan.missed & ~routed, time_limit)
    reasons = pl.concat([found, held], how="diagonal")
    late = plan.rows.filter("tardy").select("job", promise="end")
    by_job = _by_job(jobs, in_words(jobs, reasons))
    if routed.any():
        by_job = pl.concat([route_reasons(plan), by_job], how="diagonal_relaxed")
    return replace(plan, why=late.join(by_job, "job", maintain_order="left"))


def _by_job(jobs: Jobs, reasons: pl.DataFrame) -> pl.DataFrame:
    """Each job's `reason` as one text, and its `windows` as a list."""
    period = pl.col("first").alias("from"), pl.col("last").alias("to")
    machine = ["machine"] if jobs.machines.names else []
    window = pl.struct("row", *machine, "cause", *period, "competitors", "more")
    windows = reasons.group_by("job").agg(windows=window)
    untold = pl.lit("")
    if len(jobs.machines) > 1:
        alike = reasons.group_by("job", "row", "text", maintain_order=True)
        reasons = alike.agg(pl.col("machine").unique(maintain_order=True), pl.col("cut").any())
        names = pl.col("machine").list
        listed = names.join(" or ").str.replace(r"^\d+\b", "machine $0")
        count = pl.format("{} machines", names.len())
        where = pl.when(names.len() > _MOST_TOLD).then(count).otherwise(listed)
        where = (
            pl.when(names.len() == len(jobs.machines)).then(pl.lit("any machine")).otherwise(where)
        )
        reasons = reasons.with_columns(text=pl.format("on {}, {}", where, "text"))
        others = "; its other windows or machines are not listed"
        untold = (
            pl.when(pl.col("cut").any() | (pl.len() > _MOST_TOLD))
            .then(pl.lit(others))
            .otherwise(untold)
        )
    numbered = pl.format("row {}: {}", "row", "text")
    told = pl.when(pl.col("row").n_unique() > 1).then(numbered).otherwise("text")
    told = told.head(_MOST_TOLD) if len(jobs.machines) > 1 else told
    reason = told.str.join("; and ") + untold
    return reasons.group_by("job").agg(reason=reason).join(windows, "job")
