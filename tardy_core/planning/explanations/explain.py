"""Why is this late, and what can be promised?"""

from dataclasses import replace

import numpy as np
import polars as pl

from tardy_core.model.options import DEFAULT_TIME_LIMIT
from tardy_core.planning.explanations.promises import bring_forward
from tardy_core.planning.explanations.reasons import (
    BLOCKED,
    FRAGMENTED,
    OVERLOADED,
    TOO_SHORT,
    UNPROVEN,
    find_reasons,
)
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.plan import PINNED_LATE, Plan, display_names

_NAMED = 8
"""How many competitors a sentence names."""

_SENTENCES = {
    TOO_SHORT: "it takes {duration}, but its window from {first} to {last} has {length}",
    BLOCKED: "from {first} to {last} no stretch of {duration} is clear of {names}",
    OVERLOADED: "from {first} to {last} there is {length}, of which {work} must go to {names}; "
    "it needs {duration}",
    FRAGMENTED: "from {first} to {last} no order of it and {names} has them all on time",
    UNPROVEN: "the search found no room from {first} to {last}, when the on-time jobs are {names}",
    PINNED_LATE: "it is pinned to a start from which it ends after {last}",
}
_DUE_FIRST = "it is due at {last}, but cannot start before {first}"


def explain(plan: Plan, time_limit: float = DEFAULT_TIME_LIMIT) -> Plan:
    """The plan with its late jobs brought forward to their promised dates, and `why` filled in.

    What the time limit cuts short is still true, and is marked as unproven.
    """
    jobs = plan.jobs
    result, earliest = bring_forward(jobs.instance, plan.result, time_limit / 2)
    pinned = jobs.pinned_late.select(window=pl.col("job").cast(pl.Int64), cause=pl.lit(PINNED_LATE))
    reasons = pl.concat([find_reasons(jobs, result, time_limit / 2), pinned], how="diagonal")
    sentence = pl.when(pl.len() > 1).then(pl.format("row {}: {}", "row", "text")).otherwise("text")
    window = pl.struct(
        "row",
        "cause",
        pl.col("first").alias("from"),
        pl.col("last").alias("to"),
        "competitors",
        "more",
    )
    by_job = (
        _in_words(jobs, reasons)
        .group_by("job")
        .agg(reason=sentence.str.join("; and "), windows=window)
    )
    late = Plan(jobs, result).rows.with_columns(earliest=earliest).filter("tardy")
    why = late.select("job", "earliest", promise="end").join(
        by_job, on="job", maintain_order="left"
    )
    return replace(plan, result=result, why=why)


def _in_words(jobs: Jobs, reasons: pl.DataFrame) -> pl.DataFrame:
    """The reasons on the user's clock and under the user's names, each with its sentence."""
    clock, rows = jobs.orders.clock, jobs.windows[reasons["window"]]
    first, last, work = (
        reasons[name].fill_null(0).to_numpy() for name in ("first", "last", "work")
    )
    wider = reasons["cause"].is_in([OVERLOADED, FRAGMENTED])  # Than the job's own window.
    named = pl.element().replace_strict(
        dict(enumerate(display_names(jobs))), return_dtype=pl.String
    )
    parts = reasons.select(
        "cause",
        job=rows["job"],
        row=jobs.orders.table.rows[rows["row"]],
        first=clock.text(jobs.starting(first).zip_with(wider, rows["release"])),
        last=clock.text(jobs.ending(last).zip_with(wider, rows["due"])),
        length=clock.lengths(pl.Series(np.maximum(last - first, 0))),
        duration=clock.lengths(rows["duration"]),
        work=clock.lengths(pl.Series(work)),
        competitors=pl.col("competitors").fill_null([]).list.eval(named),
        more=pl.col("more").fill_null(False),
    )
    competitors = pl.col("competitors").list
    others = pl.when(pl.col("more") | (competitors.len() > _NAMED)).then(pl.lit(" and others"))
    names = pl.concat_str(competitors.head(_NAMED).list.join(", "), others, ignore_nulls=True)
    text = pl.coalesce(
        pl.when(rows["due"] <= rows["release"], cause=TOO_SHORT).then(pl.format(_DUE_FIRST)),
        *(pl.when(cause=cause).then(pl.format(words)) for cause, words in _SENTENCES.items()),
    )
    names = names.str.replace("^ and others$", "others").replace("", "none")
    return parts.with_columns(names=names).with_columns(text=text)
